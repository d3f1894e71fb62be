#pragma once

#include <string>
#include <string_view>

namespace caret {

// All of it. `what` is for people, such as "the change". Throws kBadInput if it is larger than a
// text file may be.
std::string ReadStandardInput(std::string_view what);

}  // namespace caret
