#include "index/search/snippet.h"

#include <algorithm>
#include <numeric>

#include "base/ascii.h"
#include "edit/words.h"
#include "index/search/clean_text.h"
#include "index/search/weights.h"

namespace caret {
namespace {

struct ScoredLine {
  int number = 0;
  std::string_view text;
  std::vector<float> strengths;
  float bonus = 0;
};

size_t CharacterStart(std::string_view text, size_t at) {
  while (at > 0 && at < text.size() && (text[at] & 0xC0) == 0x80) --at;
  return at;
}

// Each time, the line that shows most of what those before it did not.
std::vector<ScoredLine> ChooseLines(std::vector<ScoredLine> lines, size_t count, size_t terms) {
  std::vector<ScoredLine> chosen;
  std::vector<float> worth(terms, 1);
  while (chosen.size() < count && !lines.empty()) {
    const auto best = std::ranges::max_element(lines, {}, [&](const ScoredLine& line) {
      return std::inner_product(worth.begin(), worth.end(), line.strengths.begin(), line.bonus);
    });
    for (size_t term = 0; term < terms; ++term) worth[term] /= 1 + 2 * best->strengths[term];
    chosen.push_back(std::move(*best));
    lines.erase(best);
  }
  std::ranges::sort(chosen, {}, &ScoredLine::number);
  return chosen;
}

}  // namespace

// How well the text has each of the query's words.
std::vector<float> SnippetMaker::Strengths(std::string_view text) {
  std::vector<float> strengths(query_.terms.size());
  for (std::string_view word; !(word = TakeWord(text)).empty();) {
    for (const uint32_t term : lexicon_.TermsOf(word).all) {
      for (size_t i = 0; i < strengths.size(); ++i) {
        if (!query_.terms[i].is_word()) continue;
        strengths[i] = std::max(strengths[i], query_.terms[i].WeightOf(lexicon_.keys()[term]));
      }
    }
  }
  return strengths;
}

std::vector<SnippetRun> SnippetMaker::Runs(std::string_view line, size_t width) {
  const auto take_match = [&](std::string_view& text) {
    std::string_view word;
    while (!(word = TakeWord(text)).empty() &&
           std::ranges::none_of(Strengths(word), [](float s) { return s > rank::kShortened; })) {
    }
    return word;
  };
  std::vector<SnippetRun> runs;
  std::string_view rest = line;
  if (const std::string_view first = take_match(rest);
      !first.empty() && line.size() - rest.size() > width) {
    const size_t at = first.data() - line.data();
    line.remove_prefix(CharacterStart(line, at - std::min(at, width / 4)));
    runs.push_back({"…"});
  }
  const bool cut = line.size() > width;
  line = line.substr(0, CharacterStart(line, width));
  rest = line;
  for (std::string_view word; !(word = take_match(rest)).empty(); line = rest) {
    runs.push_back({std::string(line.data(), word.data())});
    runs.push_back({std::string(word), true});
  }
  runs.push_back({std::string(line) + (cut ? "…" : "")});
  return runs;
}

std::vector<SnippetLine> SnippetMaker::Make(std::string_view bytes, const SearchHit& hit,
                                            size_t count, size_t width) {
  std::string storage;
  std::string_view text = CleanText(bytes, storage);
  std::string_view name = std::string_view(hit.name).substr(hit.name.rfind('.') + 1);
  std::vector<ScoredLine> lines;
  for (int number = 1; number <= hit.end_line && !text.empty(); ++number) {
    const std::string_view line = Strip(TakeLine(text), "", " \t");
    if (number < hit.start_line || std::ranges::none_of(line, IsWordByte)) continue;
    // The signature tells most about a definition.
    const bool names =
        !name.empty() && line.find(name) != line.npos && TrimAscii(line).find_first_of("/*") != 0;
    if (names) name = {};
    lines.push_back({number, line, Strengths(line), names ? 1.0F : 0});
  }
  lines = ChooseLines(std::move(lines), count, query_.terms.size());

  size_t indentation = SIZE_MAX;
  for (const ScoredLine& line : lines) {
    indentation = std::min(indentation, line.text.find_first_not_of(" \t"));
  }
  std::vector<SnippetLine> snippet;
  for (const ScoredLine& line : lines) {
    snippet.push_back({line.number, Runs(line.text.substr(indentation), width)});
  }
  return snippet;
}

}  // namespace caret
