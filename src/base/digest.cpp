#include "base/digest.h"

#include <fmt/core.h>
#include <xxhash.h>

namespace caret {

std::string Digest::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

Digest DigestOf(std::string_view bytes, uint64_t seed) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
  return {hash.high64, hash.low64};
}

}  // namespace caret
