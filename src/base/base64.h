#pragma once

#include <string>
#include <string_view>

namespace caret {

// The standard alphabet, with padding.
std::string EncodeBase64(std::string_view bytes);

}  // namespace caret
