// AVX-512 with VNNI. A whole group of a strip (16 registers) stands still while tokens pass.
#ifdef __x86_64__

// GCC 12 warns of the deliberately undefined vectors inside its own intrinsics.
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <immintrin.h>

#include "kernels/cpu/simd/vector.h"

namespace caret {
namespace {

struct Isa {
  using Floats [[gnu::vector_size(64)]] = float;
  using Ints [[gnu::vector_size(64)]] = int32_t;
  using Words [[gnu::vector_size(64)]] = uint32_t;

  static constexpr int kLanes = 16;
  static constexpr int kWidth = 2;
  static constexpr int kFloatWidth = 2;
  static constexpr int kIntTokens = 4;
  static constexpr int kFloatTokens = 8;
  static constexpr bool kUnsignedBytes = true;
  static constexpr bool kFewRegisters = false;
  static constexpr bool kFetchesTwoPages = false;
  template <int kBits>
  static constexpr int kPlanesPerDot = 1;

  static Floats Fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
  static Floats Max(Floats a, Floats b) { return _mm512_max_ps(a, b); }
  static Ints Round(Floats x) { return BitCast<Ints>(_mm512_cvtps_epi32(x)); }
  static float Largest(Floats x) { return _mm512_reduce_max_ps(x); }
  static float Sum(Floats x) { return _mm512_reduce_add_ps(x); }
  static uint32_t Sum(Words x) { return _mm512_reduce_add_epi32(BitCast<__m512i>(x)); }

  static Floats LoadHalves(const void* from) { return _mm512_cvtph_ps(Load<__m256i>(from)); }
  static Floats LoadBrainFloats(const void* from) {
    return BitCast<Floats>(_mm512_slli_epi32(_mm512_cvtepu16_epi32(Load<__m256i>(from)), 16));
  }
  static Floats LoadSignedBytes(const void* from) {
    return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(Load<__m128i>(from)));
  }
  static Floats LoadE4M3(const void* from) {
    return _mm512_cvtph_ps(_mm256_slli_epi16(_mm256_cvtepi8_epi16(Load<__m128i>(from)), 7) &
                           _mm256_set1_epi16(~0x4000));
  }
  static void StoreHalves(void* to, Floats x) {
    Store(to, _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
  }
  static void Narrow(int8_t* to, Ints x) { Store(to, _mm512_cvtepi32_epi8(BitCast<__m512i>(x))); }

  // Of row + 128, which is unsigned.
  static Ints DotBytes(Ints sums, Words row, Words query) {
    return BitCast<Ints>(_mm512_dpbusd_epi32(
        BitCast<__m512i>(sums), BitCast<__m512i>(row ^ 0x80808080U), BitCast<__m512i>(query)));
  }

  // Unsigned by signed bytes, four to a lane, straight into 32 bits: nothing can saturate.
  template <int kBits, int kTokens>
  CARET_INLINE static void Dot(const Words (*planes)[kWidth], const InputGroup* inputs, int first,
                               Ints (&sums)[kTokens][kWidth]) {
    CARET_UNROLL for (int t = 0; t < kTokens; ++t) {
      const auto input = Splat<Ints>(Load<int32_t>(inputs[t].codes.data() + 4 * first));
      CARET_UNROLL for (int v = 0; v < kWidth; ++v) {
        // With the intrinsic, GCC 12 copies the sum to another register and back.
        asm("vpdpbusd %2, %1, %0" : "+v"(sums[t][v]) : "v"(planes[0][v]), "v"(input));
      }
    }
  }
};

}  // namespace
}  // namespace caret

#include "kernels/cpu/simd/table.h"

constinit const caret::Kernels caret::kAvx512Kernels = kVectorKernels;

#endif
