// Floats times lines of 32 numbers: the core of float weights and of attention.
//
// Each output is one chain of fused multiply-adds in the order of the lines, so neither the number
// of tokens nor where a run of lines is cut changes a bit of it.
#pragma once

#include "kernels/cpu/simd/rows.h"

namespace caret {
namespace {

template <WeightType kType>
inline constexpr size_t kLineBytes = 32 * LayoutOf(kType).bits / 8;

template <WeightType kType>
CARET_INLINE Floats LoadNumbers(const std::byte* line, int first) {
  if constexpr (kType == WeightType::kF32) {
    return Load<Floats>(line + 4 * first);
  } else if constexpr (kType == WeightType::kF16) {
    return Isa::LoadHalves(line + 2 * first);
  } else {
    return Isa::LoadBrainFloats(line + 2 * first);
  }
}

// out[token][i] += inputs[token][k] * lines[k][i], for each k below `depth` in turn.
struct LineProduct {
  const float* inputs;
  size_t input_stride;
  const std::byte* lines;
  int depth;
  float* out;
  size_t out_stride;
  const std::byte* prefetch;  // As many lines from here are fetched on the way.
};

template <WeightType kType, int kTokens>
void AccumulateTokens(const LineProduct& product, int token) {
  const float* inputs = product.inputs + token * product.input_stride;
  for (int first = 0; first < 32; first += Isa::kFloatWidth * kLanes) {
    float* out = product.out + token * product.out_stride + first;
    Floats sums[kTokens][Isa::kFloatWidth];
    CARET_UNROLL for (int t = 0; t < kTokens; ++t) {
      CARET_UNROLL for (int v = 0; v < Isa::kFloatWidth; ++v) {
        sums[t][v] = Load<Floats>(out + t * product.out_stride + v * kLanes);
      }
    }
    for (int k = 0; k < product.depth; ++k) {
      CARET_UNROLL for (size_t at = 0; at < kLineBytes<kType>; at += 64) {
        __builtin_prefetch(product.prefetch + k * kLineBytes<kType> + at, 0, 2);
      }
      Floats line[Isa::kFloatWidth];
      CARET_UNROLL for (int v = 0; v < Isa::kFloatWidth; ++v) {
        line[v] = LoadNumbers<kType>(product.lines + k * kLineBytes<kType>, first + v * kLanes);
      }
      CARET_UNROLL for (int t = 0; t < kTokens; ++t) {
        const auto input = Splat<Floats>(inputs[t * product.input_stride + k]);
        CARET_UNROLL for (int v = 0; v < Isa::kFloatWidth; ++v) {
          sums[t][v] = Isa::Fma(line[v], input, sums[t][v]);
        }
      }
    }
    CARET_UNROLL for (int t = 0; t < kTokens; ++t) {
      CARET_UNROLL for (int v = 0; v < Isa::kFloatWidth; ++v) {
        Store(out + t * product.out_stride + v * kLanes, sums[t][v]);
      }
    }
  }
}

template <WeightType kType, int kTokens = Isa::kFloatTokens>
CARET_INLINE void AccumulateSome(const LineProduct& product, int token, int count) {
  if (count == kTokens) {
    AccumulateTokens<kType, kTokens>(product, token);
  } else if constexpr (kTokens > 1) {
    AccumulateSome<kType, kTokens - 1>(product, token, count);
  }
}

// The last two runs of tokens are made even, since a short one waits for its own sums.
template <WeightType kType>
CARET_INLINE void Accumulate(const LineProduct& product, int tokens) {
  constexpr int kMost = Isa::kFloatTokens;
  for (int token = 0; token < tokens;) {
    const int left = tokens - token;
    const int count = left <= kMost ? left : Least(kMost, (left + 1) / 2);
    AccumulateSome<kType>(product, token, count);
    token += count;
  }
}

// Goes through the strip in runs that stay in the first-level cache while every token uses them.
template <WeightType kType>
void SumFloats(const StripProduct& product, float* sums) {
  constexpr int kRun = 64;
  for (int at = 0; at < product.columns; at += kRun) {
    const std::byte* lines = product.strip + at * kLineBytes<kType>;
    Accumulate<kType>({.inputs = reinterpret_cast<const float*>(product.tile) + at,
                       .input_stride = static_cast<size_t>(product.columns),
                       .lines = lines,
                       .depth = Least(kRun, product.columns - at),
                       .out = sums,
                       .out_stride = kStripRows,
                       .prefetch = lines + kRun * kLineBytes<kType>},
                      product.tokens);
  }
}

}  // namespace
}  // namespace caret
