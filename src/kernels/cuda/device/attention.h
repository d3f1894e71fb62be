// Rotary positions, the KV cache, and attention over its pages. The reference is in cpu/scalar.cpp.
//
// A warp walks every 64th page with a running softmax, and the splits are merged in their order.
// Which pages a split has depends on nothing else, so neither does a query's result.
#pragma once

#include "kernels/cuda/device/warp.h"

namespace caret::cuda {

inline constexpr float kLargestFiniteHalf = 65504;

// The keys of a KV head, in blocks of 32 dimensions. Its values follow them.
__device__ __forceinline__ std::byte* HeadInPage(const Heads& heads, std::byte* page, int kv_head) {
  return page + heads.layer_offset + kv_head * 2 * (heads.padded_size / 32) * heads.block_bytes;
}

// Each lane brings one of 32 numbers of one position.
__device__ __forceinline__ void StoreCached(WeightType type, std::byte* block, int index,
                                            int position, float value) {
  if (type == WeightType::kF32) {
    reinterpret_cast<float*>(block)[index] = value;
    return;
  }
  value = fmaxf(-kLargestFiniteHalf, fminf(value, kLargestFiniteHalf));
  if (type == WeightType::kF16) {
    reinterpret_cast<uint16_t*>(block)[index] = ptx::FloatToHalf(value);
    return;
  }
  const uint16_t scale = ptx::FloatToHalf(WarpLargest(fabsf(value)) / 127);
  const int code = __float2int_rn(value * (scale == 0 ? 0 : 1 / ptx::HalfToFloat(scale)));
  reinterpret_cast<int8_t*>(block)[index] = static_cast<int8_t>(-Least(127, -Least(127, code)));
  if (Lane() == 0) reinterpret_cast<uint16_t*>(block + kKvCodesBytes)[position] = scale;
}

template <WeightType kType>
__device__ __forceinline__ float LoadCached(const std::byte* block, int index, int position) {
  if constexpr (kType == WeightType::kF32) {
    return Read<float>(block + 4 * index);
  } else if constexpr (kType == WeightType::kF16) {
    return ptx::HalfToFloat(Read<uint16_t>(block + 2 * index));
  } else {
    return static_cast<float>(Read<int8_t>(block + index)) *
           ptx::HalfToFloat(Read<uint16_t>(block + kKvCodesBytes + 2 * position));
  }
}

CARET_KERNEL(StoreHeads, kWarpLanes, 1) {
  __shared__ float numbers[kMostHeadSize];
  const Heads& heads = arguments.heads;
  const int row = static_cast<int>(blockIdx.y);
  int head = static_cast<int>(blockIdx.x);
  const bool is_query = head < heads.count;
  const bool is_value = head >= heads.count + heads.kv_count;
  if (!is_query) head = (head - heads.count) % heads.kv_count;
  const Floats& source = is_query   ? arguments.queries
                         : is_value ? arguments.values
                                    : arguments.keys;
  const float* norm = is_query ? arguments.query_norm : is_value ? nullptr : arguments.key_norm;

  float squares = 0;
  for (int at = Lane(); at < heads.size; at += kWarpLanes) {
    numbers[at] = RowOf(source, row)[head * heads.size + at];
    squares = fmaf(numbers[at], numbers[at], squares);
  }
  if (norm != nullptr) {
    const float scale =
        1 / sqrtf(WarpSum(squares) / static_cast<float>(heads.size) + arguments.epsilon);
    for (int at = Lane(); at < heads.size; at += kWarpLanes)
      numbers[at] = numbers[at] * scale * norm[at];
  }
  __syncwarp();

  const Place place = arguments.places[row];
  const int position = place.position % kPagePositions;
  const int half = heads.size / 2;
  for (int at = Lane(); at < heads.padded_size; at += kWarpLanes) {
    float value = at < heads.size ? numbers[at] : 0;
    if (at < heads.size && !is_value) {
      const float* angles = RowOf(arguments.angles, row) + at % half;
      value =
          value * angles[0] + (at < half ? -numbers[at + half] : numbers[at - half]) * angles[half];
    }
    if (is_query) {
      const size_t index = static_cast<size_t>(row) * heads.count + head;
      arguments.turned[index * heads.padded_size + at] = value * arguments.query_scale;
      continue;
    }
    std::byte* block = HeadInPage(heads, place.pages[place.position / kPagePositions], head) +
                       ((is_value ? heads.padded_size : 0) + at) / 32 * heads.block_bytes;
    StoreCached(heads.kv_type, block, is_value ? position * 32 + Lane() : Lane() * 32 + position,
                position, value);
  }
}

__device__ __forceinline__ float* PartialOf(const Heads& heads, const Partials& partials, int row,
                                            int head, int split) {
  const size_t index = (static_cast<size_t>(row) * heads.count + head) * partials.splits + split;
  return partials.data + index * (heads.padded_size + 2);
}

// For the keys, a lane is a position. For the values, it is a dimension.
template <WeightType kType>
__device__ __forceinline__ void AttendSplit(const AttendArguments& arguments,
                                            Wide<float, kWarpHeads> (&weights)[kPagePositions]) {
  constexpr int kMostBlocks = kMostHeadSize / 32;
  const Heads& heads = arguments.heads;
  const int row = static_cast<int>(blockIdx.x) * kAttendRows + Warp();
  const int split = static_cast<int>(blockIdx.z);
  if (row >= arguments.rows) return;
  const Place place = arguments.places[row];
  if (split * kPagePositions > place.position) return;
  const int group = heads.count / heads.kv_count;
  const int warps = CountOf(group, kWarpHeads);
  const int kv_head = static_cast<int>(blockIdx.y) / warps;
  const int skipped = static_cast<int>(blockIdx.y) % warps * kWarpHeads;
  const int first_head = kv_head * group + skipped;
  const int own_heads = Least(kWarpHeads, group - skipped);
  const int blocks = heads.padded_size / 32;

  const float* queries[kWarpHeads];
  float largest[kWarpHeads];
  float totals[kWarpHeads] = {};
  float out[kMostBlocks][kWarpHeads] = {};
  CARET_UNROLLED for (int h = 0; h < kWarpHeads; ++h) {
    const size_t index =
        static_cast<size_t>(row) * heads.count + first_head + Least(h, own_heads - 1);
    queries[h] = arguments.turned + index * heads.padded_size;
    largest[h] = -INFINITY;
  }

  for (int page = split; page * kPagePositions <= place.position; page += kAttentionSplits) {
    const std::byte* keys = HeadInPage(heads, place.pages[page], kv_head);
    const int count = Least(kPagePositions, place.position + 1 - page * kPagePositions);
    float scores[kWarpHeads] = {};
    for (int block = 0; block < blocks; ++block) {
      CARET_UNROLLED_BY(2) for (int first = 0; first < 32; first += 4) {
        float four[4];
        CARET_UNROLLED for (int i = 0; i < 4; ++i) {
          four[i] = LoadCached<kType>(keys + block * heads.block_bytes, (first + i) * 32 + Lane(),
                                      Lane());
        }
        CARET_UNROLLED for (int h = 0; h < kWarpHeads; ++h) {
          const auto query = Read<Wide<float, 4>>(queries[h] + block * 32 + first);
          CARET_UNROLLED for (int i = 0; i < 4; ++i) scores[h] =
              fmaf(query.at[i], four[i], scores[h]);
        }
      }
    }

    __syncwarp();
    CARET_UNROLLED for (int h = 0; h < kWarpHeads; ++h) {
      const float score = Lane() < count ? scores[h] : -INFINITY;
      const float grown = fmaxf(largest[h], WarpLargest(score));
      const float shrink = expf(largest[h] - grown);
      const float weight = expf(score - grown);
      largest[h] = grown;
      totals[h] = fmaf(totals[h], shrink, weight);
      weights[Lane()].at[h] = weight;
      CARET_UNROLLED for (auto& sums : out) sums[h] *= shrink;
    }
    __syncwarp();

    CARET_UNROLLED for (int block = 0; block < kMostBlocks; ++block) {
      if (block >= blocks) break;
      const std::byte* values = keys + (blocks + block) * heads.block_bytes;
      CARET_UNROLLED_BY(8) for (int position = 0; position < count; ++position) {
        const float value = LoadCached<kType>(values, position * 32 + Lane(), position);
        const auto weight = weights[position];
        CARET_UNROLLED for (int h = 0; h < kWarpHeads; ++h) {
          out[block][h] = fmaf(weight.at[h], value, out[block][h]);
        }
      }
    }
  }

  CARET_UNROLLED for (int h = 0; h < kWarpHeads; ++h) {
    if (h >= own_heads) break;
    float* partial = PartialOf(heads, arguments.partials, row, first_head + h, split);
    CARET_UNROLLED for (int block = 0; block < kMostBlocks; ++block) {
      if (block < blocks) partial[block * 32 + Lane()] = out[block][h];
    }
    const float total = WarpSum(totals[h]);
    if (Lane() < 2) partial[heads.padded_size + Lane()] = Lane() == 0 ? largest[h] : total;
  }
}

CARET_KERNEL(Attend, kAttendRows* kWarpLanes, 3) {
  __shared__ Wide<float, kWarpHeads> all_weights[kAttendRows][kPagePositions];
  auto& weights = all_weights[Warp()];
  if (arguments.heads.kv_type == WeightType::kF16) {
    AttendSplit<WeightType::kF16>(arguments, weights);
  } else if (arguments.heads.kv_type == WeightType::kF32) {
    AttendSplit<WeightType::kF32>(arguments, weights);
  } else {
    AttendSplit<WeightType::kQ8_0>(arguments, weights);
  }
}

CARET_KERNEL(MergeSplits, kMostHeadSize, 1) {
  const Heads& heads = arguments.heads;
  const int dimension = static_cast<int>(threadIdx.x);
  const int head = static_cast<int>(blockIdx.x);
  const int row = static_cast<int>(blockIdx.y);
  if (dimension >= heads.size) return;
  const int splits = Least(kAttentionSplits, arguments.places[row].position / kPagePositions + 1);
  const auto partial = [&](int split) {
    return PartialOf(heads, arguments.partials, row, head, split);
  };
  float largest = -INFINITY;
  CARET_UNROLLED_BY(8) for (int split = 0; split < splits; ++split) {
    largest = fmaxf(largest, partial(split)[heads.padded_size]);
  }
  float sum = 0;
  float total = 0;
  CARET_UNROLLED_BY(8) for (int split = 0; split < splits; ++split) {
    const float shrink = expf(partial(split)[heads.padded_size] - largest);
    sum = fmaf(partial(split)[dimension], shrink, sum);
    total = fmaf(partial(split)[heads.padded_size + 1], shrink, total);
  }
  RowOf(arguments.out, row)[head * heads.size + dimension] = sum / total;
}

}  // namespace caret::cuda
