#include "engine/attention.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/half.h"

namespace caret {
namespace {

size_t HeadBytes(const ModelConfig& config, WeightType kv_type) {
  return 2 * KvBlockBytes(kv_type) * (PadToStrip(config.head_size) / 32);
}

template <class Number>
void Scatter(const Number* key, const Number* value, int head_size, int position, std::byte* head) {
  auto* keys = reinterpret_cast<Number*>(head);
  for (int i = 0; i < head_size; ++i) keys[i * kPagePositions + position] = key[i];
  for (int i = 0; i < head_size; i += 32) {
    std::copy_n(value + i, 32, keys + (head_size + i + position) * 32);
  }
}

// `numbers` are a key and then a value.
void ScatterQuantized(float* numbers, int head_size, int position, std::byte* head) {
  for (int first = 0; first < 2 * head_size; first += 32, head += KvBlockBytes(WeightType::kQ8_0)) {
    const std::span<float, 32> values(numbers + first, 32);
    for (float& value : values) value = std::clamp(value, -kLargestHalf, kLargestHalf);
    std::array<std::byte, 34> block;
    QuantizeQ8_0(values, block.data());
    std::copy_n(block.data(), 2, head + kKvCodesBytes + 2 * position);
    if (first < head_size) {
      for (int i = 0; i < 32; ++i) head[i * kPagePositions + position] = block[2 + i];
    } else {
      std::copy_n(block.data() + 2, 32, head + position * 32);
    }
  }
}

}  // namespace

size_t KvPageBytes(const Weights& weights, WeightType kv_type) {
  return weights.layers.size() * weights.config.kv_heads * HeadBytes(weights.config, kv_type);
}

Attention::Attention(const ModelConfig& config, WeightType kv_type, const Kernels& kernels,
                     ThreadPool& pool, int max_rows)
    : config_(config),
      kv_type_(kv_type),
      kernels_(kernels),
      pool_(pool),
      max_rows_(max_rows),
      group_(config.heads / config.kv_heads),
      queries_(max_rows, config.heads * config.head_size),
      keys_(max_rows, config.kv_heads * config.head_size),
      values_(max_rows, config.kv_heads * config.head_size),
      angles_(max_rows, config.head_size),
      turned_(max_rows * config.heads, config.head_size),
      results_(max_rows * config.heads, config.head_size),
      scratch_(3 * pool.size(), config.head_size) {}

int Attention::Slot(int head, int row) const {
  return (head / group_ * max_rows_ + row) * group_ + head % group_;
}

size_t Attention::HeadOffset(int layer_index, int kv_head) const {
  return (layer_index * config_.kv_heads + kv_head) * HeadBytes(config_, kv_type_);
}

void Attention::SetPositions(std::span<const TokenPlace> places) {
  lengths_.clear();
  for (const TokenPlace& place : places)
    lengths_.insert(lengths_.end(), group_, place.position + 1);
  const int half = config_.head_size / 2;
  ForRows(pool_, static_cast<int>(places.size()), [&](int row, int /*thread*/) {
    for (int i = 0; i < half; ++i) {
      // Rounded to a float, as it was when the model was trained.
      const float angle = static_cast<float>(places[row].position) * config_.rope_frequencies[i];
      angles_[row][i] = std::cos(angle);
      angles_[row][half + i] = std::sin(angle);
    }
  });
}

void Attention::Turn(float* head, std::span<const float> norm, int row, float scale,
                     float* __restrict out) const {
  const int size = config_.head_size;
  if (!norm.empty()) kernels_.rms_norm(head, norm.data(), size, config_.rms_epsilon, head);
  const int half = size / 2;
  const float* cosines = angles_[row];
  const float* sines = cosines + half;
  for (int i = 0; i < half; ++i) {
    out[i] = (head[i] * cosines[i] - head[half + i] * sines[i]) * scale;
  }
  for (int i = 0; i < half; ++i) {
    out[half + i] = (head[half + i] * cosines[i] + head[i] * sines[i]) * scale;
  }
  std::fill(out + size, out + PadToStrip(size), 0);
}

void Attention::StoreRow(const LayerWeights& layer, int layer_index, TokenPlace place, int row,
                         int thread) {
  const int size = config_.head_size;
  const int padded = PadToStrip(size);
  AddBias(queries_[row], layer.query_bias);
  AddBias(keys_[row], layer.key_bias);
  AddBias(values_[row], layer.value_bias);
  const float scale = config_.attention_scale;
  for (int head = 0; head < config_.heads; ++head) {
    Turn(queries_[row] + head * size, layer.query_norm, row, scale, turned_[Slot(head, row)]);
  }

  float* key = scratch_[3 * thread];
  float* value = scratch_[3 * thread + 1];
  auto* halves = reinterpret_cast<uint16_t*>(scratch_[3 * thread + 2]);
  const int position = place.position % kPagePositions;
  for (int head = 0; head < config_.kv_heads; ++head) {
    Turn(keys_[row] + head * size, layer.key_norm, row, 1, key);
    std::fill(std::copy_n(values_[row] + head * size, size, value), value + padded, 0);
    std::byte* cached =
        place.pages[place.position / kPagePositions] + HeadOffset(layer_index, head);
    if (kv_type_ == WeightType::kF32) {
      Scatter(key, value, padded, position, cached);
    } else if (kv_type_ == WeightType::kQ8_0) {
      ScatterQuantized(key, padded, position, cached);
    } else {
      kernels_.to_halves(key, 2 * padded, halves);
      Scatter(halves, halves + padded, padded, position, cached);
    }
  }
}

void Attention::Store(const LayerWeights& layer, int layer_index,
                      std::span<const TokenPlace> places) {
  ForRows(pool_, static_cast<int>(places.size()),
          [&](int row, int thread) { StoreRow(layer, layer_index, places[row], row, thread); });
}

void Attention::Attend(int layer_index, std::span<const TokenPlace> places,
                       std::span<const int> rows) {
  // Large tiles read keys and values less often, but every thread should get one.
  const int slots = static_cast<int>(rows.size()) * config_.heads;
  const int tile = std::min(kMaxAttentionRows, (slots + pool_.size() - 1) / pool_.size());
  tasks_.clear();
  for (size_t first = 0, end = 0; first < rows.size(); first = end) {
    std::byte* const* pages = places[rows[first]].pages;
    while (end < rows.size() && places[rows[end]].pages == pages) ++end;
    const int end_slot = (rows[end - 1] + 1) * group_;
    for (int kv_head = 0; kv_head < config_.kv_heads; ++kv_head) {
      for (int slot = rows[first] * group_; slot < end_slot; slot += tile) {
        tasks_.push_back({pages, kv_head, slot, std::min(tile, end_slot - slot)});
      }
    }
  }
  pool_.Run(static_cast<int>(tasks_.size()), [&](int index, int /*thread*/) {
    const Task& task = tasks_[index];
    const int slot = Slot(task.kv_head * group_, 0) + task.first;
    kernels_.attend({
        .queries = turned_[slot],
        .lengths = &lengths_[task.first],
        .rows = task.count,
        .head_size = PadToStrip(config_.head_size),
        .kv_type = kv_type_,
        .pages = task.pages,
        .head_offset = HeadOffset(layer_index, task.kv_head),
        .out = results_[slot],
    });
  });
}

void Attention::GatherHeads(int row, float* out) const {
  for (int head = 0; head < config_.heads; ++head) {
    out = std::copy_n(results_[Slot(head, row)], config_.head_size, out);
  }
}

}  // namespace caret
