#include "engine/random_model.h"

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "base/os/machine.h"
#include "kernels/half.h"
#include "kernels/packed_layout.h"
#include "kernels/portable.h"

namespace caret {
namespace {

class ModelMaker {
 public:
  ModelMaker(const RandomShape& shape, uint64_t seed) : shape_(shape), state_(seed) {}

  // The matrices have no memory until Fill().
  void Plan(Weights& weights) {
    const int hidden = shape_.hidden_size;
    const int queries = shape_.heads * shape_.head_size;
    const int keys = shape_.kv_heads * shape_.head_size;
    const ExpertConfig& experts = shape_.experts;
    weights.layers.resize(shape_.layers);
    for (LayerWeights& layer : weights.layers) {
      layer.attention_norm = Vector(hidden, 1);
      layer.ffn_norm = Vector(hidden, 1);
      Add(layer.query, queries, hidden);
      Add(layer.key, keys, hidden);
      Add(layer.value, keys, hidden);
      Add(layer.attention_output, hidden, queries);
      if (experts.count == 0) {
        Add(layer.dense, shape_.ffn_size);
        continue;
      }
      planned_.push_back(&(layer.router = {WeightType::kF32, experts.count, hidden}));
      layer.experts.resize(experts.count + experts.routes() - experts.active);
      for (int i = 0; i < experts.count; ++i) Add(layer.experts[i], experts.ffn_size);
      if (experts.shared_ffn_size == 0) continue;
      planned_.push_back(&(layer.shared_router = {WeightType::kF32, 1, hidden}));
      Add(layer.experts.back(), experts.shared_ffn_size);
    }
    weights.output_norm = Vector(hidden, 1);
    Add(weights.output, shape_.vocab_size, hidden);
    Add(weights.embedding, shape_.vocab_size, hidden);
  }

  void Fill(Weights& weights) {
    constexpr size_t kHugePage = size_t{2} << 20;
    for (const PackedMatrix* matrix : planned_) weights.packed_bytes += PackedBytes(*matrix);
    const size_t bytes = (weights.packed_bytes / kHugePage + 1) * kHugePage;
    auto* next = static_cast<std::byte*>(std::aligned_alloc(kHugePage, bytes));
    weights.storage = {next, std::free};
    AdviseHot({next, bytes});
    for (PackedMatrix* matrix : planned_) {
      matrix->data = next;
      FillMatrix(*matrix, next);
      next += PackedBytes(*matrix);
    }
  }

 private:
  uint64_t Next() {  // SplitMix64.
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }
  // With a mean of 0 and a spread of 1.
  float Uniform() { return static_cast<float>(static_cast<int32_t>(Next())) * 0x1p-31F * 1.732F; }

  std::vector<float> Vector(int size, float mean) {
    std::vector<float> values(size);
    for (float& value : values) value = mean + 0.2F * Uniform();
    return values;
  }

  void Add(PackedMatrix& matrix, int rows, int columns) {
    const WeightType type = shape_.types[turn_++ % shape_.types.size()];
    const bool fits = columns % FormatOf(type).block_weights == 0;
    planned_.push_back(&(matrix = {fits ? type : WeightType::kQ8_0, rows, columns}));
  }

  void Add(FeedForward& block, int inner) {
    Add(block.gate, inner, shape_.hidden_size);
    Add(block.up, inner, shape_.hidden_size);
    Add(block.down, shape_.hidden_size, inner);
  }

  static void Put16(std::byte* to, uint16_t bits) { std::memcpy(to, &bits, sizeof bits); }

  // The offsets centre the weights on zero.
  void SetScales(PackedLayout layout, std::span<std::byte> bytes, float scale) {
    const float middle = static_cast<float>((1 << layout.bits) - 1) / 2;
    for (size_t at = 0; at < bytes.size(); at += layout.block_bytes()) {
      for (size_t row = 0; row < kStripRows; ++row) {
        const float d = scale * (1 + 0.25F * Uniform());
        Put16(&bytes[at + 2 * row], layout.integer() ? FloatToHalf(d) : BitsOf(d) >> 16 & 0xFF80);
        if (!layout.affine()) continue;
        Put16(&bytes[at + kHalvesBytes + 2 * row],
              FloatToHalf(d * (layout.nested() ? middle : -middle)));
      }
    }
  }

  void FillMatrix(const PackedMatrix& matrix, std::byte* memory) {
    const std::span bytes(memory, PackedBytes(matrix));
    const PackedLayout layout = LayoutOf(matrix.type);
    const float spread = 1 / std::sqrt(static_cast<float>(matrix.columns));
    if (layout.scaling == Scaling::kFloat) {
      for (size_t at = 0; at < bytes.size(); at += layout.bits / 8) {
        const float value = spread * Uniform();
        if (layout.bits == 32) {
          std::memcpy(&bytes[at], &value, sizeof value);
        } else {
          Put16(&bytes[at],
                matrix.type == WeightType::kF16 ? FloatToHalf(value) : BitsOf(value) >> 16);
        }
      }
      return;
    }
    // E4M3's code for NaN has all its low bits set.
    const uint64_t mask = layout.integer() ? ~uint64_t{0} : 0xF7F7F7F7F7F7F7F7;
    for (size_t at = 0; at < bytes.size(); at += sizeof mask) {
      const uint64_t bits = Next() & mask;
      std::memcpy(&bytes[at], &bits, sizeof bits);
    }
    SetScales(layout, bytes.first(StripBytes(matrix.type, matrix.columns)), 1);
    std::vector<float> row(matrix.columns);
    double squares = 0;
    for (int index = 0; index < 8; ++index) {
      UnpackRow(matrix, index, row.data());
      squares += std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / 8 / matrix.columns;
    }
    SetScales(layout, bytes, spread / static_cast<float>(std::sqrt(squares)));
  }

  const RandomShape& shape_;
  uint64_t state_;
  size_t turn_ = 0;
  std::vector<PackedMatrix*> planned_;
};

}  // namespace

Weights RandomModel(const RandomShape& shape, uint64_t seed) {
  Weights weights = {{.architecture = "random",
                      .hidden_size = shape.hidden_size,
                      .ffn_size = shape.ffn_size,
                      .heads = shape.heads,
                      .kv_heads = shape.kv_heads,
                      .head_size = shape.head_size,
                      .vocab_size = shape.vocab_size,
                      .context_length = 1 << 16,
                      .rms_epsilon = 1e-6F,
                      .embedding_scale = std::sqrt(static_cast<float>(shape.hidden_size)),
                      .attention_scale = 1 / std::sqrt(static_cast<float>(shape.head_size)),
                      .experts = shape.experts}};
  for (int pair = 0; pair < shape.head_size / 2; ++pair) {
    weights.config.rope_frequencies.push_back(
        std::pow(1e4F, -2.F * static_cast<float>(pair) / static_cast<float>(shape.head_size)));
  }
  ModelMaker maker(shape, seed);
  maker.Plan(weights);
  maker.Fill(weights);
  return weights;
}

RandomShape Qwen3MoeShape(int layers, WeightType type) {
  return {layers, 2048, 32, 4, 128, 768, 151936, {128, 8, 768}, {type}};
}

}  // namespace caret
