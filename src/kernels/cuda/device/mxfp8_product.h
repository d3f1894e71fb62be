// A grouped product in MXFP8, with the quantization fused in. The reference is MultiplyOnCpu().
//
// A block owns 128 by 128 outputs. For every 32 of the depth, each thread quantizes one block of
// one operand into shared memory, so no quantized copy is ever in the GPU's main memory. The tensor
// cores sum a block's 32 products, and the two scales are applied to that sum in float32.
#pragma once

#include "kernels/cuda/device/warp.h"
#include "kernels/mxfp8.h"
#include "kernels/training/grouped_product.h"

namespace caret::cuda {

// With 12 words to a row, the 32 reads of a fragment fall in 32 banks.
struct MxRow {
  Words codes[2];
  float scale;
};

__device__ __forceinline__ void ReadBlock(const StridedMatrix& matrix, int64_t first, int count,
                                          float (&values)[kMxBlockValues]) {
  const auto* start =
      static_cast<const std::byte*>(matrix.data) + first * (matrix.is_brain_float ? 2 : 4);
  if (count < kMxBlockValues || matrix.column_stride != 1 ||
      reinterpret_cast<uintptr_t>(start) % 16 != 0) {
    CARET_UNROLLED for (int i = 0; i < kMxBlockValues; ++i) {
      values[i] = i < count ? matrix.Get(first + i * matrix.column_stride) : 0;
    }
  } else if (matrix.is_brain_float) {
    CARET_UNROLLED for (int i = 0; i < kMxBlockValues; i += 8) {
      const auto pairs = Read<Words>(start + 2 * i);
      CARET_UNROLLED for (int j = 0; j < 4; ++j) {
        values[i + 2 * j] = FloatOf(pairs.at[j] << 16);
        values[i + 2 * j + 1] = FloatOf(pairs.at[j] & 0xFFFF0000);
      }
    }
  } else {
    CARET_UNROLLED for (int i = 0; i < kMxBlockValues; i += 4) {
      const auto four = Read<Wide<float, 4>>(start + 4 * i);
      CARET_UNROLLED for (int j = 0; j < 4; ++j) values[i + j] = four.at[j];
    }
  }
}

__device__ __forceinline__ MxRow QuantizeRow(const float (&values)[kMxBlockValues]) {
  uint32_t largest = 0;
  CARET_UNROLLED for (const float value : values) {
    const uint32_t bits = BitsOf(value) & 0x7FFFFFFF;
    largest = bits > largest ? bits : largest;
  }
  const uint8_t scale = MxScaleFor(largest);
  const float inverse = MxInverse(scale);
  const auto pair = [&](int at) -> uint32_t {
    const float low = values[at] * inverse;
    const float high = values[at + 1] * inverse;
    return ptx::Architecture() >= 89 ? ptx::PairToE4M3(low, high)
                                     : FloatToE4M3(low) | FloatToE4M3(high) << 8;
  };
  MxRow row;
  CARET_UNROLLED for (int i = 0; i < 8; ++i) {
    row.codes[i / 4].at[i % 4] = pair(4 * i) | pair(4 * i + 2) << 16;
  }
  row.scale = MxScaleToFloat(scale);
  return row;
}

// Before sm_89, codes become halves of 2^-8 times their value.
__device__ __forceinline__ void MultiplyCodes(float (&c)[4], const uint32_t (&a)[4],
                                              const uint32_t (&b)[2]) {
  if (ptx::Architecture() >= 89) {
    ptx::MmaE4M3(c, a, b);
  } else {
    CARET_UNROLLED for (int i = 0; i < 4; ++i) {
      const auto halves = [&](uint32_t word) {
        word <<= i % 2 * 8;
        return (word & 0x80008000) | (word & 0x7F007F00) >> 1;
      };
      ptx::MmaHalves16x8x8(c, halves(a[i / 2 * 2]), halves(a[i / 2 * 2 + 1]), halves(b[i / 2]));
    }
    CARET_UNROLLED for (float& sum : c) sum *= 0x1p16F;
  }
}

CARET_KERNEL(MxProduct, 2 * kMxTile, 1) {
  __shared__ MxRow shared[2 * kMxTile];  // A's rows, and then B's.
  const GroupedProduct& product = arguments.product;

  int expert = 0;
  IndexRange rows = {};
  for (int tile = static_cast<int>(blockIdx.x);; ++expert) {
    if (expert == product.experts) return;
    rows = product.Rows(expert);
    const int tiles = CountOf(rows.end - rows.first, kMxTile);
    if (tile < tiles) {
      rows.first += tile * kMxTile;
      break;
    }
    tile -= tiles;
  }
  const IndexRange depth = product.Depth(expert);
  const int first_column = static_cast<int>(blockIdx.y) * kMxTile;

  const bool reads_a = threadIdx.x < kMxTile;
  const StridedMatrix& source = reads_a ? product.a : product.b;
  const int source_row =
      (reads_a ? rows.first : first_column) + static_cast<int>(threadIdx.x % kMxTile);
  const bool is_inside = source_row < (reads_a ? rows.end : product.columns);

  // A warp has 64 rows and 32 columns: four by four instructions.
  const int own_row = Warp() / 4 * 64 + Lane() / 4;
  const int own_column = Warp() % 4 * 32;
  const int t = Lane() % 4;
  float sums[4][4][4] = {};
  for (int at = depth.first; at < depth.end; at += kMxBlockValues) {
    float values[kMxBlockValues];
    ReadBlock(source, source.Index(expert, is_inside ? source_row : 0, at),
              is_inside ? depth.end - at : 0, values);
    const MxRow quantized = QuantizeRow(values);
    __syncthreads();
    shared[threadIdx.x] = quantized;
    __syncthreads();

    CARET_UNROLLED for (int m = 0; m < 4; ++m) {
      const MxRow* upper = shared + own_row + 16 * m;
      const MxRow* lower = upper + 8;
      const uint32_t a[4] = {upper->codes[0].at[t], lower->codes[0].at[t], upper->codes[1].at[t],
                             lower->codes[1].at[t]};
      CARET_UNROLLED for (int n = 0; n < 4; ++n) {
        const MxRow* eight = shared + kMxTile + own_column + 8 * n;
        const uint32_t b[2] = {eight[Lane() / 4].codes[0].at[t], eight[Lane() / 4].codes[1].at[t]};
        float block[4] = {};
        MultiplyCodes(block, a, b);
        CARET_UNROLLED for (int i = 0; i < 4; ++i) {
          const float scale = (i < 2 ? upper : lower)->scale * eight[2 * t + i % 2].scale;
          sums[m][n][i] = fmaf(block[i], scale, sums[m][n][i]);
        }
      }
    }
  }

  CARET_UNROLLED for (int i = 0; i < 64; ++i) {
    const int row = rows.first + own_row + i / 16 * 16 + i / 2 % 2 * 8;
    const int column = first_column + own_column + i / 4 % 4 * 8 + 2 * t + i % 2;
    if (row < rows.end && column < product.columns) {
      product.out.Set(product.out.Index(expert, row, column), sums[i / 16][i / 4 % 4][i % 4]);
    }
  }
}

}  // namespace caret::cuda
