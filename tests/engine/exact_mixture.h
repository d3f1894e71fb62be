// A layer of experts in float64, straight from its definition. The benchmarks use it too.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "engine/weights/weights.h"

namespace caret {

inline std::vector<double> ExactProduct(const PackedMatrix& matrix, std::span<const double> input) {
  std::vector<double> out(matrix.rows);
  std::vector<float> weights(matrix.columns);
  for (int row = 0; row < matrix.rows; ++row) {
    UnpackRow(matrix, row, weights.data());
    out[row] = std::inner_product(weights.begin(), weights.end(), input.begin(), 0.0);
  }
  return out;
}

// What the layer adds to `residual`.
inline std::vector<double> ExactMixture(const ModelConfig& config, const LayerWeights& layer,
                                        const float* residual) {
  std::vector<double> input(residual, residual + config.hidden_size);
  const double squares = std::inner_product(input.begin(), input.end(), input.begin(), 0.0);
  for (int i = 0; i < config.hidden_size; ++i) {
    input[i] *= layer.ffn_norm[i] / std::sqrt(squares / config.hidden_size + config.rms_epsilon);
  }

  std::vector<double> weights = ExactProduct(layer.router, input);
  for (double& weight : weights) weight = std::exp(weight);
  std::vector<int> chosen(weights.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  std::ranges::stable_sort(chosen, std::greater{}, [&](int expert) { return weights[expert]; });
  double total = 0;
  const bool is_of_all = config.experts.weights == RouteWeights::kAmongAll;
  for (const int expert :
       std::span(chosen).first(is_of_all ? chosen.size() : config.experts.active)) {
    total += weights[expert];
  }
  for (double& weight : weights) weight /= total;
  chosen.resize(config.experts.active);
  if (config.experts.shared_ffn_size > 0) {
    chosen.push_back(config.experts.count);
    weights.push_back(1 / (1 + std::exp(-ExactProduct(layer.shared_router, input)[0])));
  }

  std::vector<double> sum(config.hidden_size);
  for (const int index : chosen) {
    const FeedForward& expert = layer.experts[index];
    const std::vector<double> gate = ExactProduct(expert.gate, input);
    std::vector<double> inner = ExactProduct(expert.up, input);
    for (size_t i = 0; i < inner.size(); ++i) inner[i] *= gate[i] / (1 + std::exp(-gate[i]));
    const std::vector<double> out = ExactProduct(expert.down, inner);
    for (size_t i = 0; i < sum.size(); ++i) sum[i] += weights[index] * out[i];
  }
  return sum;
}

// Of what was added to `before`, as a share of the exact sum's root mean square.
inline double MixtureError(std::span<const double> exact, const float* before, const float* after) {
  double errors = 0;
  for (size_t i = 0; i < exact.size(); ++i) {
    errors += std::pow(static_cast<double>(after[i]) - before[i] - exact[i], 2);
  }
  return std::sqrt(errors / std::inner_product(exact.begin(), exact.end(), exact.begin(), 0.0));
}

}  // namespace caret
