// MXFP8 weights times floats. The reference is in scalar.cpp.
//
// An E4M3 code, moved into the fields of a half, is 2^-8 times its value, subnormals included. The
// scale is a power of two, so each weight is exact as a float, and the sums are those of F32.
#pragma once

#include "kernels/cpu/simd/float_product.h"

namespace caret {
namespace {

struct MxBlock {
  static constexpr PackedLayout kLayout = LayoutOf(WeightType::kMXFP8);
  static constexpr int kVectors = kStripRows / kLanes;

  CARET_INLINE explicit MxBlock(const std::byte* block) : codes(block + kLayout.header_bytes()) {
    CARET_UNROLL for (int v = 0; v < kVectors; ++v) {
      scales[v] = Isa::LoadBrainFloats(block + 2 * v * kLanes) * 256.F;
    }
  }

  CARET_INLINE Floats Weights(int column, int v) const {
    return Isa::LoadE4M3(codes + column * kStripRows + v * kLanes) * scales[v];
  }

  const std::byte* codes;
  Floats scales[kVectors];
};

// One token uses the weights as they are widened. More find them in the first-level cache.
inline void SumMxFp8(const StripProduct& product, float* sums) {
  constexpr int kBlockBytes = MxBlock::kLayout.block_bytes();
  const auto* inputs = reinterpret_cast<const float*>(product.tile);
  const Stream stream(product, product.columns / kGroupColumns * kBlockBytes, 8192);
  const std::byte* weights = product.strip;
  for (int at = 0; at < product.columns; at += kGroupColumns, weights += kBlockBytes) {
    stream.Prefetch<kBlockBytes>(weights);
    const MxBlock block(weights);
    if (product.tokens == 1) {
      Floats totals[MxBlock::kVectors];
      __builtin_memcpy(totals, sums, sizeof totals);
      for (int column = 0; column < kGroupColumns; ++column) {
        const auto input = Splat<Floats>(inputs[at + column]);
        CARET_UNROLL for (int v = 0; v < MxBlock::kVectors; ++v) {
          totals[v] = Isa::Fma(block.Weights(column, v), input, totals[v]);
        }
      }
      __builtin_memcpy(sums, totals, sizeof totals);
      continue;
    }
    Floats lines[kGroupColumns][MxBlock::kVectors];
    for (int column = 0; column < kGroupColumns; ++column) {
      CARET_UNROLL for (int v = 0; v < MxBlock::kVectors; ++v) {
        lines[column][v] = block.Weights(column, v);
      }
    }
    const auto* widened = reinterpret_cast<const std::byte*>(lines);
    Accumulate<WeightType::kF32>({inputs + at, static_cast<size_t>(product.columns), widened,
                                  kGroupColumns, sums, kStripRows, widened},
                                 product.tokens);
  }
}

}  // namespace
}  // namespace caret
