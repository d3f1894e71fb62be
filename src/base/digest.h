// A 128-bit name for some bytes: XXH3-128. Stable across machines and releases; not proof against
// forgery.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace caret {

struct Digest {
  uint64_t high = 0;
  uint64_t low = 0;

  // 32 digits.
  std::string hex() const;
  auto operator<=>(const Digest&) const = default;
};

// Each `seed` gives an unrelated function.
Digest DigestOf(std::string_view bytes, uint64_t seed = 0);

// For unordered containers.
struct DigestHash {
  size_t operator()(const Digest& digest) const { return digest.low; }
};

}  // namespace caret
