// Fetches weights into the second-level cache ahead of their use, so that memory keeps streaming
// while the tokens pass. Near a strip's end it goes on with the strip that the caller has named.
#pragma once

#include "kernels/cpu/simd/vector.h"

namespace caret {
namespace {

class Stream {
 public:
  CARET_INLINE Stream(const StripProduct& product, size_t strip_bytes, size_t ahead)
      : turn_(Address(product.strip) + strip_bytes - ahead),
        ahead_(ahead),
        ahead_in_next_(product.next == nullptr ? ahead : Address(product.next) - turn_) {}

  // For the kBytes from `weights` on, which are about to be used.
  template <int kBytes>
  CARET_INLINE void Prefetch(const std::byte* weights) const {
    const uintptr_t first = Address(weights) + (Address(weights) < turn_ ? ahead_ : ahead_in_next_);
    _Pragma("GCC unroll 32") for (int at = 0; at < kBytes; at += 64) {
      __builtin_prefetch(reinterpret_cast<const void*>(Reordered(first + at)), 0, 2);
    }
  }

 private:
  // Takes the lines of two pages of 4 kB in turn. A core that walks two streams fetches more.
  CARET_INLINE static uintptr_t Reordered(uintptr_t line) {
    if constexpr (!Isa::kFetchesTwoPages) return line;
    return (line & ~uintptr_t{8191}) | (line & 64) << 6 | (line >> 1 & 4032);
  }

  CARET_INLINE static uintptr_t Address(const std::byte* at) { return BitCast<uintptr_t>(at); }

  uintptr_t turn_;
  uintptr_t ahead_;
  uintptr_t ahead_in_next_;
};

}  // namespace
}  // namespace caret
