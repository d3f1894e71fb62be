// Where a name is used in code, as opposed to mentioned in a comment or a string.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "syntax/syntax.h"

namespace caret {

// Byte offsets of `name` as a whole word, in order. What a string interpolates is code. With no
// `language`, or past the limits of a parse, every such word counts.
std::vector<size_t> UsesOfName(const Language* language, std::string_view text,
                               std::string_view name);

}  // namespace caret
