// The few lines of a hit that show why it was found.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "index/index.h"
#include "index/search/word_query.h"

namespace caret {

struct SnippetRun {
  std::string text;  // Valid UTF-8, which may hold control characters.
  bool matches = false;
};

struct SnippetLine {
  int number = 0;
  std::vector<SnippetRun> runs;
};

// One thread at a time.
class SnippetMaker {
 public:
  explicit SnippetMaker(std::string_view query) : query_(ReadQuery(query, lexicon_)) {}

  // At most `count` lines, in order, less the indentation that they share. `bytes` are the file's.
  // A line longer than `width` bytes is cut down to the part around its first match.
  std::vector<SnippetLine> Make(std::string_view bytes, const SearchHit& hit, size_t count,
                                size_t width);

 private:
  std::vector<float> Strengths(std::string_view text);
  std::vector<SnippetRun> Runs(std::string_view line, size_t width);

  Lexicon lexicon_;
  WordQuery query_;
};

}  // namespace caret
