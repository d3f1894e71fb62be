// Unicode's classes and cases, as ripgrep's patterns know them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "index/grep/pattern/char_set.h"

namespace caret {

struct DecodedChar {
  char32_t code = 0;
  size_t bytes = 0;  // 0 if the text starts with no well-formed character.
};

DecodedChar DecodeChar(std::string_view text);
std::string EncodeChar(char32_t code);

// All code points but the surrogates.
CharSet AllChars();
const CharSet& WordChars();

// What stands in \p{...}: "L", "Greek", "Alphabetic", "Script_Extensions=Han".
std::optional<CharSet> UnicodeProperty(std::string_view name);
// What stands in [[:...:]].
std::optional<CharSet> PosixClass(std::string_view name);

// The same for all cases of a character.
char32_t FoldCase(char32_t code);
CharSet WithOtherCases(const CharSet& set);
CharSet WithOtherAsciiCases(const CharSet& set);

}  // namespace caret
