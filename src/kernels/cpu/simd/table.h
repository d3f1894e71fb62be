// Gathers the vector kernels for the `Isa` that the including file has defined.
#pragma once

#include <utility>

#include "kernels/cpu/simd/attention.h"
#include "kernels/cpu/simd/encoder.h"
#include "kernels/cpu/simd/float_product.h"
#include "kernels/cpu/simd/int8_product.h"
#include "kernels/cpu/simd/mxfp8_product.h"
#include "kernels/cpu/simd/quantize.h"
#include "kernels/cpu/simd/vector_scan.h"

namespace caret {
namespace {

template <WeightType kType>
void Multiply(const StripProduct& given) {
  constexpr PackedLayout kLayout = LayoutOf(kType);
  const StripProduct product = given;
  alignas(64) float sums[kTileTokens * kStripRows];
  __builtin_memset(sums, 0, sizeof(float) * kStripRows * product.tokens);
  if constexpr (kLayout.scaling == Scaling::kFloat) {
    SumFloats<kType>(product, sums);
  } else if constexpr (kLayout.scaling == Scaling::kPowerOfTwo) {
    SumMxFp8(product, sums);
  } else {
    SumQuantized<kLayout>(product, sums);
  }
  for (int token = 0; token < product.tokens; ++token) {
    for (int row = 0; row < kStripRows; row += kLanes) {
      float* out = product.OutOf(token) + row;
      Floats sum = SumAt(sums + row, token, 0);
      if (product.combine == Combine::kAdd) sum += Load<Floats>(out);
      if (product.combine == Combine::kSwiGlu) sum *= Silu(Load<Floats>(out));
      Store(out, sum);
    }
  }
}

template <size_t... kTypes>
constexpr Kernels MakeKernels(std::index_sequence<kTypes...> /*types*/) {
  return {
      .quantize = {CopyFloats, Quantize},
      .multiply = {Multiply<static_cast<WeightType>(kTypes)>...},
      .attend = Attend,
      .scan_vectors = ScanVectors,
      .rms_norm = RmsNorm,
      .layer_norm = LayerNorm,
      .gelu = Gelu,
      .sum_rows = SumRows,
      .to_halves = ToHalves,
      .largest = Largest,
      .exponentiate = Exponentiate,
  };
}

inline constexpr Kernels kVectorKernels = MakeKernels(std::make_index_sequence<kWeightTypeCount>());

}  // namespace
}  // namespace caret
