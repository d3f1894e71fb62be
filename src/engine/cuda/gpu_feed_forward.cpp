#include "engine/cuda/gpu_feed_forward.h"

#include <algorithm>
#include <cstddef>

namespace caret {
namespace {

// Tokens seldom share an expert in a batch this small, so grouping would save few reads.
constexpr int kMostWarpDecodeRows = 8;

}  // namespace

GpuFeedForward::GpuFeedForward(cuda::Gpu& gpu, const Weights& weights, int max_rows)
    : gpu_(gpu),
      config_(weights.config),
      buffers_(gpu),
      inputs_(buffers_.Inputs(max_rows, config_.hidden_size)) {
  Shape most = {};
  for (const LayerWeights& layer : weights.layers) {
    const Shape shape = ShapeOf(!layer.experts.empty());
    most = {std::max(most.experts, shape.experts), std::max(most.routes, shape.routes),
            std::max(most.inner_columns, shape.inner_columns)};
  }
  const size_t slots = static_cast<size_t>(max_rows) * most.routes;
  inner_ = buffers_.Inputs(slots, most.inner_columns);
  gated_ = buffers_.Floats(slots, most.inner_columns);
  if (config_.experts.count == 0) return;
  slots_ = buffers_.Floats(slots, config_.hidden_size);
  scores_ = buffers_.Floats(max_rows, config_.experts.count);
  if (config_.experts.shared_ffn_size > 0) shared_scores_ = buffers_.Floats(max_rows, 1);
  routes_ = buffers_.Array<Route>(slots);
  int* const counts = buffers_.Array<int>(most.experts + 1);
  groups_ = {counts, buffers_.Array<int>(static_cast<size_t>(most.experts) * max_rows),
             counts + most.experts, buffers_.Array<int>(most.experts), max_rows};
}

GpuFeedForward::Shape GpuFeedForward::ShapeOf(bool is_routed) const {
  if (!is_routed) return {1, 1, PadToStrip(config_.ffn_size)};
  const ExpertConfig& experts = config_.experts;
  return {experts.count + experts.routes() - experts.active, experts.routes(),
          PadToStrip(std::max(experts.ffn_size, experts.shared_ffn_size))};
}

ExpertPath GpuFeedForward::BestPath(const GpuLayer& layer, int rows) const {
  const bool is_sparse = layer.is_routed && config_.experts.count >= 8 * config_.experts.active;
  return rows <= (is_sparse ? kMostWarpDecodeRows : kMostStreamedRows) ? ExpertPath::kWarpDecode
                                                                       : ExpertPath::kGrouped;
}

void GpuFeedForward::RouteRows(const GpuLayer& layer, const cuda::Floats& residual, int rows,
                               ExpertPath path) {
  gpu_.Launch({rows}, cuda::kRowThreads,
              cuda::PrepareArguments{residual, config_.hidden_size, inputs_, layer.ffn_norm,
                                     config_.rms_epsilon});
  if (!layer.is_routed) return;
  const ExpertConfig& experts = config_.experts;
  const cuda::Groups groups = path == ExpertPath::kGrouped ? groups_ : cuda::Groups{};
  MultiplyOnGpu(gpu_, inputs_, rows,
                {{layer.router, scores_}, {layer.shared_router, shared_scores_}});
  if (groups.counts != nullptr) gpu_.Zero(groups.counts, (ShapeOf(true).experts + 1) * sizeof(int));
  gpu_.Launch({rows}, cuda::kWarpLanes,
              cuda::ChooseExpertsArguments{scores_, shared_scores_, experts.count, experts.active,
                                           experts.weights, routes_, groups});
}

void GpuFeedForward::RunGrouped(const GpuLayer& layer, const cuda::Floats& residual, int rows) {
  const Shape shape = ShapeOf(layer.is_routed);
  const cuda::Groups groups = layer.is_routed ? groups_ : cuda::Groups{};
  // Twice what an expert gets on average.
  const int tokens = std::min(rows, 2 * rows * shape.routes / shape.experts + 1);
  const int tiles = (tokens + cuda::kTileRows - 1) / cuda::kTileRows;
  const auto multiply = [&](size_t matrix_offset, const cuda::Inputs& inputs, int slots_per_input,
                            const cuda::Floats& out, int out_columns, Combine combine) {
    gpu_.Launch({out_columns / kStripRows * tiles, std::min(shape.experts, rows * shape.routes)},
                cuda::kTileWarps * cuda::kWarpLanes,
                cuda::TileProductArguments{{{}, out},
                                           inputs,
                                           rows,
                                           tiles,
                                           combine,
                                           layer.experts,
                                           matrix_offset,
                                           groups,
                                           slots_per_input});
  };
  multiply(offsetof(cuda::Expert, gate), inputs_, shape.routes, gated_, shape.inner_columns,
           Combine::kStore);
  multiply(offsetof(cuda::Expert, up), inputs_, shape.routes, gated_, shape.inner_columns,
           Combine::kSwiGlu);
  gpu_.Launch({rows * shape.routes}, cuda::kRowThreads,
              cuda::PrepareArguments{.values = gated_,
                                     .columns = shape.inner_columns,
                                     .out = inner_,
                                     .routes = layer.is_routed ? routes_ : nullptr,
                                     .experts = layer.experts});
  multiply(offsetof(cuda::Expert, down), inner_, 1, layer.is_routed ? slots_ : residual,
           PadToStrip(config_.hidden_size), layer.is_routed ? Combine::kStore : Combine::kAdd);
  if (!layer.is_routed) return;
  gpu_.Launch({rows}, cuda::kRowThreads, cuda::AddSlotsArguments{slots_, shape.routes, residual});
}

void GpuFeedForward::Run(const GpuLayer& layer, const cuda::Floats& residual, int rows,
                         ExpertPath path) {
  const int hidden = config_.hidden_size;
  RouteRows(layer, residual, rows, path);
  if (path == ExpertPath::kGrouped) return RunGrouped(layer, residual, rows);

  const Shape shape = ShapeOf(layer.is_routed);
  const cuda::Mixture mixture = {layer.experts, layer.is_routed ? routes_ : nullptr, shape.routes,
                                 inner_};
  gpu_.Launch({rows * shape.routes, shape.inner_columns / kStripRows},
              StreamThreads(2 * SliceCount(hidden), cuda::kMostActivateWarps),
              cuda::ActivateExpertsArguments{mixture, inputs_});
  const int slices = SliceCount(shape.inner_columns);
  gpu_.Launch({rows, PadToStrip(hidden) / kStripRows}, StreamThreads(shape.routes * slices),
              cuda::SumExpertsArguments{mixture, slices, residual});
}

}  // namespace caret
