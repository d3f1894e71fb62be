#include "engine/weights/weights.h"

namespace caret {

uint64_t PackedBytes(const PackedMatrix& matrix) {
  return PadToStrip(matrix.rows) / kStripRows * StripBytes(matrix.type, matrix.columns);
}

uint64_t PackedBytes(const FeedForward& block) {
  return PackedBytes(block.gate) + PackedBytes(block.up) + PackedBytes(block.down);
}

uint64_t BytesReadByOneToken(const Weights& weights) {
  const ExpertConfig& experts = weights.config.experts;
  uint64_t bytes = PackedBytes(weights.output);
  for (const LayerWeights& layer : weights.layers) {
    for (const PackedMatrix& matrix : {layer.query, layer.key, layer.value, layer.attention_output,
                                       layer.router, layer.shared_router}) {
      bytes += PackedBytes(matrix);
    }
    bytes += PackedBytes(layer.dense);
    if (layer.experts.empty()) continue;
    bytes += experts.active * PackedBytes(layer.experts.front());
    if (experts.shared_ffn_size > 0) bytes += PackedBytes(layer.experts.back());
  }
  return bytes;
}

}  // namespace caret
