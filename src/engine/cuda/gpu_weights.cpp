#include "engine/cuda/gpu_weights.h"

#include "base/interrupt.h"

namespace caret {

// Without a GPU, it only counts.
class GpuWeights::Arena {
 public:
  Arena(const cuda::Gpu* gpu, std::byte* memory) : gpu_(gpu), memory_(memory) {}

  size_t used_bytes() const { return used_bytes_; }

  const float* Put(std::vector<float> values) {
    values.resize(PadToStrip(static_cast<int>(values.size())));
    return PutAll(values.data(), values.size());
  }

  cuda::Matrix Put(const PackedMatrix& matrix) {
    return {PutAll(matrix.data, PackedBytes(matrix)), StripBytes(matrix.type, matrix.columns),
            PadToStrip(matrix.rows) / kStripRows, PadToStrip(matrix.columns), matrix.type};
  }

  const cuda::Expert* Put(std::span<const FeedForward> blocks) {
    std::vector<cuda::Expert> experts;
    for (const FeedForward& block : blocks) {
      experts.push_back({Put(block.gate), Put(block.up), Put(block.down)});
    }
    return PutAll(experts.data(), experts.size());
  }

 private:
  template <class Value>
  const Value* PutAll(const Value* values, size_t count) {
    constexpr size_t kAlignment = 128;
    const size_t offset = used_bytes_;
    used_bytes_ += (count * sizeof(Value) + kAlignment - 1) / kAlignment * kAlignment;
    if (gpu_ == nullptr || count == 0) return nullptr;
    gpu_->Upload(memory_ + offset, values, count * sizeof(Value));
    return reinterpret_cast<const Value*>(memory_ + offset);
  }

  const cuda::Gpu* gpu_;
  std::byte* memory_;
  size_t used_bytes_ = 0;
};

GpuWeights::GpuWeights(const cuda::Gpu& gpu, const Weights& weights, int first_host_layer)
    : memory_(gpu.Allocate(Bytes(weights, first_host_layer))) {
  Arena arena(&gpu, memory_.get());
  Place(weights, first_host_layer, arena);
}

uint64_t GpuWeights::Bytes(const Weights& weights, int first_host_layer) {
  Arena arena(nullptr, nullptr);
  GpuWeights().Place(weights, first_host_layer, arena);
  return arena.used_bytes();
}

void GpuWeights::Place(const Weights& weights, int first_host_layer, Arena& arena) {
  embedding = arena.Put(weights.embedding);
  output = weights.output.data == weights.embedding.data ? embedding : arena.Put(weights.output);
  output_norm = arena.Put(weights.output_norm);
  rope_frequencies = arena.Put(weights.config.rope_frequencies);
  for (const LayerWeights& layer : weights.layers) {
    ThrowIfInterrupted();
    const bool is_routed = !layer.experts.empty();
    const bool is_on_host = is_routed && std::ssize(layers) >= first_host_layer;
    GpuLayer& placed = layers.emplace_back(
        GpuLayer{arena.Put(layer.attention_norm), arena.Put(layer.query), arena.Put(layer.key),
                 arena.Put(layer.value), arena.Put(layer.attention_output),
                 arena.Put(layer.query_bias), arena.Put(layer.key_bias),
                 arena.Put(layer.value_bias), arena.Put(layer.attention_output_bias),
                 arena.Put(layer.query_norm), arena.Put(layer.key_norm), is_on_host, is_routed});
    if (is_on_host) continue;
    placed.ffn_norm = arena.Put(layer.ffn_norm);
    placed.router = arena.Put(layer.router);
    placed.shared_router = arena.Put(layer.shared_router);
    placed.experts = arena.Put(is_routed ? std::span(layer.experts) : std::span(&layer.dense, 1));
  }
}

}  // namespace caret
