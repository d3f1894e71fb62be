// Models of any shape and number formats, with seeded random weights, made in memory.
// The benchmarks use them too.
#pragma once

#include <vector>

#include "engine/weights/weights.h"

namespace caret {

struct RandomShape {
  int layers = 1;
  int hidden_size = 256;
  int heads = 2;
  int kv_heads = 1;
  int head_size = 32;
  int ffn_size = 256;
  int vocab_size = 64;
  ExpertConfig experts;
  // Each matrix takes the next in turn. One whose width is no whole number of blocks is Q8_0.
  std::vector<WeightType> types = {WeightType::kQ8_0};
};

// Each product keeps about the size of its input. Routers are F32.
Weights RandomModel(const RandomShape& shape, uint64_t seed = 1);

// The layers of Qwen3-30B-A3B, all in one format.
RandomShape Qwen3MoeShape(int layers, WeightType type);

}  // namespace caret
