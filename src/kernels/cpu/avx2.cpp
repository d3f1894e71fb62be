// AVX2 with FMA and F16C. With only 16 registers, the unpacked weights wait in the first-level
// cache.
#ifdef __x86_64__

#include <immintrin.h>

#include "kernels/cpu/simd/vector.h"

namespace caret {
namespace {

struct Isa {
  using Floats [[gnu::vector_size(32)]] = float;
  using Ints [[gnu::vector_size(32)]] = int32_t;
  using Words [[gnu::vector_size(32)]] = uint32_t;

  static constexpr int kLanes = 8;
  static constexpr int kWidth = 2;
  static constexpr int kFloatWidth = 2;
  static constexpr int kIntTokens = 4;
  static constexpr int kFloatTokens = 6;
  static constexpr bool kUnsignedBytes = true;
  static constexpr bool kFewRegisters = true;
  static constexpr bool kFetchesTwoPages = true;  // Measured on Zen 3.
  // Byte products are summed in 16 bits, which hold 2 * planes * largest code * 127:
  // 30,480 for eight planes of 4 bits, 31,496 for four of 5, and 32,004 for two of 6.
  // One plane of 8 bits would overflow, so that format has a loop of its own, below.
  template <int kBits>
  static constexpr int kPlanesPerDot = 8 >> (kBits - 4);

  static Floats Fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
  static Floats Max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
  static Ints Round(Floats x) { return BitCast<Ints>(_mm256_cvtps_epi32(x)); }

  template <class Vector, class Merge>
  static auto Reduce(Vector x, Merge merge) {
    x = merge(x, __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3));
    x = merge(x, __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5));
    return merge(x, __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6))[0];
  }
  static float Largest(Floats x) { return Reduce(x, Max); }
  template <class Vector>
  static auto Sum(Vector x) {
    return Reduce(x, [](Vector a, Vector b) { return a + b; });
  }

  static Floats LoadHalves(const void* from) { return _mm256_cvtph_ps(Load<__m128i>(from)); }
  static Floats LoadBrainFloats(const void* from) {
    return BitCast<Floats>(_mm256_slli_epi32(_mm256_cvtepu16_epi32(Load<__m128i>(from)), 16));
  }
  static __m128i LoadEight(const void* from) { return _mm_cvtsi64_si128(Load<int64_t>(from)); }
  static Floats LoadSignedBytes(const void* from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(LoadEight(from)));
  }
  static Floats LoadE4M3(const void* from) {
    return _mm256_cvtph_ps(_mm_slli_epi16(_mm_cvtepi8_epi16(LoadEight(from)), 7) &
                           _mm_set1_epi16(~0x4000));
  }
  static void StoreHalves(void* to, Floats x) {
    Store(to, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
  }
  static void Narrow(int8_t* to, Ints x) {
    const auto both = BitCast<__m256i>(x);
    const __m128i shorts =
        _mm_packs_epi32(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1));
    Store(to, _mm_cvtsi128_si64(_mm_packs_epi16(shorts, shorts)));
  }

  // Four bytes to every lane. As a float, since on AMD the integer broadcast takes an ALU's turn.
  static __m256i Spread(const void* bytes) {
    return _mm256_castps_si256(_mm256_set1_ps(Load<float>(bytes)));
  }
  static Ints AddPairs(__m256i pairs) {
    return BitCast<Ints>(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
  }

  // The query's signs move to the row. A pair is at most 2 * 127 * 127 = 32,258, inside 16 bits.
  static Ints DotBytes(Ints sums, Words row, Words query) {
    const auto signs = BitCast<__m256i>(query);
    return sums + AddPairs(_mm256_maddubs_epi16(_mm256_abs_epi8(signs),
                                                _mm256_sign_epi8(BitCast<__m256i>(row), signs)));
  }

  // The empty statements pin values to registers: GCC would reorder the sums, and run out of them.
  // Each plane is loaded once for all the tokens, and each input once for all the rows.
  template <int kBits, int kTokens>
  CARET_INLINE static void Dot(const Words (*planes)[kWidth], const InputGroup* inputs, int first,
                               Ints (&sums)[kTokens][kWidth]) {
    __m256i pairs[kTokens][kWidth];
    CARET_UNROLL for (int j = 0; j < kPlanesPerDot<kBits>; ++j) {
      __m256i columns[kTokens];
      CARET_UNROLL for (int t = 0; t < kTokens; ++t) {
        columns[t] = Spread(inputs[t].codes.data() + 4 * (first + j));
      }
      CARET_UNROLL for (int v = 0; v < kWidth; ++v) {
        auto codes = BitCast<__m256i>(planes[j][v]);
        asm volatile("" : "+x"(codes));
        CARET_UNROLL for (int t = 0; t < kTokens; ++t) {
          const __m256i product = _mm256_maddubs_epi16(codes, columns[t]);
          pairs[t][v] = j == 0 ? product : _mm256_add_epi16(pairs[t][v], product);
          asm volatile("" : "+x"(pairs[t][v]));
        }
      }
    }
    CARET_UNROLL for (int t = 0; t < kTokens; ++t) {
      CARET_UNROLL for (int v = 0; v < kWidth; ++v) { sums[t][v] += AddPairs(pairs[t][v]); }
    }
  }
};

}  // namespace
}  // namespace caret

#include "kernels/cpu/simd/int8_product.h"

namespace caret {
namespace {

// For 8-bit weights w, the unsigned factor is the input's magnitude |a|, and the weight's bits are
// flipped where a is negative. A flip is -w - 1, so
//     sum(w * a) = sum(|a| * flipped w) + the sum of |a| over the negative inputs
// An exclusive-or runs on any port, where a change of sign would queue with the multiplies. It also
// takes the 128 off the stored code, so the weights need no unpacking.
//
// Range: a pair of products is at most 2 * 127 * 128 = 32,512, inside 16 bits.
struct SplitInput {
  CARET_INLINE void Set(const InputGroup& input) {
    const auto codes = Load<__m256i>(input.codes.data());
    Store(magnitudes, _mm256_abs_epi8(codes));
    Store(flips, _mm256_cmpgt_epi8(__m256i{}, codes) ^ _mm256_set1_epi8(-128));
  }

  alignas(32) int8_t magnitudes[kGroupColumns];
  alignas(32) int8_t flips[kGroupColumns];
};

constexpr PackedLayout kByteLayout = LayoutOf(WeightType::kQ8_0);

CARET_INLINE void AddBytes(const std::byte* planes, const Header<kByteLayout>& header,
                           const InputGroup& input, const SplitInput& split, float* sums) {
  constexpr int kVectors = kStripRows / kLanes;
  asm volatile("" : "+r"(planes));  // Or else GCC copies the whole group to the stack.
  Ints dots[kVectors];
  CARET_UNROLL for (Ints& dot : dots) dot = BitCast<Ints>(Isa::Spread(&input.negative_sum));
  CARET_UNROLL for (int j = 0; j < 8; ++j) {
    const __m256i magnitudes = Isa::Spread(split.magnitudes + 4 * j);
    const __m256i flips = Isa::Spread(split.flips + 4 * j);
    CARET_UNROLL for (int v = 0; v < kVectors; ++v) {
      const auto codes = BitCast<__m256i>(LoadPlane(planes + v * sizeof(Words), j));
      dots[v] += Isa::AddPairs(_mm256_maddubs_epi16(magnitudes, codes ^ flips));
      asm volatile("" : "+x"(dots[v]));
    }
  }
  CARET_UNROLL for (int v = 0; v < kVectors; ++v) {
    const Floats product = ToFloats(dots[v]) * header.scales[0][0][v];
    SumAt(sums, 0, v) = Isa::Fma(product, Splat<Floats>(input.scale), SumAt(sums, 0, v));
  }
}

template <>
void SumQuantized<kByteLayout>(const StripProduct& product, float* sums) {
  const auto* inputs = reinterpret_cast<const InputGroup*>(product.tile);
  const std::byte* block = product.strip;
  const Stream stream = StreamOf<kByteLayout>(product);
  SplitInput splits[kTileTokens];
  for (int left = product.columns; left > 0; left -= kGroupColumns) {
    stream.Prefetch<kByteLayout.block_bytes()>(block);
    const Header<kByteLayout> header(block);
    for (int token = 0; token < product.tokens; ++token) splits[token].Set(inputs[token]);
    for (int token = 0; token < product.tokens; ++token) {
      AddBytes(block + kByteLayout.header_bytes(), header, inputs[token], splits[token],
               sums + token * kStripRows);
    }
    block += kByteLayout.block_bytes();
    inputs += product.tokens;
  }
}

}  // namespace
}  // namespace caret

#include "kernels/cpu/simd/table.h"

constinit const caret::Kernels caret::kAvx2Kernels = kVectorKernels;

#endif
