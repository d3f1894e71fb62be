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

enum class CachedLines : uint8_t { kKeys, kValues };

// Accumulate() for lines of the cache. Those of Q8_0 are widened once for all the rows.
template <WeightType kType, CachedLines kLines>
CARET_INLINE void AccumulateCached(const LineProduct& product, int rows) {
  if constexpr (kType != WeightType::kQ8_0) {
    Accumulate<kType>(product, rows);
  } else {
    constexpr int kVectors = 32 / kLanes;
    for (int first = 0; first < product.depth; first += 32) {
      const size_t offset = first / 32 * KvBlockBytes(kType);
      const std::byte* codes = product.lines + offset;
      const int depth = Least(32, product.depth - first);
      Floats scales[kVectors];
      CARET_UNROLL for (int v = 0; v < kVectors; ++v) {
        scales[v] = Isa::LoadHalves(codes + kKvCodesBytes + 2 * v * kLanes);
      }
      __builtin_prefetch(product.prefetch + offset + kKvCodesBytes, 0, 2);
      Floats lines[32][kVectors];
      for (int line = 0; line < depth; ++line) {
        __builtin_prefetch(product.prefetch + offset + line * 32, 0, 2);
        const auto own = Splat<Floats>(Load<float>(reinterpret_cast<float*>(scales) + line));
        CARET_UNROLL for (int v = 0; v < kVectors; ++v) {
          lines[line][v] = Isa::LoadSignedBytes(codes + line * 32 + v * kLanes) *
                           (kLines == CachedLines::kKeys ? scales[v] : own);
        }
      }
      const auto* widened = reinterpret_cast<const std::byte*>(lines);
      Accumulate<WeightType::kF32>({product.inputs + first, product.input_stride, widened, depth,
                                    product.out, product.out_stride, widened},
                                   rows);
    }
  }
}

// Rows [row, row + rows), at most kMostRows, against the segment that starts at position `first`.
template <WeightType kType, int kMostRows>
void AttendSegment(const AttentionTile& tile, int row, int rows, int first,
                   RunningSoftmax* softmaxes) {
  const int count = Least(kSegmentPositions, tile.lengths[row + rows - 1] - first);
  if (count <= 0) return;
  const size_t head_size = tile.head_size;
  const size_t keys_bytes = head_size / 32 * KvBlockBytes(kType);
  const auto page = [&](int at) {
    return tile.pages[(first + Least(at, count - 1)) / kPagePositions] + tile.head_offset;
  };
  const int following = Least(first + kSegmentPositions, tile.lengths[tile.rows - 1] - 1);
  const std::byte* next_keys = tile.pages[following / kPagePositions] + tile.head_offset;
  float* out = tile.out + row * head_size;

  alignas(64) float scores[kMostRows][kSegmentPositions];
  for (int at = 0; at < count; at += kPagePositions) {
    for (int r = 0; r < rows; ++r) {
      // A memset would become a string instruction, which is slow to start.
      CARET_UNROLL for (int i = 0; i < kPagePositions; i += kLanes) {
        Store(&scores[r][at + i], Floats{});
      }
    }
    const bool last = at + kPagePositions >= count;
    AccumulateCached<kType, CachedLines::kKeys>(
        {tile.queries + row * head_size, head_size, page(at), tile.head_size, &scores[0][at],
         kSegmentPositions, last ? page(0) + keys_bytes : page(at + kPagePositions)},
        rows);
  }
  for (int r = 0; r < rows; ++r) {
    Reweigh(scores[r], Least(count, tile.lengths[row + r] - first), count, softmaxes[row + r],
            out + r * head_size, tile.head_size);
  }
  for (int at = 0; at < count; at += kPagePositions) {
    const bool last = at + kPagePositions >= count;
    const std::byte* next = last ? next_keys : page(at + kPagePositions) + keys_bytes;
    for (size_t dimension = 0; dimension < head_size; dimension += 32) {
      const size_t offset = dimension / 32 * KvBlockBytes(kType);
      AccumulateCached<kType, CachedLines::kValues>(
          {&scores[0][at], kSegmentPositions, page(at) + keys_bytes + offset,
           Least(kPagePositions, count - at), out + dimension, head_size, next + offset},
          rows);
    }
  }
}

template <WeightType kType, int kMostRows>
void AttendSegments(const AttentionTile& tile, RunningSoftmax* softmaxes) {
  for (int first = 0; first < tile.lengths[tile.rows - 1]; first += kSegmentPositions) {
    for (int row = 0; row < tile.rows; row += kMostRows) {
      AttendSegment<kType, kMostRows>(tile, row, Least(kMostRows, tile.rows - row), first,
                                      softmaxes);
    }
  }
}

inline void Attend(const AttentionTile& tile) {
  constexpr int kRows = 2 * Isa::kFloatTokens;
  RunningSoftmax softmaxes[kMaxAttentionRows];
  __builtin_memset(tile.out, 0, sizeof(float) * tile.rows * tile.head_size);
  if (tile.kv_type == WeightType::kF16) {
    AttendSegments<WeightType::kF16, kRows>(tile, softmaxes);
  } else if (tile.kv_type == WeightType::kF32) {
    AttendSegments<WeightType::kF32, kRows>(tile, softmaxes);
  } else {
    AttendSegments<WeightType::kQ8_0, kMaxAttentionRows>(tile, softmaxes);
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
