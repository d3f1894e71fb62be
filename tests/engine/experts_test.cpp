#include "engine/experts.h"

#include <gtest/gtest.h>

#include <random>

#include "engine/exact_mixture.h"
#include "engine/random_model.h"
#include "kernels/isa.h"

namespace caret {
namespace {

using Rows = std::vector<std::vector<float>>;

Rows RandomRows(int count, int size) {
  std::mt19937 random(3);
  Rows rows(count, std::vector<float>(size));
  for (auto& row : rows) {
    for (float& value : row) value = std::normal_distribution<float>(0, 0.1)(random);
  }
  return rows;
}

Rows ThroughExperts(const Weights& weights, Rows rows, int threads, int batch,
                    std::string_view isa = ChosenIsa()) {
  const int size = weights.config.hidden_size;
  ThreadPool pool(threads);
  Experts experts(weights.config, KernelsFor(isa), pool, batch);
  const FloatRows residual(batch, size);
  for (int first = 0; first < std::ssize(rows); first += batch) {
    const int count = std::min<int>(batch, std::ssize(rows) - first);
    for (int i = 0; i < count; ++i) std::ranges::copy(rows[first + i], residual[i]);
    experts.Run(weights.layers[0], residual, count);
    for (int i = 0; i < count; ++i) std::copy_n(residual[i], size, rows[first + i].data());
  }
  return rows;
}

RandomShape Mixture(std::vector<WeightType> types) {
  return {.experts = {6, 2, 256, 96, RouteWeights::kAmongAll}, .types = std::move(types)};
}

TEST(Experts, AgreeWithFloat64InEveryFormat) {
  for (const WeightFormat& format : WeightFormats()) {
    const Weights weights = RandomModel(Mixture({format.type}));
    const Rows rows = RandomRows(2, 256);
    const bool takes_bytes = format.quantized() && format.type != WeightType::kMXFP8;
    for (const std::string_view isa : SupportedIsas()) {
      const Rows results = ThroughExperts(weights, rows, 2, 2, isa);
      const auto exact = ExactMixture(weights.config, weights.layers[0], rows[1].data());
      EXPECT_LT(MixtureError(exact, rows[1].data(), results[1].data()), takes_bytes ? 0.03 : 1e-5)
          << format.name << ", " << isa;
    }
  }
}

// With 200 rows an expert has more than one tile. Five formats in turn mix within each expert.
TEST(ExpertsProperty, ATokenIgnoresItsBatchAndTheThreads) {
  using enum WeightType;
  const Weights weights = RandomModel(Mixture({kQ4_K, kBF16, kQ6_K, kQ8_0, kMXFP8}));
  const Rows rows = RandomRows(200, 256);
  const Rows alone = ThroughExperts(weights, rows, 1, 1);
  for (const auto& [threads, batch] : {std::pair{2, 1}, {3, 2}, {2, 17}, {5, 200}}) {
    EXPECT_TRUE(ThroughExperts(weights, rows, threads, batch) == alone) << batch;
  }
}

TEST(Experts, ARowOfNaNsHarmsNoOther) {
  const Weights weights = RandomModel(Mixture({WeightType::kQ8_0}));
  Rows rows = RandomRows(5, 256);
  const Rows clean = ThroughExperts(weights, rows, 2, 5);
  rows[2].assign(256, NAN);
  const Rows results = ThroughExperts(weights, rows, 2, 5);
  for (const int row : {0, 1, 3, 4}) EXPECT_EQ(results[row], clean[row]);
}

}  // namespace
}  // namespace caret
