#include "base/hash.h"

#include "base/digest.h"

namespace caret {

std::string ContentHash(std::string_view bytes) { return DigestOf(bytes).hex(); }

}  // namespace caret
