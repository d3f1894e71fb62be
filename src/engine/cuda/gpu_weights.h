// A model's weights in a GPU's memory, in one allocation and in the layout that they have here.
#pragma once

#include <vector>

#include "engine/weights/weights.h"
#include "kernels/cuda/arguments.h"
#include "kernels/cuda/gpu.h"

namespace caret {

// A vector that the model lacks is null.
struct GpuLayer {
  const float* attention_norm;
  cuda::Matrix query, key, value, attention_output;
  const float *query_bias, *key_bias, *value_bias, *attention_output_bias;
  const float *query_norm, *key_norm;

  bool is_on_host;  // The rest is not here: its experts stay with the CPU.
  bool is_routed;   // If not, `experts` is the one dense block.
  const float* ffn_norm;
  cuda::Matrix router, shared_router;
  const cuda::Expert* experts;
};

class GpuWeights {
 public:
  // The experts of layers from `first_host_layer` on are left out.
  GpuWeights(const cuda::Gpu& gpu, const Weights& weights, int first_host_layer);
  // What that would take.
  static uint64_t Bytes(const Weights& weights, int first_host_layer);

  cuda::Matrix embedding{}, output{};
  const float* output_norm = nullptr;
  const float* rope_frequencies = nullptr;
  std::vector<GpuLayer> layers;

 private:
  class Arena;
  GpuWeights() = default;
  void Place(const Weights& weights, int first_host_layer, Arena& arena);

  cuda::Gpu::Memory memory_;
};

}  // namespace caret
