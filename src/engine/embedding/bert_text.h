// How BERT's tokenizers see characters: BertNormalizer, and the classes of BertPreTokenizer, as the
// `tokenizers` library has them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace caret {

struct BertNormalization {
  bool clean = false;  // Drops control characters.
  bool space_ideographs = false;
  bool strip_accents = false;
  bool lowercase = false;
};

class BertNormalizer {
 public:
  explicit BertNormalizer(BertNormalization rules);

  // Replaces `normal`, which is then valid UTF-8. A byte that is not UTF-8 counts as U+FFFD.
  void Normalize(std::string_view text, std::string& normal) const;

 private:
  // Writes at most three times the character's own bytes, and returns their end.
  char* Write(int32_t code_point, char* out) const;

  BertNormalization rules_;
  std::array<int8_t, 256> ascii_;  // What each byte becomes; -1 where Write() decides.
};

enum class BertClass : uint8_t { kWord, kSpace, kPunctuation };

struct BertCharacter {
  BertClass kind;
  uint8_t bytes;
};

constexpr BertClass BertClassOfAscii(int c) {
  if (c == ' ' || (c >= '\t' && c <= '\r')) return BertClass::kSpace;
  const bool alphanumeric = (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
  return c > ' ' && c <= '~' && !alphanumeric ? BertClass::kPunctuation : BertClass::kWord;
}

// Of the first character of `text`, which is not empty.
BertCharacter FirstBertCharacter(std::string_view text);

// Whether a regular expression's \w would match just before, or just after, [start, end).
bool TouchesWord(std::string_view text, size_t start, size_t end);

}  // namespace caret
