#include "engine/cuda/gpu_attention.h"

#include <algorithm>

#include "engine/attention.h"

namespace caret {
namespace {

constexpr int kRowsWithAllSplits = 32;  // More rows of a long context attend in turns.

}  // namespace

GpuAttention::GpuAttention(cuda::Gpu& gpu, const Weights& weights, WeightType kv_type, int max_rows)
    : gpu_(gpu),
      config_(weights.config),
      heads_{config_.heads, config_.kv_heads,     config_.head_size, PadToStrip(config_.head_size),
             kv_type,       KvBlockBytes(kv_type)},
      layer_bytes_(KvPageBytes(weights, kv_type) / weights.layers.size()),
      most_splits_(std::min(max_rows, kRowsWithAllSplits) * cuda::kAttentionSplits),
      buffers_(gpu),
      inputs_(buffers_.Inputs(max_rows, std::max(config_.hidden_size, heads_.count * heads_.size))),
      queries_(buffers_.Floats(max_rows, heads_.count * heads_.size)),
      keys_(buffers_.Floats(max_rows, heads_.kv_count * heads_.size)),
      values_(buffers_.Floats(max_rows, heads_.kv_count * heads_.size)),
      turned_(buffers_.Floats(max_rows, heads_.count * heads_.padded_size).data),
      partials_(buffers_.Floats(most_splits_, heads_.count * (heads_.padded_size + 2)).data) {}

// The results take the place of the queries.
void GpuAttention::Attend(const cuda::Heads& heads, const GpuBatch& batch) {
  const int group = heads.count / heads.kv_count;
  const int warps = heads.kv_count * ((group + cuda::kWarpHeads - 1) / cuda::kWarpHeads);
  const cuda::Partials partials = {partials_, batch.splits};
  const int turn = most_splits_ / batch.splits;
  for (int first = 0; first < batch.rows; first += turn) {
    const int rows = std::min(turn, batch.rows - first);
    const size_t skipped = first;
    gpu_.Launch(
        {(rows + cuda::kAttendRows - 1) / cuda::kAttendRows, warps, batch.splits},
        std::min(rows, cuda::kAttendRows) * cuda::kWarpLanes,
        cuda::AttendArguments{heads, batch.places + first,
                              turned_ + skipped * heads.count * heads.padded_size, partials, rows});
    gpu_.Launch(
        {heads.count, rows}, heads.padded_size,
        cuda::MergeSplitsArguments{heads,
                                   batch.places + first,
                                   partials,
                                   {queries_.data + skipped * queries_.stride, queries_.stride}});
  }
}

void GpuAttention::Run(const GpuLayer& layer, int layer_index, const GpuBatch& batch,
                       const cuda::Floats& residual) {
  cuda::Heads heads = heads_;
  heads.layer_offset = layer_index * layer_bytes_;
  gpu_.Launch({batch.rows}, cuda::kRowThreads,
              cuda::PrepareArguments{residual, config_.hidden_size, inputs_, layer.attention_norm,
                                     config_.rms_epsilon});
  MultiplyOnGpu(gpu_, inputs_, batch.rows,
                {{layer.query, queries_, layer.query_bias},
                 {layer.key, keys_, layer.key_bias},
                 {layer.value, values_, layer.value_bias}});
  gpu_.Launch({heads.count + 2 * heads.kv_count, batch.rows}, cuda::kWarpLanes,
              cuda::StoreHeadsArguments{heads, batch.places, queries_, keys_, values_, batch.angles,
                                        layer.query_norm, layer.key_norm, config_.rms_epsilon,
                                        config_.attention_scale, turned_});
  Attend(heads, batch);
  gpu_.Launch({batch.rows}, cuda::kRowThreads,
              cuda::PrepareArguments{queries_, heads.count * heads.size, inputs_});
  MultiplyOnGpu(gpu_, inputs_, batch.rows,
                {{layer.attention_output, residual, layer.attention_output_bias}}, Combine::kAdd);
}

}  // namespace caret
