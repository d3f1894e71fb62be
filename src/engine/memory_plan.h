// How a device's memory is shared between the KV cache and, on a GPU, the experts.
#pragma once

#include <cstdint>

#include "engine/engine.h"

namespace caret {

WeightType CacheFormat(KvType type);

struct MemoryPlan {
  size_t page_bytes = 0;
  int pages = 0;
  int context_length = 0;
  int first_host_layer = 0;  // On a GPU, the experts of layers from here on stay with the CPU.
};

// Both throw kOutOfMemory if the cache would hold next to no context.
MemoryPlan PlanHostMemory(const Weights& weights, const EngineOptions& options,
                          uint64_t total_bytes);
// `free_bytes` is what the working memory has left.
MemoryPlan PlanGpuMemory(const Weights& weights, const EngineOptions& options, uint64_t free_bytes);

}  // namespace caret
