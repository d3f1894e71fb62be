#pragma once

#include <string>
#include <string_view>

namespace caret {

// A page as UTF-8. Its encoding is that of its byte-order mark, else of `content_type`, else of a
// <meta> near its start, else UTF-8 if it is valid as that, else Windows-1252.
std::string DecodePage(std::string_view bytes, std::string_view content_type);

}  // namespace caret
