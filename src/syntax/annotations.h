// C and C++ are parsed without their headers, so a macro such as `__init`, `__printf(1, 2)` or
// `API` in a declaration is taken for its name, or ends it. Private to syntax/.
#pragma once

#include <string>
#include <string_view>

namespace caret {

// `text` with spaces in place of all but one type and the name in each such declaration. Which of
// its words is kept as the type does not matter to an outline, so the first is, and the declaration
// starts where it did. Every line keeps its length. Linear in `text`, which may be any bytes.
std::string WithoutAnnotations(std::string_view text);

}  // namespace caret
