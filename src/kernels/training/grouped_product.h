// The three products of training a layer of experts, as one: out(i, j) = sum over d of
// A(i, d) * B(j, d), with both operands quantized to MXFP8 in blocks along d.
//
// The CPU and the CUDA kernel both work from this description.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/portable.h"

namespace caret {

// A matrix of float32 or bfloat16 numbers. Strides count numbers.
struct StridedMatrix {
  void* data;
  bool is_brain_float;
  int64_t row_stride;
  int64_t column_stride;
  int64_t expert_stride;  // From one expert's matrix to the next, if each has its own.

  CARET_PORTABLE int64_t Index(int expert, int64_t row, int64_t column) const {
    return expert * expert_stride + row * row_stride + column * column_stride;
  }
  CARET_PORTABLE float Get(int64_t index) const {
    return is_brain_float ? FloatOf(uint32_t{static_cast<const uint16_t*>(data)[index]} << 16)
                          : static_cast<const float*>(data)[index];
  }
  // Rounds to the nearest, ties to even.
  CARET_PORTABLE void Set(int64_t index, float value) const {
    const uint32_t bits = BitsOf(value);
    if (is_brain_float) {
      const bool is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
      static_cast<uint16_t*>(data)[index] =
          is_nan ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    } else {
      static_cast<float*>(data)[index] = value;
    }
  }
};

struct IndexRange {
  int first;
  int end;
};

struct GroupedProduct {
  StridedMatrix a, b, out;
  int rows, columns, depth;
  const int32_t* offsets;  // Expert e has the tokens from offsets[e] up to offsets[e + 1].
  int experts;
  bool sums_tokens;  // They are the depth, as for a weight's gradient, and not the rows.

  // Offsets on a GPU cannot be checked beforehand, so none may lead outside the arrays.
  CARET_PORTABLE IndexRange Tokens(int expert) const {
    const int tokens = sums_tokens ? depth : rows;
    const auto within = [](int at, int least, int most) {
      return at < least ? least : at > most ? most : at;
    };
    const int first = within(offsets[expert], 0, tokens);
    return {first, within(offsets[expert + 1], first, tokens)};
  }
  CARET_PORTABLE IndexRange Rows(int expert) const {
    return sums_tokens ? IndexRange{0, rows} : Tokens(expert);
  }
  CARET_PORTABLE IndexRange Depth(int expert) const {
    return sums_tokens ? Tokens(expert) : IndexRange{0, depth};
  }
};

// Every pointer is the host's. `threads` of 0 is one for each performance core.
void MultiplyOnCpu(const GroupedProduct& product, int threads);

namespace cuda {

inline constexpr int kMxTile = 128;  // Rows, and columns.

// Blocks of 2 * kMxTile threads. y is the tile of columns, and x counts the tiles of rows of each
// expert in turn; there may be too many.
struct MxProductArguments {
  static constexpr const char* kKernel = "MxProduct";
  GroupedProduct product;
};

}  // namespace cuda
}  // namespace caret
