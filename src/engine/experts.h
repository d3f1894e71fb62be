// A mixture-of-experts layer, organised around its outputs.
//
// After the router it is two passes with one barrier between them. In the first, a thread owns
// strips of the experts' inner values: it takes gate and up, the activation and the routing weight,
// and quantizes each strip while it is still in the first-level cache. In the second, a thread owns
// strips of the layer's output, streams just those rows of each chosen expert, and adds them to the
// residual in float32. No expert has an output of its own, and nothing is padded or scattered.
//
// Tokens that share an expert go through its weights together. A token's experts are added in the
// order of their numbers, so its result is the same in any batch.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/linear.h"
#include "engine/weights/weights.h"
#include "kernels/routing.h"

namespace caret {

class Experts {
 public:
  Experts(const ModelConfig& config, const Kernels& kernels, ThreadPool& pool, int max_rows);

  // Adds the layer's result for the first `rows` rows of `residual` to them.
  // Returns how many of the routed experts it read.
  int Run(const LayerWeights& layer, const FloatRows& residual, int rows);

  // A row's experts in the last Run(), and then any shared one.
  std::span<const Route> RoutesOf(int row) const {
    return std::span(routes_).subspan(row * routes_per_row_, routes_per_row_);
  }

 private:
  using Tiles = std::array<AlignedArray<std::byte>, kActivationFormatCount>;

  // An expert that has tokens. They are entries [first, first + count) of rows_ and weights_.
  struct Visit {
    const FeedForward* expert;
    int first;
    int count;
    int first_strip;   // Among the inner strips of all the visits.
    std::byte* inner;  // Tiles: the input of `expert->down`.
  };

  struct alignas(64) Worker {
    Tiles gathered;
    std::array<const Visit*, kActivationFormatCount> holds{};
  };

  void ChooseExperts(const LayerWeights& layer, const FloatRows& residual, int rows);
  void GroupByExpert(const LayerWeights& layer, int rows);
  std::byte* InputOf(ActivationFormat format, int row) const;
  const std::byte* InputTiles(const Visit& visit, ActivationFormat format, Worker& worker) const;
  void Activate(const Visit& visit, int strip, const std::byte* next, Worker& worker) const;
  void ActivateStrips(int first, int end, Worker& worker) const;
  void SumStrips(int first, int end, const FloatRows& residual) const;

  const ModelConfig& config_;
  const Kernels& kernels_;
  ThreadPool& pool_;
  int columns_;  // The hidden size, padded.
  size_t routes_per_row_;
  Linear router_;
  FloatRows scores_, shared_scores_;
  Tiles inputs_;  // Each row as a tile of its own.
  AlignedArray<std::byte> inner_;
  std::vector<Worker> workers_;
  std::vector<Route> routes_;
  std::vector<Visit> visits_;
  std::vector<int> starts_;  // By expert.
  std::vector<int> rows_;
  std::vector<float> weights_;
  int inner_strips_ = 0;
  std::vector<int> cuts_;
};

}  // namespace caret
