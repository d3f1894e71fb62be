// Attention in segments of 256 positions, with a running softmax. The reference is in scalar.cpp.
//
// Segments start at multiples of 256 whatever the tile, and a position that a row may not see gets
// a weight of exactly zero. So a row's result does not depend on the rows beside it.
#pragma once

#include "kernels/cpu/simd/float_product.h"

namespace caret {
namespace {

inline constexpr int kSegmentPositions = 256;

struct RunningSoftmax {
  float largest = kMinusInfinity;
  float total = 0;
};

// Turns the first `visible` scores into weights and the rest, up to `count`, into zeros. If the
// largest score has grown, scales down what `out` has gathered so far.
inline void Reweigh(float* scores, int visible, int count, RunningSoftmax& softmax, float* out,
                    int head_size) {
  const int padded = PadToStrip(count);
  for (int at = visible < 0 ? 0 : visible; at < padded; ++at) scores[at] = kMinusInfinity;
  const float largest = Largest(scores, padded);
  if (largest > softmax.largest) {
    const Floats shrink = ExpOrZero(Splat<Floats>(softmax.largest - largest));
    for (int at = 0; at < head_size; at += kLanes) Store(out + at, Load<Floats>(out + at) * shrink);
    softmax = {largest, softmax.total * shrink[0]};
  }
  softmax.total += Exponentiate(scores, padded, softmax.largest, 1, scores);
}

// Rows [row, row + rows) against the segment that starts at position `first`.
template <WeightType kType>
void AttendSegment(const AttentionTile& tile, int row, int rows, int first,
                   RunningSoftmax* softmaxes) {
  const int count = Least(kSegmentPositions, tile.lengths[row + rows - 1] - first);
  if (count <= 0) return;
  const size_t head_size = tile.head_size;
  const size_t keys_bytes = head_size * kLineBytes<kType>;
  const auto page = [&](int at) {
    return tile.pages[(first + Least(at, count - 1)) / kPagePositions] + tile.head_offset;
  };
  float* out = tile.out + row * head_size;

  alignas(64) float scores[Isa::kFloatTokens][kSegmentPositions];
  for (int at = 0; at < count; at += kPagePositions) {
    for (int r = 0; r < rows; ++r) {
      // A memset would become a string instruction, which is slow to start.
      CARET_UNROLL for (int i = 0; i < kPagePositions; i += kLanes) {
        Store(&scores[r][at + i], Floats{});
      }
    }
    const bool last = at + kPagePositions >= count;
    Accumulate<kType>(
        {tile.queries + row * head_size, head_size, page(at), tile.head_size, &scores[0][at],
         kSegmentPositions, last ? page(0) + keys_bytes : page(at + kPagePositions)},
        rows);
  }
  for (int r = 0; r < rows; ++r) {
    Reweigh(scores[r], Least(count, tile.lengths[row + r] - first), count, softmaxes[row + r],
            out + r * head_size, tile.head_size);
  }
  for (int at = 0; at < count; at += kPagePositions) {
    for (size_t dimension = 0; dimension < head_size; dimension += 32) {
      const size_t offset = keys_bytes + dimension * kLineBytes<kType>;
      Accumulate<kType>(
          {&scores[0][at], kSegmentPositions, page(at) + offset, Least(kPagePositions, count - at),
           out + dimension, head_size, page(at + kPagePositions) + offset},
          rows);
    }
  }
}

inline void Attend(const AttentionTile& tile) {
  const auto attend_segment = tile.kv_type == WeightType::kF16 ? AttendSegment<WeightType::kF16>
                                                               : AttendSegment<WeightType::kF32>;
  RunningSoftmax softmaxes[kMaxAttentionRows];
  __builtin_memset(tile.out, 0, sizeof(float) * tile.rows * tile.head_size);
  for (int first = 0; first < tile.lengths[tile.rows - 1]; first += kSegmentPositions) {
    for (int row = 0; row < tile.rows; row += Isa::kFloatTokens) {
      attend_segment(tile, row, Least(Isa::kFloatTokens, tile.rows - row), first, softmaxes);
    }
  }
  for (int row = 0; row < tile.rows; ++row) {
    float* out = tile.out + row * tile.head_size;
    const float inverse = 1 / softmaxes[row].total;
    for (int at = 0; at < tile.head_size; at += kLanes) {
      Store(out + at, Load<Floats>(out + at) * inverse);
    }
  }
}

}  // namespace
}  // namespace caret
