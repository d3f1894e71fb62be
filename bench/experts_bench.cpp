// Times a layer of Qwen3-30B-A3B's experts beside the conventional way, and gives the error of each
// against float64. The weights are random.

#include <fmt/core.h>

#include <random>

#include "engine/exact_mixture.h"
#include "engine/experts.h"
#include "engine/random_model.h"
#include "expert_centric.h"
#include "kernels/isa.h"
#include "machine_limits.h"
#include "timing.h"

namespace caret {
namespace {

constexpr int kMostRows = 512;

Weights Layers(int count, WeightType type, int experts) {
  RandomShape shape = Qwen3MoeShape(count, type);
  shape.vocab_size = kStripRows;
  shape.experts.count = experts;
  return RandomModel(shape);
}

class Contest {
 public:
  explicit Contest(const Weights& weights, ThreadPool& pool)
      : weights_(weights),
        ours_(weights.config, kernels_, pool, kMostRows),
        theirs_(weights.config, kernels_, pool, kMostRows),
        rows_(kMostRows, weights.config.hidden_size) {}

  // The two take turns, each on new tokens and the next layer, so that no weight is in a cache.
  void Time(int rows, double bandwidth) {
    std::vector<double> ours;
    std::vector<double> theirs;
    double experts = 0;
    const int rounds = std::max(5, 300 / rows);
    for (int round = 0; round < rounds; ++round) {
      Refill(rows);
      ours.push_back(SecondsOf([&] { experts += ours_.Run(NextLayer(), rows_, rows); }));
      Refill(rows);
      theirs.push_back(
          SecondsOf([&] { theirs_.Run(NextLayer(), rows_, rows, ExpertOutput::kFloat); }));
    }
    const LayerWeights& layer = weights_.layers[0];
    const double bytes = experts / rounds * static_cast<double>(PackedBytes(layer.experts[0])) +
                         static_cast<double>(PackedBytes(layer.router));
    fmt::print(
        "{:4} tokens: {:7.3f} ms, at {:3.0f}% of the read bandwidth; expert-centric {:7.3f} ms, "
        "{:.2f}x\n",
        rows, 1e3 * Median(ours), 100 * bytes / Median(ours) / bandwidth, 1e3 * Median(theirs),
        Median(theirs) / Median(ours));
  }

  void Compare() {
    constexpr int kTokens = 4;
    const LayerWeights& layer = weights_.layers[0];
    double ours = 0;
    double theirs = 0;
    for (int token = 0; token < kTokens; ++token) {
      Refill(1);
      const std::vector<float> before(rows_[0], rows_[1]);
      const std::vector<double> exact = ExactMixture(weights_.config, layer, before.data());
      ours_.Run(layer, rows_, 1);
      ours += MixtureError(exact, before.data(), rows_[0]) / kTokens;
      std::ranges::copy(before, rows_[0]);
      theirs_.Run(layer, rows_, 1, ExpertOutput::kBrainFloat);
      theirs += MixtureError(exact, before.data(), rows_[0]) / kTokens;
    }
    fmt::print("{:>5} weights: error {:.2e}; with each expert's output in bf16 {:.2e}, {:.2f}x\n",
               FormatOf(layer.experts[0].up.type).name, ours, theirs, theirs / ours);
  }

 private:
  const LayerWeights& NextLayer() { return weights_.layers[turn_++ % weights_.layers.size()]; }

  void Refill(int rows) {
    for (float& value : std::span(rows_[0], rows_[rows])) value = normal_(random_);
  }

  const Weights& weights_;
  const Kernels& kernels_ = KernelsFor(ChosenIsa());
  Experts ours_;
  ExpertCentric theirs_;
  FloatRows rows_;
  size_t turn_ = 0;
  std::mt19937 random_{1};
  std::normal_distribution<float> normal_{0, 0.1F};
};

}  // namespace
}  // namespace caret

int main() {
  using namespace caret;
  ThreadPool pool(0);
  pool.AdoptCaller();
  const Weights weights = Layers(3, WeightType::kQ4_K, 128);
  const double bandwidth = MeasureReading(
      pool, {static_cast<const std::byte*>(weights.storage.get()), weights.packed_bytes});
  fmt::print("{} threads, {}, {:.1f} GB/s; Q4_K\n", pool.size(), ChosenIsa(), bandwidth / 1e9);
  Contest contest(weights, pool);
  for (const int rows : {1, 4, 16, 64, kMostRows}) contest.Time(rows, bandwidth);
  for (const WeightType type : {WeightType::kQ4_K, WeightType::kMXFP8, WeightType::kBF16}) {
    const Weights few = Layers(1, type, 16);
    Contest(few, pool).Compare();
  }
}
