#include "index/grep/match/re2_spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "index/grep/pattern/unicode.h"

namespace caret {
namespace {

using Kind = RegexNode::Kind;
using enum RegexAssertion;

constexpr size_t kMaxSpellingBytes = size_t{16} << 20;
constexpr size_t kFewRanges = 12;  // Beyond ASCII; a class of no more is always spelled whole.
constexpr uint32_t kRe2MaxCopies = 1000;  // The product of counts that lie within one another.

std::string ByteClass(const CharSet& bytes) {
  if (bytes.empty()) return R"([^\x00-\xFF])";
  std::string text;
  for (const CharRange& range : bytes.ranges()) {
    text += fmt::format("\\x{:02X}", uint32_t{range.first});
    if (range.last != range.first) text += fmt::format("-\\x{:02X}", uint32_t{range.last});
  }
  return bytes.Count() == 1 ? text : '[' + text + ']';
}

// Alternatives for the members of `set` from `base` on, whose next byte is `first_byte` plus a
// digit below `digits`, with `more` bytes after it.
std::string Utf8Branches(const CharSet& set, char32_t base, char32_t first_byte, char32_t digits,
                         int more) {
  const char32_t span = 1U << 6 * more;
  std::map<std::string, std::vector<CharRange>> bytes_by_tail;
  for (char32_t digit = 0; digit < digits; ++digit) {
    const char32_t first = base + digit * span;
    const auto range = std::ranges::lower_bound(set.ranges(), first, {}, &CharRange::last);
    if (range == set.ranges().end() || range->first >= first + span) continue;
    std::string tail;
    if (range->first <= first && range->last >= first + span - 1) {
      for (int i = 0; i < more; ++i) tail += R"([\x80-\xBF])";
    } else {
      tail = "(?:" + Utf8Branches(set, first, 0x80, 64, more - 1) + ')';
    }
    bytes_by_tail[tail].push_back({first_byte + digit, first_byte + digit});
  }
  std::string text;
  for (auto& [tail, bytes] : bytes_by_tail) {
    text += (text.empty() ? "" : "|") + ByteClass(CharSet(std::move(bytes))) + tail;
  }
  return text;
}

std::string CharClass(const CharSet& set) {
  if (set.IsAscii()) return ByteClass(set);
  constexpr CharRange kByLength[] = {
      {0, 0x7F}, {0x80, 0x7FF}, {0x800, 0xFFFF}, {0x10000, 0x10FFFF}};
  std::string text;
  for (int more = 0; more < 4; ++more) {
    const CharSet part = set.Intersection(CharSet(kByLength[more].first, kByLength[more].last));
    if (part.empty()) continue;
    text += text.empty() ? "(?:" : "|";
    text += more == 0 ? ByteClass(part)
                      : Utf8Branches(part, 0, 0xFF80U >> more & 0xFF, 64 >> more, more);
  }
  return text + ')';
}

// Whether nothing of the regex comes before a part, and nothing after.
struct Edges {
  bool start = false;
  bool end = false;
};

class Speller {
 public:
  Speller(SpellingRange range, SpellingGoal goal) : range_(range), goal_(goal) {}

  Re2Spelling Spell(const RegexNode& regex) {
    const bool for_lines = goal_ == SpellingGoal::kLines;
    // The empty group keeps RE2 from looking for a prefix, which it gets wrong in Latin-1.
    out() = for_lines ? R"((?m)[\x00-\xFF]*?)" : "(?m)()";
    Write(regex, {for_lines, for_lines});
    if (out().size() > kMaxSpellingBytes) out().clear();
    return std::move(spelling_);
  }

 private:
  std::string& out() { return spelling_.pattern; }

  // Returns the product of the counts within it.
  uint32_t Write(const RegexNode& node, Edges edges) {
    uint32_t copies = 1;
    if (out().size() > kMaxSpellingBytes) return copies;
    switch (node.kind) {
      case Kind::kSequence:
        for (const RegexNode& child : node.children) {
          const Edges inner = {edges.start && &child == &node.children.front(),
                               edges.end && &child == &node.children.back()};
          copies = std::max(copies, Write(child, inner));
        }
        break;
      case Kind::kChoice:
        for (const RegexNode& child : node.children) {
          out() += &child == &node.children.front() ? "(?:" : "|";
          copies = std::max(copies, Write(child, edges));
          out() += "()";  // Else RE2 merges last letters, and takes a|[Aa] for a.
        }
        out() += ')';
        break;
      case Kind::kRepeat:
        return WriteRepeat(node);
      case Kind::kChar:
        WriteChar(node.set);
        break;
      case Kind::kByte:
        out() += ByteClass(node.set);
        break;
      case Kind::kAssertion:
        WriteAssertion(node, edges);
        break;
    }
    return copies;
  }

  void WriteChar(const CharSet& set) {
    const CharSet ascii(0, kLastAscii);
    if (range_ == SpellingRange::kAscii && !set.IsAscii() &&
        set.Without(ascii).ranges().size() > kFewRanges) {
      spelling_.suits_any_line = false;
      out() += ByteClass(set.Intersection(ascii));
      return;
    }
    std::string& known = classes_[{set.ranges().begin(), set.ranges().end()}];
    if (known.empty()) known = CharClass(set);
    out() += known;
  }

  uint32_t WriteRepeat(const RegexNode& repeat) {
    const size_t start = out().size();
    out() += "(?:";
    const uint32_t inner = Write(repeat.children.front(), {});
    const std::string part = out().substr(start) + ')';
    out().resize(start);
    // To find a line, the earliest end will do.
    const char* lazy = repeat.greedy && goal_ == SpellingGoal::kSpans ? "" : "?";
    const uint32_t step = std::max(kRe2MaxCopies / inner, 1U);
    const bool is_unbounded = repeat.most == RegexNode::kUnbounded;
    uint32_t least = repeat.least;
    uint32_t most = is_unbounded ? least : repeat.most;
    const uint32_t copies = std::clamp(most, 1U, step) * inner;
    for (; most > step && out().size() <= kMaxSpellingBytes; most -= step) {
      out() += fmt::format("{}{{{},{}}}{}", part, std::min(least, step), step, lazy);
      least -= std::min(least, step);
    }
    out() +=
        fmt::format("{}{{{},{}}}{}", part, least, is_unbounded ? "" : std::to_string(most), lazy);
    return copies;
  }

  void WriteAssertion(const RegexNode& node, Edges edges) {
    const RegexAssertion assertion = node.assertion;
    if (assertion == kLineStart || assertion == kLineEnd) {
      out() += assertion == kLineStart ? '^' : '$';
      return;
    }
    if (node.unicode && range_ == SpellingRange::kAny) {
      spelling_.is_loose = true;
      return;
    }
    if (node.unicode) spelling_.suits_any_line = false;
    // At an edge of the regex, to take the neighbour is as good as to look at it.
    const bool looks_back = assertion == kWordStart || assertion == kNoWordBefore;
    const bool looks_ahead = assertion == kWordEnd || assertion == kNoWordAfter;
    if (looks_back && edges.start) out() += R"((?:^|[^\w\n]))";
    if (assertion == kNoBoundary) out() += "\\B";
    if (assertion == kBoundary || assertion == kWordStart || assertion == kWordEnd) out() += "\\b";
    if (looks_ahead && edges.end) out() += R"((?:$|[^\w\n]))";
    if ((looks_back && !edges.start) || (looks_ahead && !edges.end)) spelling_.is_loose = true;
  }

  SpellingRange range_;
  SpellingGoal goal_;
  Re2Spelling spelling_;
  std::map<std::vector<CharRange>, std::string> classes_;
};

}  // namespace

Re2Spelling SpellForRe2(const RegexNode& regex, SpellingRange range, SpellingGoal goal) {
  return Speller(range, goal).Spell(regex);
}

}  // namespace caret
