// A warp's unit of work in a product of few tokens: one slice of one strip.
//
// Lane 8q + i sums quarter q of the slice for quad i. Two shuffles then add the quarters, and the
// lane is left with row 4i + q.
#pragma once

#include "kernels/cuda/device/weights.h"

namespace caret::cuda {

inline constexpr int kQuarterGroups = kSliceColumns / 4 / kGroupColumns;

__device__ __forceinline__ int RowOfLane() { return Lane() % 8 * 4 + Lane() / 8; }

__device__ __forceinline__ float AddQuarters(const float (&sums)[4]) {
  float own = 0;
  CARET_UNROLLED for (int row = 0; row < 4; ++row) {
    float sum = sums[row];
    sum += __shfl_xor_sync(kAllLanes, sum, 8);
    sum += __shfl_xor_sync(kAllLanes, sum, 16);
    if (row == Lane() / 8) own = sum;
  }
  return own;
}

template <class F>
__device__ __forceinline__ void AddQuantized(const Quad<F>& quad, const QuantizedGroup& input,
                                             float (&sums)[4]) {
  const Words codes[2] = {Read<Words>(input.codes), Read<Words>(input.codes + 16)};
  const auto tail = Read<GroupTail>(&input.scale);
  int dots[F::kParts][4];
  CARET_UNROLLED for (int part = 0; part < F::kParts; ++part) {
    CARET_UNROLLED for (int& dot : dots[part]) dot = Correction<F>(tail, part);
  }
  CARET_UNROLLED for (int j = 0; j < 8; ++j) {
    const Words weights = quad.Codes(j);
    CARET_UNROLLED for (int row = 0; row < 4; ++row) {
      int& dot = dots[j * F::kParts / 8][row];
      dot =
          __dp4a(static_cast<int>(weights.at[row]), static_cast<int>(codes[j / 4].at[j % 4]), dot);
    }
  }
  const auto scales = quad.ReadScales();
  CARET_UNROLLED for (int row = 0; row < 4; ++row) {
    sums[row] = AddGroup<F>(sums[row], scales, row, tail, dots[0][row], dots[F::kParts - 1][row]);
  }
}

// This lane's quarter of a slice, for formats that take floats.
template <class F, int kTokens>
__device__ __forceinline__ void SumFloatQuarter(const std::byte* strip, int columns, int slice,
                                                const float* const (&inputs)[kTokens],
                                                float (&sums)[kTokens][4]) {
  const int first = slice * kSliceColumns + Lane() / 8 * (kSliceColumns / 4);
  const int end = Least(first + kSliceColumns / 4, columns);
  CARET_UNROLLED_BY(2) for (int column = first; column < end; column += 4) {
    const Quad<F> quad(strip, Lane() % 8, column / kGroupColumns);
    Wide<float, 4> weights[4];
    CARET_UNROLLED for (int i = 0; i < 4; ++i) weights[i] = quad.Column(column % kGroupColumns + i);
    CARET_UNROLLED for (int token = 0; token < kTokens; ++token) {
      const auto input = Read<Wide<float, 4>>(inputs[token] + column);
      CARET_UNROLLED for (int i = 0; i < 4; ++i) {
        CARET_UNROLLED for (int row = 0; row < 4; ++row) {
          sums[token][row] = fmaf(weights[i].at[row], input.at[i], sums[token][row]);
        }
      }
    }
  }
}

// Zero for a slice past the matrix's end.
__device__ __forceinline__ float SumSlice(const Matrix& matrix, int strip_index, int slice,
                                          const Inputs& inputs, int input_row) {
  const std::byte* strip = matrix.data + strip_index * matrix.strip_bytes;
  const int columns = matrix.columns;
  float sums[1][4] = {};
  WithFormat(matrix.type, [&]<class F>(F) {
    if constexpr (F::kInteger) {
      const QuantizedGroup* groups = inputs.groups + input_row * inputs.stride / kGroupColumns;
      const int first = (slice * 4 + Lane() / 8) * kQuarterGroups;
      const int count = columns / kGroupColumns - first;
      const auto add = [&](int group) {
        AddQuantized(Quad<F>(strip, Lane() % 8, group), groups[group], sums[0]);
      };
      // With no branch between the two groups, all their loads are in flight at once.
      if (count >= 2) {
        add(first);
        add(first + 1);
      } else if (F::kGroups == 1 && count == 1) {
        add(first);
      }
    } else {
      const float* const rows[1] = {inputs.floats + input_row * inputs.stride};
      SumFloatQuarter<F>(strip, columns, slice, rows, sums);
    }
  });
  return AddQuarters(sums[0]);
}

// The block's warps share out sum(0) to sum(count - 1), each of which returns as SumSlice() does.
// Then lane r of the first warp is given row r of each in turn: take(index, value).
template <class Sum, class Take>
__device__ __forceinline__ void SumInOrder(int count, const Sum& sum, const Take& take) {
  constexpr int kRound = 64;
  __shared__ float results[kRound][kStripRows];
  const int warps = static_cast<int>(blockDim.x / kWarpLanes);
  for (int first = 0; first < count; first += kRound) {
    const int round = Least(kRound, count - first);
    if (first > 0) __syncthreads();
    for (int at = Warp(); at < round; at += warps) results[at][RowOfLane()] = sum(first + at);
    __syncthreads();
    if (Warp() > 0) continue;
    for (int at = 0; at < round; ++at) take(first + at, results[at][Lane()]);
  }
}

__device__ __forceinline__ float Gated(float gate, float up) {
  return up * (gate / (1 + expf(-gate)));
}

__device__ __forceinline__ void Deliver(const Product& product, Combine combine, int row,
                                        int column, float sum) {
  float& out = RowOf(product.out, row)[column];
  if (product.bias != nullptr) sum += product.bias[column];
  out = combine == Combine::kStore ? sum : combine == Combine::kAdd ? out + sum : Gated(out, sum);
}

}  // namespace caret::cuda
