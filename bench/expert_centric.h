// A layer of experts in the conventional way, as the baseline of engine/experts.h.
//
// Tokens are gathered by expert; each expert writes buffers of its own; and a last step weighs
// those and adds them up. It has the engine's kernels and every advantage that the way allows: each
// step runs all experts at once, and nothing is padded. It takes no shared expert.
#pragma once

#include <vector>

#include "engine/linear.h"
#include "engine/weights/weights.h"

namespace caret {

enum class ExpertOutput : uint8_t { kFloat, kBrainFloat };

class ExpertCentric {
 public:
  ExpertCentric(const ModelConfig& config, const Kernels& kernels, ThreadPool& pool, int max_rows);

  void Run(const LayerWeights& layer, const FloatRows& residual, int rows, ExpertOutput output);

 private:
  // Up to a tile of one expert's tokens: places [first, first + count).
  struct Batch {
    const FeedForward* expert;
    int first;
    int count;
  };

  void Sort(const LayerWeights& layer, int rows);
  template <class RowOf>
  void Gather(const PackedMatrix& matrix, const RowOf& row_of);
  void Multiply(std::initializer_list<PackedMatrix FeedForward::*> parts, const FloatRows& out);

  const ModelConfig& config_;
  const Kernels& kernels_;
  ThreadPool& pool_;
  Linear router_;
  FloatRows normed_, scores_, inner_, outputs_;
  AlignedArray<std::byte> tiles_;
  std::vector<Route> routes_;
  std::vector<int> route_at_, place_of_;  // Each undoes the other.
  std::vector<Batch> batches_;
};

}  // namespace caret
