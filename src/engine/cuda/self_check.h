// Compares a GPU with the CPU before anyone relies on it.
//
// Both run a few of the model's own layers, one for each mix of number formats that it has: a
// prompt through the tensor cores, and then single tokens through warp decode and a graph.
#pragma once

#include "base/thread_pool.h"
#include "engine/weights/weights.h"
#include "kernels/cuda/gpu.h"
#include "kernels/kernels.h"

namespace caret {

// The two round differently, and each 8-bit activation that lands on the other side grows that. A
// near tie in a router can change one token's logits altogether, so the median token counts.
inline constexpr double kGpuTolerance = 0.05;

// The difference of their logits, as a share of the logits' root mean square: the worst median of
// the prompt's two tiles and the single tokens. Infinite if the GPU gives a NaN; kBadModel if the
// CPU does. Experts from `first_host_layer` on stay on the CPU, as they will later.
double GpuDisagreement(cuda::Gpu& gpu, const Weights& weights, int first_host_layer,
                       WeightType kv_type, const Kernels& kernels, ThreadPool& pool);

}  // namespace caret
