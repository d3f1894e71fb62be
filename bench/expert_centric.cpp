#include "expert_centric.h"

#include <numeric>

#include "kernels/training/grouped_product.h"

namespace caret {

ExpertCentric::ExpertCentric(const ModelConfig& config, const Kernels& kernels, ThreadPool& pool,
                             int max_rows)
    : config_(config),
      kernels_(kernels),
      pool_(pool),
      router_(kernels, pool, max_rows, config.hidden_size),
      normed_(max_rows, config.hidden_size),
      scores_(max_rows, config.experts.count),
      inner_(max_rows * config.experts.active, config.experts.ffn_size),
      outputs_(max_rows * config.experts.active, config.hidden_size),
      tiles_(sizeof(float) * max_rows * config.experts.active *
             std::max(inner_.stride(), outputs_.stride())) {}

void ExpertCentric::Sort(const LayerWeights& layer, int rows) {
  const size_t active = config_.experts.active;
  routes_.resize(rows * active);
  ForRows(pool_, rows, [&](int row, int /*thread*/) {
    ChooseRoutes({scores_[row], layer.experts.size()}, config_.experts.weights,
                 std::span(routes_).subspan(row * active, active));
  });
  route_at_.resize(routes_.size());
  place_of_.resize(routes_.size());
  std::iota(route_at_.begin(), route_at_.end(), 0);
  std::ranges::stable_sort(route_at_, {}, [&](int route) { return routes_[route].expert; });
  batches_.clear();
  for (int place = 0; place < std::ssize(route_at_); ++place) {
    place_of_[route_at_[place]] = place;
    const FeedForward* expert = &layer.experts[routes_[route_at_[place]].expert];
    if (batches_.empty() || batches_.back().expert != expert ||
        batches_.back().count == kTileTokens) {
      batches_.push_back({expert, place, 0});
    }
    ++batches_.back().count;
  }
}

template <class RowOf>
void ExpertCentric::Gather(const PackedMatrix& matrix, const RowOf& row_of) {
  const ActivationFormat format = ActivationFormatFor(matrix.type);
  ForRows(pool_, static_cast<int>(batches_.size()), [&](int index, int /*thread*/) {
    const Batch& batch = batches_[index];
    std::byte* tile = tiles_.data() + batch.first * ActivationBytes(format, matrix.columns);
    for (int token = 0; token < batch.count; ++token) {
      kernels_.quantize[static_cast<int>(format)](
          {row_of(batch.first + token), matrix.columns, tile, token, batch.count});
    }
  });
}

// A task is a whole expert, unless there are too few for the threads.
void ExpertCentric::Multiply(std::initializer_list<PackedMatrix FeedForward::*> parts,
                             const FloatRows& out) {
  const int count = static_cast<int>(batches_.size());
  const int pieces = (2 * pool_.size() + count - 1) / count;
  const int strips = static_cast<int>(out.stride()) / kStripRows;
  pool_.Run(count * pieces, [&](int task, int /*thread*/) {
    const Batch& batch = batches_[task / pieces];
    const int piece = task % pieces;
    for (int strip = strips * piece / pieces; strip < strips * (piece + 1) / pieces; ++strip) {
      for (const auto part : parts) {
        const PackedMatrix& matrix = batch.expert->*part;
        const size_t row_bytes = ActivationBytes(ActivationFormatFor(matrix.type), matrix.columns);
        kernels_.multiply[static_cast<int>(matrix.type)](
            {matrix.data + strip * StripBytes(matrix.type, matrix.columns), matrix.columns,
             tiles_.data() + batch.first * row_bytes, batch.count,
             out[batch.first] + strip * kStripRows, out.stride(),
             part == &FeedForward::up ? Combine::kSwiGlu : Combine::kStore});
      }
    }
  });
}

void ExpertCentric::Run(const LayerWeights& layer, const FloatRows& residual, int rows,
                        ExpertOutput output) {
  const int hidden = config_.hidden_size;
  const int active = config_.experts.active;
  const auto normed = [&](int row, float* /*scratch*/) {
    kernels_.rms_norm(residual[row], layer.ffn_norm.data(), hidden, config_.rms_epsilon,
                      normed_[row]);
    return normed_[row];
  };
  router_.Run(rows, normed, {{layer.router, scores_}});
  Sort(layer, rows);
  Gather(layer.experts[0].gate, [&](int place) { return normed_[route_at_[place] / active]; });
  Multiply({&FeedForward::gate, &FeedForward::up}, inner_);
  Gather(layer.experts[0].down, [&](int place) { return inner_[place]; });
  Multiply({&FeedForward::down}, outputs_);

  ForRows(pool_, rows, [&](int row, int /*thread*/) {
    float* __restrict sums = residual[row];
    for (int route = row * active; route < (row + 1) * active; ++route) {
      float* values = outputs_[place_of_[route]];
      if (output == ExpertOutput::kBrainFloat) {
        uint16_t bits = 0;
        const StridedMatrix rounded = {&bits, true};
        for (float& value : std::span(values, hidden)) {
          rounded.Set(0, value);
          value = rounded.Get(0);
        }
      }
      const float weight = routes_[route].weight;
      for (int i = 0; i < hidden; ++i) sums[i] += weight * values[i];
    }
  });
}

}  // namespace caret
