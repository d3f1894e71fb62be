// NEON with dot products. Eight rows of a group (16 of the 32 registers) stand still at a time.
#ifdef __aarch64__

#include <arm_neon.h>

#include "kernels/cpu/simd/vector.h"

namespace caret {
namespace {

struct Isa {
  using Floats [[gnu::vector_size(16)]] = float;
  using Ints [[gnu::vector_size(16)]] = int32_t;
  using Words [[gnu::vector_size(16)]] = uint32_t;

  static constexpr int kLanes = 4;
  static constexpr int kWidth = 2;
  static constexpr int kFloatWidth = 4;
  static constexpr int kIntTokens = 4;
  static constexpr int kFloatTokens = 6;
  static constexpr bool kUnsignedBytes = false;
  static constexpr bool kFewRegisters = false;
  static constexpr bool kFetchesTwoPages = false;
  template <int kBits>
  static constexpr int kPlanesPerDot = 4;

  static Floats Fma(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
  static Floats Max(Floats a, Floats b) { return a > b ? a : b; }
  static Ints Round(Floats x) { return vcvtnq_s32_f32(x); }
  static float Largest(Floats x) { return vmaxvq_f32(x); }
  static float Sum(Floats x) { return vaddvq_f32(x); }
  static uint32_t Sum(Words x) { return vaddvq_u32(x); }

  static Floats LoadHalves(const void* from) { return vcvt_f32_f16(Load<float16x4_t>(from)); }
  static Floats LoadBrainFloats(const void* from) {
    return BitCast<Floats>(vshll_n_u16(Load<uint16x4_t>(from), 16));
  }
  static int16x4_t LoadFour(const void* from) {
    return vget_low_s16(vmovl_s8(vcreate_s8(Load<uint32_t>(from))));
  }
  static Floats LoadSignedBytes(const void* from) {
    return vcvtq_f32_s32(vmovl_s16(LoadFour(from)));
  }
  static Floats LoadE4M3(const void* from) {
    const int16x4_t halves = vand_s16(vshl_n_s16(LoadFour(from), 7), vdup_n_s16(~0x4000));
    return vcvt_f32_f16(BitCast<float16x4_t>(halves));
  }
  static void StoreHalves(void* to, Floats x) { Store(to, vcvt_f16_f32(x)); }
  static void Narrow(int8_t* to, Ints x) {
    const int16x4_t shorts = vmovn_s32(x);
    Store(to, vget_lane_s32(BitCast<int32x2_t>(vmovn_s16(vcombine_s16(shorts, shorts))), 0));
  }

  static Ints DotBytes(Ints sums, Words row, Words query) {
    return vdotq_s32(sums, BitCast<int8x16_t>(row), BitCast<int8x16_t>(query));
  }

  // Signed by signed bytes into 32 bits; codes below 128 are signed as they are. One load of 16
  // inputs serves four planes.
  template <int kBits, int kTokens>
  CARET_INLINE static void Dot(const Words (*planes)[kWidth], const InputGroup* inputs, int first,
                               Ints (&all_sums)[kTokens][kWidth]) {
    CARET_UNROLL for (int t = 0; t < kTokens; ++t) {
      const int8x16_t input = vld1q_s8(inputs[t].codes.data() + 4 * first);
      Ints(&sums)[kWidth] = all_sums[t];
      CARET_UNROLL for (int v = 0; v < kWidth; ++v) {
        sums[v] = vdotq_laneq_s32(sums[v], BitCast<int8x16_t>(planes[0][v]), input, 0);
        sums[v] = vdotq_laneq_s32(sums[v], BitCast<int8x16_t>(planes[1][v]), input, 1);
        sums[v] = vdotq_laneq_s32(sums[v], BitCast<int8x16_t>(planes[2][v]), input, 2);
        sums[v] = vdotq_laneq_s32(sums[v], BitCast<int8x16_t>(planes[3][v]), input, 3);
      }
    }
  }
};

}  // namespace
}  // namespace caret

#include "kernels/cpu/simd/table.h"

constinit const caret::Kernels caret::kNeonKernels = kVectorKernels;

#endif
