// The scans of text with AVX2. They wait on memory, so CPUs with AVX-512 use them too.
#ifdef __x86_64__

#include <immintrin.h>

#include <cstddef>
#include <cstdint>

namespace caret {
namespace {

struct Isa {
  using Bytes [[gnu::vector_size(32)]] = uint8_t;

  static __m256i Raw(Bytes bytes) { return reinterpret_cast<__m256i>(bytes); }
  static Bytes Table(const uint8_t* entries) {
    const __m128i half = _mm_loadu_si128(reinterpret_cast<const __m128i*>(entries));
    return reinterpret_cast<Bytes>(_mm256_broadcastsi128_si256(half));
  }
  static Bytes LookUp(Bytes table, Bytes places) {
    return reinterpret_cast<Bytes>(_mm256_shuffle_epi8(Raw(table), Raw(places)));
  }
  static size_t FirstNonzero(Bytes bytes) {
    const auto lanes = ~static_cast<uint32_t>(
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(Raw(bytes), _mm256_setzero_si256())));
    return lanes == 0 ? sizeof(Bytes) : __builtin_ctz(lanes);
  }
  static size_t Sum(Bytes bytes) {
    const __m256i sums = _mm256_sad_epu8(Raw(bytes), _mm256_setzero_si256());
    return sums[0] + sums[1] + sums[2] + sums[3];
  }
};

}  // namespace
}  // namespace caret

#include "kernels/cpu/simd/byte_scan.h"

const caret::ByteScanKernels caret::kAvx2ByteScan = {FindProbe, CountNewlines};

#endif
