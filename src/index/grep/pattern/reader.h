// The parser's lower half: a place in a pattern, and how characters and classes are read there.
#pragma once

#include <optional>
#include <string_view>

#include "index/grep/pattern/char_set.h"

namespace caret {

struct RegexFlags {
  bool ignore_case = false;
  bool lazy = false;
  bool unicode = true;
  bool verbose = false;
};

// A character, or an escape that stands for one or for a class.
struct RegexAtom {
  CharSet set;  // Without the other cases of a single character.
  bool is_single = false;
  bool is_byte = false;  // As \xFF is, without Unicode.
};

class RegexReader {
 public:
  // `pattern` must outlive the reader.
  RegexReader(std::string_view pattern, RegexFlags flags);

  RegexFlags& flags() { return flags_; }
  size_t offset() const { return offset_; }
  std::string_view rest() const { return pattern_.substr(offset_); }
  bool saw_character() const { return saw_character_; }
  bool saw_upper_case() const { return saw_upper_case_; }

  bool Take(std::string_view text);
  char32_t TakeChar();
  // Up to `end`, which is taken too. `problem` is the error if there is none.
  std::string_view TakeUntil(char end, std::string_view problem);
  // Spaces and comments, in verbose mode.
  void SkipFiller();

  RegexAtom ReadAtom();
  // The next character, even if it is a backslash.
  RegexAtom ReadPlainChar() { return Single(TakeChar()); }
  // From "[" to its "]".
  CharSet ReadClass(int depth);

  // These two follow the flags.
  CharSet Cased(const CharSet& set) const;
  CharSet Negated(const CharSet& set) const;

  void CheckDepth(int depth) const;
  [[noreturn]] void Fail(size_t offset, std::string_view problem) const;

 private:
  RegexAtom Single(char32_t code);
  RegexAtom ReadHex(size_t start, size_t digits);
  CharSet ReadProperty(size_t start);
  CharSet PerlClass(char32_t letter) const;
  CharSet ReadUnion(size_t class_start, int depth, std::vector<CharRange> members);
  CharSet ReadRange();
  RegexAtom ReadClassAtom();
  std::optional<CharSet> ReadPosixClass();

  std::string_view pattern_;
  size_t offset_ = 0;
  RegexFlags flags_;
  bool saw_character_ = false;
  bool saw_upper_case_ = false;
};

}  // namespace caret
