// A model set up on its device: the forward pass, and the pages that it reads and writes.
#pragma once

#include <memory>
#include <string>

#include "base/thread_pool.h"
#include "engine/forward_pass.h"
#include "engine/kv_cache.h"
#include "engine/memory_plan.h"
#include "kernels/cuda/gpu.h"
#include "kernels/kernels.h"

namespace caret {

struct DeviceBackend {
  std::unique_ptr<cuda::Gpu> gpu;  // Null on the CPU. It must outlive the next two.
  std::unique_ptr<ForwardPass> pass;
  std::unique_ptr<PageStore> pages;
  MemoryPlan plan;
  int batch_tokens = 0;
  std::string placement;  // For people: what is where. Empty on the CPU.
};

// Throws as Engine's constructor does.
DeviceBackend OpenBackend(const Weights& weights, const EngineOptions& options,
                          const Kernels& kernels, ThreadPool& pool);

}  // namespace caret
