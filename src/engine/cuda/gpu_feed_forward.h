// A layer's feed-forward part on a GPU. A dense one is a mixture of one expert.
#pragma once

#include "engine/cuda/gpu_linear.h"
#include "engine/cuda/gpu_weights.h"

namespace caret {

// Both give the same bits.
enum class ExpertPath : uint8_t {
  kWarpDecode,  // Two kernels, organised around the outputs.
  kGrouped,     // Each expert's tokens together, on tensor cores.
};

class GpuFeedForward {
 public:
  GpuFeedForward(cuda::Gpu& gpu, const Weights& weights, int max_rows);

  ExpertPath BestPath(const GpuLayer& layer, int rows) const;

  // Queues the work that adds the layer's result to `residual`.
  void Run(const GpuLayer& layer, const cuda::Floats& residual, int rows, ExpertPath path);

  // Only the first part of that: the norm and the router.
  void RouteRows(const GpuLayer& layer, const cuda::Floats& residual, int rows, ExpertPath path);

 private:
  // Of a layer.
  struct Shape {
    int experts;
    int routes;
    int inner_columns;  // Of the widest expert.
  };

  Shape ShapeOf(bool is_routed) const;
  void RunGrouped(const GpuLayer& layer, const cuda::Floats& residual, int rows);

  cuda::Gpu& gpu_;
  const ModelConfig& config_;
  GpuBuffers buffers_;
  cuda::Inputs inputs_, inner_{};
  cuda::Floats scores_{}, shared_scores_{}, gated_{}, slots_{};
  Route* routes_ = nullptr;
  cuda::Groups groups_{};
};

}  // namespace caret
