#include "engine/cuda/gpu_pass.h"

#include <algorithm>
#include <bit>

#include "base/error.h"

namespace caret {
namespace {

constexpr int kMostRecordedRows = 8;  // Beyond that, starting kernels is a small part of the time.
constexpr int kLogitRows = 64;
constexpr int kLayersBetweenAsking = 2;

const Weights& RunnableOnGpu(const Weights* weights) {
  if (weights->config.head_size <= cuda::kMostHeadSize) return *weights;
  throw Error(Code::kUnsupported,
              "this model's heads have {} dimensions, and the CUDA kernels take at most {}; leave "
              "out --device cuda",
              weights->config.head_size, cuda::kMostHeadSize);
}

}  // namespace

GpuPass::GpuPass(cuda::Gpu& gpu, const Weights& weights, WeightType kv_type, const Kernels& kernels,
                 ThreadPool& pool, int max_tokens)
    : gpu_(gpu),
      weights_(RunnableOnGpu(&weights)),
      attention_(gpu, weights, kv_type, max_tokens),
      feed_forward_(gpu, weights, max_tokens),
      buffers_(gpu),
      places_(buffers_.Array<cuda::Place>(max_tokens)),
      wanted_rows_(buffers_.Array<int>(max_tokens)),
      residual_(buffers_.Floats(max_tokens, weights.config.hidden_size)),
      angles_(buffers_.Floats(max_tokens, weights.config.head_size)),
      some_logits_(buffers_.Floats(std::min(max_tokens, kLogitRows), weights.config.vocab_size)),
      normed_(buffers_.Inputs(std::min(max_tokens, kLogitRows), weights.config.hidden_size)),
      host_experts_(weights.config, kernels, pool,
                    weights.config.experts.count > 0 ? max_tokens : 0),
      host_residual_(max_tokens, weights.config.hidden_size),
      logits_(max_tokens, weights.config.vocab_size) {}

// Graphs know only where the places are, and those say where the tables are.
GpuBatch GpuPass::Send(std::span<const Chunk> chunks, std::vector<int>& wanted_rows) {
  std::vector<std::byte*> tables;
  for (const Chunk& chunk : chunks)
    tables.insert(tables.end(), chunk.pages.begin(), chunk.pages.end());
  if (tables.size() > page_table_room_) {
    page_tables_ = gpu_.Allocate(2 * tables.size() * sizeof(std::byte*));
    page_table_room_ = 2 * tables.size();
  }
  std::vector<cuda::Place> places;
  auto* table = reinterpret_cast<std::byte* const*>(page_tables_.get());
  unsigned most_pages = 0;
  for (const Chunk& chunk : chunks) {
    const int count = static_cast<int>(chunk.tokens.size());
    for (int i = 0; i < count; ++i) {
      if (i >= count - chunk.wanted_logits) wanted_rows.push_back(static_cast<int>(places.size()));
      places.push_back({table, chunk.position + i, chunk.tokens[i]});
      most_pages = std::max<unsigned>(most_pages, (chunk.position + i) / kPagePositions + 1);
    }
    table += chunk.pages.size();
  }
  gpu_.Upload(page_tables_.get(), tables.data(), std::span(tables).size_bytes());
  gpu_.Upload(places_, places.data(), std::span(places).size_bytes());
  gpu_.Upload(wanted_rows_, wanted_rows.data(), std::span(wanted_rows).size_bytes());
  return {places_, static_cast<int>(places.size()),
          std::min<int>(cuda::kAttentionSplits, std::bit_ceil(most_pages)), angles_};
}

void GpuPass::QueueLayers(const GpuBatch& batch, int first, int end) {
  const ModelConfig& config = weights_.config;
  if (first == 0) {
    gpu_.Launch(
        {batch.rows}, cuda::kRowThreads,
        cuda::EmbedArguments{batch.places, resident_->embedding, config.embedding_scale, residual_,
                             resident_->rope_frequencies, config.head_size / 2, batch.angles});
  }
  for (int index = first; index < end; ++index) {
    const GpuLayer& layer = resident_->layers[index];
    attention_.Run(layer, index, batch, residual_);
    if (layer.is_on_host) continue;
    feed_forward_.Run(layer, residual_, batch.rows, feed_forward_.BestPath(layer, batch.rows));
  }
}

// The first run also has the driver load the kernels, which it cannot do during a recording.
void GpuPass::RunLayers(const GpuBatch& batch, int first, int end) {
  if (batch.rows > kMostRecordedRows) return QueueLayers(batch, first, end);
  const auto [entry, is_new] = graphs_.try_emplace({batch.rows, batch.splits, first});
  if (is_new) return QueueLayers(batch, first, end);
  if (!entry->second) entry->second = gpu_.Record([&] { QueueLayers(batch, first, end); });
  gpu_.Replay(entry->second);
}

void GpuPass::RunExpertsOnHost(int layer, int rows) {
  const size_t bytes = rows * residual_.stride * sizeof(float);
  gpu_.Download(host_residual_[0], residual_.data, bytes);
  host_experts_.Run(weights_.layers[layer], host_residual_, rows);
  gpu_.Upload(residual_.data, host_residual_[0], bytes);
}

void GpuPass::FetchLogits(int count) {
  const ModelConfig& config = weights_.config;
  for (int first = 0; first < count; first += kLogitRows) {
    const int rows = std::min(kLogitRows, count - first);
    gpu_.Launch(
        {rows}, cuda::kRowThreads,
        cuda::PrepareArguments{residual_, config.hidden_size, normed_, resident_->output_norm,
                               config.rms_epsilon, wanted_rows_ + first});
    MultiplyOnGpu(gpu_, normed_, rows, {{resident_->output, some_logits_}});
    gpu_.Download(logits_[first], some_logits_.data, rows * some_logits_.stride * sizeof(float));
  }
}

bool GpuPass::Forward(std::span<const Chunk> chunks, const std::function<bool()>& abandon) {
  std::vector<int> wanted_rows;
  const GpuBatch batch = Send(chunks, wanted_rows);
  const std::vector<GpuLayer>& layers = resident_->layers;
  const int count = static_cast<int>(layers.size());
  for (int first = 0, end = 0; first < count; first = end) {
    // A long pass is queued a few layers at a time, or the GPU would have it all before we ask.
    const bool is_long = batch.rows > kSharedPassTokens;
    if (is_long) gpu_.Wait();
    if (abandon()) return false;
    const int last = is_long ? std::min(first + kLayersBetweenAsking, count) : count;
    while (end < last && !layers[end++].is_on_host) continue;
    RunLayers(batch, first, end);
    if (layers[end - 1].is_on_host) RunExpertsOnHost(end - 1, batch.rows);
  }
  FetchLogits(static_cast<int>(wanted_rows.size()));
  gpu_.Wait();
  return true;
}

}  // namespace caret
