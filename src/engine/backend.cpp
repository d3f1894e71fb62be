#include "engine/backend.h"

#include <algorithm>

#include "base/error.h"
#include "base/os/machine.h"
#include "base/units.h"
#include "engine/cuda/gpu_pass.h"
#include "engine/cuda/self_check.h"
#include "engine/transformer.h"

namespace caret {
namespace {

constexpr int kDenseBatchTokens = 64;
constexpr int kLargeBatchTokens = 512;

// Each expert should get about as many tokens as a dense model's pass has, to repay its reading.
int BatchTokens(const Weights& weights, const EngineOptions& options) {
  if (options.batch_tokens > 0) return options.batch_tokens;
  if (options.device == Device::kCuda) return kLargeBatchTokens;
  const ExpertConfig& experts = weights.config.experts;
  if (experts.count == 0) return kDenseBatchTokens;
  return std::min(kDenseBatchTokens * experts.count / experts.active, kLargeBatchTokens);
}

void RequireAgreement(const cuda::Gpu& gpu, double disagreement) {
  if (disagreement <= kGpuTolerance) return;
  throw Error(Code::kUnsupported,
              "{} failed its check against the CPU: their logits differ by {:.1f}%, and the "
              "tolerance is {:.0f}%. Leave out --device cuda, and please report this",
              gpu.name(), 100 * disagreement, 100 * kGpuTolerance);
}

std::string PlacementOf(const DeviceBackend& backend, const Weights& weights) {
  const auto on_host = std::span(weights.layers).subspan(backend.plan.first_host_layer);
  const auto count = std::ranges::count_if(
      on_host, [](const LayerWeights& layer) { return !layer.experts.empty(); });
  return fmt::format("Running on {}, with a context of {} tokens.{}", backend.gpu->name(),
                     backend.plan.context_length,
                     count == 0 ? ""
                                : fmt::format(" The experts of {} of {} layers do not fit there, "
                                              "and stay on the CPU.",
                                              count, weights.layers.size()));
}

void OpenGpu(const Weights& weights, const EngineOptions& options, const Kernels& kernels,
             ThreadPool& pool, DeviceBackend& backend) {
  const WeightType kv_type = CacheFormat(options.kv_type);
  cuda::Gpu& gpu = *(backend.gpu = std::make_unique<cuda::Gpu>());
  const size_t free_at_first = gpu.FreeBytes();
  std::unique_ptr<GpuPass> pass;
  try {
    pass = std::make_unique<GpuPass>(gpu, weights, kv_type, kernels, pool, backend.batch_tokens);
  } catch (const Error& error) {
    if (error.code() != Code::kOutOfMemory) throw;
    throw Error(Code::kOutOfMemory,
                "the GPU has {} to spare, too little even to work in. Free some GPU memory, or "
                "leave out --device cuda",
                FormatBytes(free_at_first));
  }
  const MemoryPlan& plan = backend.plan = PlanGpuMemory(weights, options, gpu.FreeBytes());
  RequireAgreement(gpu,
                   GpuDisagreement(gpu, weights, plan.first_host_layer, kv_type, kernels, pool));
  pass->Upload(plan.first_host_layer);
  backend.pass = std::move(pass);
  backend.pages = std::make_unique<GpuPages>(gpu, plan.page_bytes, plan.pages);
  backend.placement = PlacementOf(backend, weights);
}

}  // namespace

DeviceBackend OpenBackend(const Weights& weights, const EngineOptions& options,
                          const Kernels& kernels, ThreadPool& pool) {
  DeviceBackend backend = {.batch_tokens = BatchTokens(weights, options)};
  if (options.device == Device::kCuda) {
    OpenGpu(weights, options, kernels, pool, backend);
    return backend;
  }
  backend.plan = PlanHostMemory(weights, options, MemoryLimitBytes());
  backend.pass = std::make_unique<Transformer>(weights, CacheFormat(options.kv_type), kernels, pool,
                                               backend.batch_tokens);
  backend.pages = std::make_unique<HostPages>(backend.plan.page_bytes);
  return backend;
}

}  // namespace caret
