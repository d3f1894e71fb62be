#include "index/grep/gram_query.h"

#include <algorithm>
#include <set>

#include "index/grep/grams.h"
#include "index/grep/pattern/unicode.h"

namespace caret {
namespace {

constexpr size_t kMaxSpellings = 16;  // Of one character, once folded.
constexpr size_t kMaxStrings = 32;    // That a stretch of a run is written out into.
constexpr size_t kMaxGramsOfString = 32;

// Empty if there are too many.
std::set<std::string> FoldedSpellings(const CharSet& set) {
  std::set<std::string> spellings;
  if (set.Count() > 2 * kMaxSpellings) return spellings;
  for (const CharRange& range : set.ranges()) {
    for (char32_t code = range.first; code <= range.last; ++code) {
      spellings.insert(EncodeChar(FoldCase(code)));
    }
  }
  if (spellings.size() > kMaxSpellings) spellings.clear();
  return spellings;
}

bool IsEmpty(const OrdinalBits& bits) {
  return std::ranges::all_of(bits, [](uint64_t word) { return word == 0; });
}

}  // namespace

void GramQuery::Term::Add(Term term) {
  if (!term.IsOpen()) terms.push_back(std::move(term));
}

GramQuery::GramQuery(const RegexNode& regex) {
  for (const RegexNeed& need : NeedsOf(regex).all) {
    Term choice{.is_choice = true};
    for (const RegexWay& way : need) {
      Term runs;
      for (const CharRun& run : way) runs.Add(OfRun(run));
      if (runs.IsOpen()) break;
      choice.Add(std::move(runs));
    }
    if (choice.terms.size() == need.size()) root_.Add(std::move(choice));
  }
}

GramQuery::Term GramQuery::OfString(std::string_view folded) {
  std::set<std::pair<int, uint32_t>, std::greater<>> longest_first;
  ForEachGram(folded, [&](uint32_t hash, int bytes) { longest_first.emplace(bytes, hash); });
  Term all;
  for (const auto& [bytes, hash] : longest_first) {
    if (all.hashes.size() < kMaxGramsOfString) all.hashes.push_back(hash);
  }
  return all;
}

GramQuery::Term GramQuery::OfStrings(const std::vector<std::string>& folded) {
  if (folded.size() > strings_left_) return {};
  Term choice{.is_choice = true};
  for (const std::string& text : folded) {
    if (text.size() < kMinGramBytes) return {};
    choice.Add(OfString(text));
  }
  strings_left_ -= folded.size();
  return choice;
}

// A run is written out in stretches, which overlap by up to two characters.
GramQuery::Term GramQuery::OfRun(const CharRun& run) {
  Term all;
  for (size_t start = 0; start < run.size() && strings_left_ > 0;) {
    std::vector<std::string> strings(1);
    size_t end = start;
    for (; end < run.size(); ++end) {
      const std::set<std::string> spellings = FoldedSpellings(*run[end]);
      if (spellings.empty() || strings.size() * spellings.size() > kMaxStrings) break;
      std::vector<std::string> longer;
      for (std::string& text : strings) {
        for (auto other = std::next(spellings.begin()); other != spellings.end(); ++other) {
          longer.push_back(text + *other);
        }
        longer.push_back(std::move(text += *spellings.begin()));
      }
      strings = std::move(longer);
    }
    all.Add(OfStrings(strings));
    if (end == run.size()) break;
    start = std::max(start + 1, end - std::min<size_t>(end, kMinGramBytes - 1));
  }
  return all;
}

OrdinalBits GramQuery::Run(const Segment& segment) const {
  const size_t count = segment.contents().size();
  OrdinalBits contents((count + 63) / 64, ~uint64_t{0});
  if (count % 64 != 0) contents.back() >>= 64 - count % 64;
  Narrow(root_, segment, contents);
  return contents;
}

void GramQuery::Narrow(const Term& term, const Segment& segment, OrdinalBits& contents) {
  OrdinalBits found(contents.size());
  if (term.is_choice) {
    OrdinalBits branch;
    for (const Term& child : term.terms) {
      branch = contents;
      Narrow(child, segment, branch);
      for (size_t i = 0; i < found.size(); ++i) {
        found[i] |= branch[i];
        contents[i] &= ~branch[i];  // Later branches need not be asked about these.
      }
    }
    contents = std::move(found);
    return;
  }
  for (const uint32_t hash : term.hashes) {
    if (IsEmpty(contents)) return;
    std::ranges::fill(found, 0);
    MarkHolders(segment, hash, found);
    for (size_t i = 0; i < found.size(); ++i) contents[i] &= found[i];
  }
  for (const Term& child : term.terms) {
    if (!IsEmpty(contents)) Narrow(child, segment, contents);
  }
}

}  // namespace caret
