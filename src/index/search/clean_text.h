// The one form in which search sees a file, however it was saved.
#pragma once

#include <string>
#include <string_view>

namespace caret {

// Valid UTF-8 with no byte-order mark, whose lines are the file's and end in '\n' alone. Unlike
// TextFile it refuses nothing, and copies nothing if `bytes` have that form: the result is then
// `bytes`, and otherwise lies in `storage`.
std::string_view CleanText(std::string_view bytes, std::string& storage);

// Removes the first line from `text`, and returns it without its ending.
std::string_view TakeLine(std::string_view& text);

}  // namespace caret
