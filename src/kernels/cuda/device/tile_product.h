// Matrix times many tokens: a block takes one strip and 32 tokens, and each of its warps a slice.
//
// Integer formats go through the tensor cores, a group of 32 columns at a time. Lane 4g + t holds
// quad g, as rows g and g + 8 of two instructions, and tokens 8n + 2t and 8n + 2t + 1.
//
// Formats that take floats use the CUDA cores: tensor cores would round their inputs, and sum them
// in an order of their own.
#pragma once

#include "kernels/cuda/device/slice.h"

namespace caret::cuda {

// A row is four floats longer than it need be, to spread a warp's writes over the banks.
using SliceResults = float[kTileRows][kStripRows + 4];
inline constexpr int kTokenRuns = kTileRows / 8;

__device__ __forceinline__ void MmaHalfGroup(int (&c)[4], uint32_t a0, uint32_t a1, uint32_t b) {
  if (ptx::Architecture() >= 80) {
    ptx::MmaBytes16x8x16(c, a0, a1, b);
  } else {
    ptx::MmaBytes8x8x16(c[0], c[1], a0, b);
    ptx::MmaBytes8x8x16(c[2], c[3], a1, b);
  }
}

// sums[run][token][row] += one group. `firsts` has the index of each token's first group.
template <class F>
__device__ __forceinline__ void AddGroupOfTile(const std::byte* strip, int group,
                                               const QuantizedGroup* inputs, const size_t* firsts,
                                               int tokens, float (&sums)[kTokenRuns][2][4]) {
  const int g = Lane() / 4;
  const int t = Lane() % 4;
  // Any columns will do, if weights and inputs agree. Neighbours share a load.
  const int planes[2] = {F::kParts == 2 ? t : 2 * t, F::kParts == 2 ? t + 4 : 2 * t + 1};
  const Quad<F> quad(strip, g, group);
  const Words codes[2] = {quad.Codes(planes[0]), quad.Codes(planes[1])};
  const auto scales = quad.ReadScales();

  CARET_UNROLLED for (int run = 0; run < kTokenRuns; ++run) {
    if (8 * run >= tokens) break;
    const auto input = [&](int token) { return inputs + firsts[8 * run + token] + group; };
    const uint32_t b[2] = {Read<uint32_t>(input(g)->codes + 4 * planes[0]),
                           Read<uint32_t>(input(g)->codes + 4 * planes[1])};
    const GroupTail tails[2] = {Read<GroupTail>(&input(2 * t)->scale),
                                Read<GroupTail>(&input(2 * t + 1)->scale)};
    CARET_UNROLLED for (int row = 0; row < 4; row += 2) {
      int dots[F::kParts][4];
      CARET_UNROLLED for (int part = 0; part < F::kParts; ++part) {
        CARET_UNROLLED for (int i = 0; i < 4; ++i) dots[part][i] =
            Correction<F>(tails[i % 2], part);
      }
      const uint32_t a[4] = {codes[0].at[row], codes[0].at[row + 1], codes[1].at[row],
                             codes[1].at[row + 1]};
      if (F::kParts == 1 && ptx::Architecture() >= 80) {
        ptx::MmaBytes16x8x32(dots[0], a, b);
      } else {
        MmaHalfGroup(dots[0], a[0], a[1], b[0]);
        MmaHalfGroup(dots[F::kParts - 1], a[2], a[3], b[1]);
      }
      CARET_UNROLLED for (int i = 0; i < 4; ++i) {
        float& sum = sums[run][i % 2][row + i / 2];
        sum =
            AddGroup<F>(sum, scales, row + i / 2, tails[i % 2], dots[0][i], dots[F::kParts - 1][i]);
      }
    }
  }
}

template <class F>
__device__ __forceinline__ void SumQuantizedSlice(const std::byte* strip, int columns, int slice,
                                                  const QuantizedGroup* inputs,
                                                  const size_t* firsts, int tokens,
                                                  SliceResults& results) {
  float pair[kTokenRuns][2][4] = {};
  CARET_UNROLLED_BY(1) for (int quarter = 0; quarter < 4; ++quarter) {
    float sums[kTokenRuns][2][4] = {};
    const int first = (slice * 4 + quarter) * kQuarterGroups;
    const int end = Least(first + kQuarterGroups, columns / kGroupColumns);
    CARET_UNROLLED_BY(1) for (int group = first; group < end; ++group) {
      AddGroupOfTile<F>(strip, group, inputs, firsts, tokens, sums);
    }
    CARET_UNROLLED for (int i = 0; i < kTokenRuns * 8; ++i) {
      const int run = i / 8;
      const int token = i / 4 % 2;
      float& both = pair[run][token][i % 4];
      both = quarter % 2 == 0 ? sums[run][token][i % 4] : both + sums[run][token][i % 4];
      float& result = results[8 * run + Lane() % 4 * 2 + token][Lane() / 4 * 4 + i % 4];
      if (quarter == 1) result = both;
      if (quarter == 3) result += both;
    }
  }
}

template <class F>
__device__ __forceinline__ void SumFloatSlice(const std::byte* strip, int columns, int slice,
                                              const float* inputs, const size_t* firsts, int tokens,
                                              SliceResults& results) {
  CARET_UNROLLED_BY(1) for (int first = 0; first < tokens; first += 8) {
    const float* rows[8];
    CARET_UNROLLED for (int i = 0; i < 8; ++i) rows[i] = inputs + firsts[first + i] * kGroupColumns;
    float sums[8][4] = {};
    SumFloatQuarter<F>(strip, columns, slice, rows, sums);
    CARET_UNROLLED for (int i = 0; i < 8; ++i) results[first + i][RowOfLane()] =
        AddQuarters(sums[i]);
  }
}

CARET_KERNEL(TileProduct, kTileWarps* kWarpLanes, 1) {
  __shared__ SliceResults results[kTileWarps];
  __shared__ size_t firsts[kTileRows];
  __shared__ int out_rows[kTileRows];

  Matrix matrix = arguments.product.matrix;
  int rows = arguments.rows;
  const int* slots = nullptr;
  int expert = 0;
  if (const Groups& groups = arguments.groups; groups.counts != nullptr) {
    if (static_cast<int>(blockIdx.y) >= *groups.used_count) return;
    expert = groups.used[blockIdx.y];
    rows = groups.counts[expert];
    slots = groups.slots + expert * groups.stride;
  }
  if (arguments.experts != nullptr) {
    const auto* matrices = reinterpret_cast<const std::byte*>(arguments.experts + expert);
    matrix = Read<Matrix>(matrices + arguments.matrix_offset);
  }
  const int strip_index = static_cast<int>(blockIdx.x / arguments.tiles);
  if (strip_index >= matrix.strips) return;
  const std::byte* strip = matrix.data + strip_index * matrix.strip_bytes;
  const int slices = CountOf(matrix.columns, kSliceColumns);
  const Inputs& inputs = arguments.inputs;

  for (int first = static_cast<int>(blockIdx.x % arguments.tiles) * kTileRows; first < rows;
       first += arguments.tiles * kTileRows) {
    const int tokens = Least(kTileRows, rows - first);
    __syncthreads();
    if (Warp() == 0) {  // A tile's spare places repeat its last token.
      const int index = first + Least(Lane(), tokens - 1);
      out_rows[Lane()] = slots != nullptr ? slots[index] : index;
      firsts[Lane()] =
          out_rows[Lane()] / arguments.slots_per_input * (inputs.stride / kGroupColumns);
    }
    float totals[kTileRows / kTileWarps] = {};
    for (int first_slice = 0; first_slice < slices; first_slice += kTileWarps) {
      __syncthreads();
      if (const int slice = first_slice + Warp(); slice < slices) {
        WithFormat(matrix.type, [&]<class F>(F) {
          if constexpr (F::kInteger) {
            SumQuantizedSlice<F>(strip, matrix.columns, slice, inputs.groups, firsts, tokens,
                                 results[Warp()]);
          } else {
            SumFloatSlice<F>(strip, matrix.columns, slice, inputs.floats, firsts, tokens,
                             results[Warp()]);
          }
        });
      }
      __syncthreads();
      for (int at = 0; at < Least(kTileWarps, slices - first_slice); ++at) {
        CARET_UNROLLED for (int i = 0; i < kTileRows / kTileWarps; ++i) {
          totals[i] += results[at][i * kTileWarps + Warp()][Lane()];
        }
      }
    }
    CARET_UNROLLED for (int i = 0; i < kTileRows / kTileWarps; ++i) {
      if (const int token = i * kTileWarps + Warp(); token < tokens) {
        Deliver(arguments.product, arguments.combine, out_rows[token],
                strip_index * kStripRows + Lane(), totals[i]);
      }
    }
  }
}

}  // namespace caret::cuda
