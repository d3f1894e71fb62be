#include "engine/memory_plan.h"

#include <algorithm>

#include "base/error.h"
#include "base/units.h"
#include "engine/attention.h"
#include "engine/cuda/gpu_weights.h"

namespace caret {
namespace {

constexpr uint64_t kLeastDefaultBudgetBytes = uint64_t{256} << 20;
constexpr uint64_t kLeastPages = 2;
constexpr int kAgentContextTokens = 32768;  // What a long task needs, even where memory is short.
// For the driver's graphs and the kernels' stacks, and for a desktop.
constexpr uint64_t kMostGpuMarginBytes = uint64_t{400} << 20;

class CacheSizes {
 public:
  CacheSizes(const Weights& weights, const EngineOptions& options)
      : page_bytes_(KvPageBytes(weights, CacheFormat(options.kv_type))),
        context_(options.context_length > 0
                     ? std::min(options.context_length, weights.config.context_length)
                     : weights.config.context_length) {}

  uint64_t Bytes(uint64_t tokens) const {
    return (tokens + kPagePositions - 1) / kPagePositions * page_bytes_;
  }
  uint64_t least() const { return kLeastPages * page_bytes_; }
  uint64_t needed() const { return Bytes(std::min<uint64_t>(context_, kAgentContextTokens)); }
  uint64_t wanted() const { return std::max(2 * Bytes(context_), kLeastDefaultBudgetBytes); }

  MemoryPlan Within(uint64_t budget) const {
    const uint64_t pages = std::min<uint64_t>(budget / page_bytes_, 1 << 24);
    if (pages < kLeastPages) {
      throw Error(Code::kOutOfMemory,
                  "the KV cache may take {}, but this model needs {} for even {} tokens; "
                  "raise the budget, or choose a smaller model",
                  FormatBytes(budget), FormatBytes(least()), kLeastPages * kPagePositions);
    }
    return {page_bytes_, static_cast<int>(pages),
            static_cast<int>(std::min(context_, pages * kPagePositions))};
  }

 private:
  uint64_t page_bytes_;
  uint64_t context_;
};

uint64_t LeftOf(uint64_t bytes, uint64_t taken) { return bytes - std::min(bytes, taken); }

}  // namespace

WeightType CacheFormat(KvType type) {
  return type == KvType::kF16   ? WeightType::kF16
         : type == KvType::kF32 ? WeightType::kF32
                                : WeightType::kQ8_0;
}

// A quarter of what the weights leave, since an editor must fit too; or up to half, for one task.
MemoryPlan PlanHostMemory(const Weights& weights, const EngineOptions& options,
                          uint64_t total_bytes) {
  const CacheSizes cache(weights, options);
  if (options.kv_budget_bytes > 0) return cache.Within(options.kv_budget_bytes);
  const uint64_t spare = LeftOf(total_bytes, weights.packed_bytes);
  return cache.Within(std::min(cache.wanted(), std::clamp(cache.needed(), spare / 4, spare / 2)));
}

// The cache gets half of what all the weights leave, since another model may follow. One task's
// context, or the one that was asked for, comes before experts.
MemoryPlan PlanGpuMemory(const Weights& weights, const EngineOptions& options,
                         uint64_t free_bytes) {
  const CacheSizes cache(weights, options);
  const int layers = static_cast<int>(weights.layers.size());
  const uint64_t usable = free_bytes - std::min(free_bytes / 8, kMostGpuMarginBytes);
  const uint64_t fixed = GpuWeights::Bytes(weights, 0);
  if (const uint64_t least = std::max(options.kv_budget_bytes, cache.least());
      usable < fixed + least) {
    throw Error(
        Code::kOutOfMemory,
        "the GPU has {} to spare, and this model needs {} of it{}, and {} for its KV cache. "
        "Choose a smaller model or quantization, free some GPU memory, or leave out "
        "--device cuda",
        FormatBytes(usable), FormatBytes(fixed),
        weights.config.experts.count > 0 ? " even with all its experts on the CPU" : "",
        FormatBytes(least));
  }
  const uint64_t room = usable - fixed;
  const uint64_t spare = LeftOf(usable, GpuWeights::Bytes(weights, layers));
  const uint64_t first_claim = options.context_length > 0
                                   ? std::min(cache.Bytes(options.context_length), room)
                                   : std::min(cache.needed(), std::max(room / 4, spare));
  MemoryPlan plan = cache.Within(
      options.kv_budget_bytes > 0
          ? options.kv_budget_bytes
          : std::min(cache.wanted(), std::max({first_claim, spare / 2, cache.least()})));
  plan.first_host_layer = layers;
  while (GpuWeights::Bytes(weights, plan.first_host_layer) + plan.pages * plan.page_bytes >
         usable) {
    --plan.first_host_layer;
  }
  return plan;
}

}  // namespace caret
