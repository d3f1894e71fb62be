// The forward pass on a GPU. Its pages are those of a GpuPages.
//
// A small pass is recorded as a CUDA graph the second time that its shape comes, and replayed from
// then on: only its tokens, positions and pages are sent. Experts that stay on the CPU cut it into
// several graphs, with the residual going down and up again between them.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "engine/cuda/gpu_attention.h"
#include "engine/cuda/gpu_feed_forward.h"
#include "engine/experts.h"
#include "engine/forward_pass.h"
#include "engine/kv_cache.h"

namespace caret {

// All of its memory is taken at once, so that no request can run out of it.
class GpuPages : public PageStore {
 public:
  GpuPages(const cuda::Gpu& gpu, size_t page_bytes, int count)
      : gpu_(gpu), page_bytes_(page_bytes), memory_(gpu.Allocate(page_bytes * count)) {}

  std::byte* NewPage() override { return memory_.get() + page_bytes_ * given_++; }
  void CopyPage(const std::byte* from, std::byte* to) override {
    if (from != to) gpu_.Copy(to, from, page_bytes_);
  }

 private:
  const cuda::Gpu& gpu_;
  size_t page_bytes_;
  cuda::Gpu::Memory memory_;
  size_t given_ = 0;
};

class GpuPass : public ForwardPass {
 public:
  // Takes the memory to work in. `kernels` and `pool` are for experts on the CPU.
  // Throws kUnsupported for heads larger than kMostHeadSize.
  GpuPass(cuda::Gpu& gpu, const Weights& weights, WeightType kv_type, const Kernels& kernels,
          ThreadPool& pool, int max_tokens);

  // Once, before any pass. See GpuWeights.
  void Upload(int first_host_layer) { resident_.emplace(gpu_, weights_, first_host_layer); }

  bool Forward(std::span<const Chunk> chunks, const std::function<bool()>& abandon) override;
  std::span<float> Logits(int index) const override {
    return {logits_[index], static_cast<size_t>(weights_.config.vocab_size)};
  }

 private:
  GpuBatch Send(std::span<const Chunk> chunks, std::vector<int>& wanted_rows);
  void QueueLayers(const GpuBatch& batch, int first, int end);
  void RunLayers(const GpuBatch& batch, int first, int end);
  void RunExpertsOnHost(int layer, int rows);
  void FetchLogits(int count);

  cuda::Gpu& gpu_;
  const Weights& weights_;
  GpuAttention attention_;
  GpuFeedForward feed_forward_;
  GpuBuffers buffers_;
  cuda::Place* places_;
  int* wanted_rows_;
  cuda::Floats residual_, angles_, some_logits_;
  cuda::Inputs normed_;
  cuda::Gpu::Memory page_tables_;
  size_t page_table_room_ = 0;
  std::optional<GpuWeights> resident_;
  // By rows, splits and first layer. Null for a shape that has come once.
  std::map<std::tuple<int, int, int>, cuda::Gpu::Graph> graphs_;

  Experts host_experts_;
  FloatRows host_residual_, logits_;
};

}  // namespace caret
