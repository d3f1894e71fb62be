// A layer's attention on a GPU, from its norm to its output projection.
#pragma once

#include "engine/cuda/gpu_linear.h"
#include "engine/cuda/gpu_weights.h"

namespace caret {

// The rows of a pass, on the GPU.
struct GpuBatch {
  const cuda::Place* places;
  int rows;
  int splits;  // Of attention: enough for the longest row.
  cuda::Floats angles;
};

class GpuAttention {
 public:
  GpuAttention(cuda::Gpu& gpu, const Weights& weights, WeightType kv_type, int max_rows);

  // Queues the work that adds the layer's result to `residual`.
  void Run(const GpuLayer& layer, int layer_index, const GpuBatch& batch,
           const cuda::Floats& residual);

 private:
  void Attend(const cuda::Heads& heads, const GpuBatch& batch);

  cuda::Gpu& gpu_;
  const ModelConfig& config_;
  cuda::Heads heads_;
  size_t layer_bytes_;  // Of a page.
  int most_splits_;     // That `partials_` has room for, over all its rows.
  GpuBuffers buffers_;
  cuda::Inputs inputs_;
  cuda::Floats queries_, keys_, values_;
  float* turned_;
  float* partials_;
};

}  // namespace caret
