#include "index/search/embedding_text.h"

#include <algorithm>
#include <array>

#include "index/search/terms.h"

namespace caret {
namespace {

constexpr size_t kMaxParts = 40;
constexpr size_t kMaxMinorParts = 16;  // For imports and bulk.
constexpr size_t kMaxProseBytes = 500;

// They are everywhere, so they tell one chunk from no other. Sorted.
constexpr auto kKeywords = std::to_array<std::string_view>(
    {"const",  "def",  "elif",   "else",   "false", "final", "fn",      "func", "function",
     "if",     "let",  "mut",    "nil",    "none",  "null",  "private", "pub",  "public",
     "return", "self", "static", "struct", "this",  "true",  "var",     "void"});

class WordList {
 public:
  explicit WordList(size_t max_parts) : parts_left_(max_parts) {}

  // Leaves out the words that it has had before.
  void Add(std::string_view text) {
    for (std::string_view word; parts_left_ > 0 && !(word = TakeWord(text)).empty();) {
      if (word.size() == 1 || (word[0] >= '0' && word[0] <= '9')) continue;
      if (std::exchange(seen_[std::hash<std::string_view>()(word)], 0) == 0) continue;
      for (const std::string& part : WordParts(word)) {
        if (parts_left_ == 0 || std::ranges::binary_search(kKeywords, part)) continue;
        if (!text_.empty()) text_ += ' ';
        text_ += part;
        --parts_left_;
      }
    }
  }

  void EndTitle() {
    if (!text_.empty()) text_ += ':';
  }

  std::string& text() { return text_; }

 private:
  size_t parts_left_;
  KeyTable seen_;
  std::string text_;
};

}  // namespace

std::string EmbeddingText(ChunkRole role, std::string_view scope, std::string_view name,
                          std::string_view text) {
  WordList words(role == ChunkRole::kBulk || role == ChunkRole::kImports ? kMaxMinorParts
                                                                         : kMaxParts);
  words.Add(scope.substr(scope.rfind('.') + 1));
  words.Add(name);
  words.EndTitle();
  std::string& result = words.text();
  if (role == ChunkRole::kProse) {
    for (std::string_view word;
         result.size() < kMaxProseBytes && !(word = TakeWord(text)).empty();) {
      result.append(result.empty() ? "" : " ").append(word);
    }
  } else {
    words.Add(text);
  }
  return result.empty() ? "." : std::move(result);
}

}  // namespace caret
