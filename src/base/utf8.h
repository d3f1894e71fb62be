// UTF-8 as it arrives from files and models: not always valid, and not always whole.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace caret {

// Bytes in the well-formed character that `text` starts with, or 0 if it starts with none.
size_t Utf8CharacterBytes(std::string_view text);

// Counts the bytes that do not continue a character.
size_t Utf8CharacterCount(std::string_view text);

bool IsValidUtf8(std::string_view text);

// Bytes at the end that begin a character which more input could complete: 0 to 3.
size_t IncompleteUtf8Suffix(std::string_view text);

// Puts U+FFFD in place of each maximal ill-formed part, as the Unicode standard recommends.
std::string ReplaceInvalidUtf8(std::string_view text);

}  // namespace caret
