// The CUDA kernels, one at a time, against the scalar ones.

#include <random>

#include "engine/cuda/gpu_feed_forward.h"
#include "engine/cuda/test_gpu.h"
#include "engine/experts.h"
#include "engine/random_model.h"
#include "kernels/isa.h"

namespace caret {
namespace {

using Numbers = std::vector<float>;

class GpuKernels : public GpuTest {
 protected:
  Numbers Normal(size_t count) {
    Numbers values(count);
    for (float& value : values) value = std::normal_distribution<float>()(random);
    return values;
  }

  static cuda::Floats Send(const cuda::Gpu& gpu, GpuBuffers& buffers, const Numbers& values,
                           int columns) {
    const cuda::Floats rows = buffers.Floats(values.size() / columns, columns);
    gpu.Upload(rows.data, values.data(), std::span(values).size_bytes());
    return rows;
  }

  template <class Value>
  static std::vector<Value> Fetch(const cuda::Gpu& gpu, const Value* from, size_t count) {
    std::vector<Value> values(count);
    gpu.Download(values.data(), from, count * sizeof(Value));
    return values;
  }

  // As a share of the expected values' root mean square.
  static double WorstError(const Numbers& found, const float* expected) {
    double worst = 0;
    double squares = 0;
    for (size_t i = 0; i < found.size(); ++i) {
      if (!std::isfinite(found[i])) return INFINITY;
      worst = std::max<double>(worst, std::abs(found[i] - expected[i]));
      squares += std::pow(expected[i], 2);
    }
    return worst / std::sqrt(squares / static_cast<double>(found.size()));
  }

  std::mt19937 random{5};
};

// Five slices are more than a block's warps, and the last of them may be short.
TEST_F(GpuKernels, ProductsMatchTheScalarKernelAndEachOther) {
  constexpr int kRows = 35;
  for (const char* architecture : Architectures()) {
    const ScopedEnv machine("CARET_EMULATED_GPU", architecture);
    cuda::Gpu gpu;
    for (const WeightFormat& format : WeightFormats()) {
      SCOPED_TRACE(std::string(format.name) + " " + architecture);
      const int columns = format.block_weights == 256 ? 1280 : 1120;
      const Weights weights =
          RandomModel({.layers = 0, .hidden_size = columns, .types = {format.type}});
      const int outputs = weights.output.rows;
      const Numbers values = Normal(static_cast<size_t>(kRows) * columns);

      ThreadPool pool(1);
      const FloatRows expected(kRows, outputs);
      Linear(kScalarKernels, pool, kRows, columns)
          .Run(kRows, [&](int row, float* /*scratch*/) { return values.data() + row * columns; },
               {{weights.output, expected}});

      GpuBuffers buffers(gpu);
      const GpuWeights resident(gpu, weights, 0);
      const cuda::Inputs inputs = buffers.Inputs(kRows, columns);
      gpu.Launch({kRows}, cuda::kRowThreads,
                 cuda::PrepareArguments{Send(gpu, buffers, values, columns), columns, inputs});
      const auto product = [&](int rows) {
        const cuda::Floats out = buffers.Floats(rows, outputs);
        MultiplyOnGpu(gpu, inputs, rows, {{resident.output, out}});
        return Fetch(gpu, out.data, rows * out.stride);
      };
      const Numbers tiled = product(kRows);
      EXPECT_LT(WorstError(tiled, expected[0]), 1e-5);
      EXPECT_EQ(product(kMostStreamedRows),
                Numbers(tiled.begin(), tiled.begin() + kMostStreamedRows * outputs));
    }
  }
}

TEST_F(GpuKernels, EmbeddingsAreTheWeightsThemselves) {
  cuda::Gpu gpu;
  for (const WeightFormat& format : WeightFormats()) {
    const Weights weights = RandomModel({.layers = 0, .hidden_size = 512, .types = {format.type}});
    const GpuWeights resident(gpu, weights, 0);
    GpuBuffers buffers(gpu);
    const std::vector<cuda::Place> places = {
        {.token = 0}, {.token = 13}, {.token = 38}, {.token = 63}};
    auto* sent = buffers.Array<cuda::Place>(places.size());
    gpu.Upload(sent, places.data(), std::span(places).size_bytes());
    const cuda::Floats out = buffers.Floats(4, 512);
    gpu.Launch({4}, cuda::kRowThreads, cuda::EmbedArguments{sent, resident.embedding, 1, out});
    Numbers expected(4 * out.stride);
    for (size_t i = 0; i < places.size(); ++i) {
      UnpackRow(weights.embedding, places[i].token, &expected[i * 512]);
    }
    EXPECT_EQ(Fetch(gpu, out.data, expected.size()), expected) << format.name;
  }
}

TEST_F(GpuKernels, RoutesAreTheCpusEvenForTiesAndNaNs) {
  constexpr int kCount = 96;
  constexpr int kRows = 40;
  const Numbers odd = {NAN, INFINITY, -INFINITY, 0, -0.F, 1, 1, 2};
  Numbers scores = Normal(static_cast<size_t>(kRows) * kCount);
  for (int at = 0; at < 30 * kCount; ++at) scores[at] = odd[random() % (1 + at / kCount % 8)];
  cuda::Gpu gpu;
  GpuBuffers buffers(gpu);
  for (const auto& [active, weights] : {std::pair{1, RouteWeights::kAmongAll},
                                        {8, RouteWeights::kAmongChosen},
                                        {kMaxActiveExperts, RouteWeights::kAmongAll}}) {
    auto* routes = buffers.Array<Route>(static_cast<size_t>(kRows) * active);
    gpu.Launch({kRows}, cuda::kWarpLanes,
               cuda::ChooseExpertsArguments{
                   Send(gpu, buffers, scores, kCount), {}, kCount, active, weights, routes});
    const std::vector<Route> found = Fetch(gpu, routes, static_cast<size_t>(kRows) * active);
    std::vector<Route> expected(active);
    for (int row = 0; row < kRows; ++row) {
      ChooseRoutes(std::span(scores).subspan(row * kCount, kCount), weights, expected);
      for (int i = 0; i < active; ++i) {
        ASSERT_EQ(found[row * active + i].expert, expected[i].expert) << "row " << row;
        ASSERT_NEAR(found[row * active + i].weight, expected[i].weight, 1e-6) << "row " << row;
      }
    }
  }
}

// The shared expert is wide enough that a block takes its slices in two rounds.
TEST_F(GpuKernels, WarpDecodeMatchesTheGroupedPathAndTheScalarKernels) {
  using enum WeightType;
  struct Case {
    RandomShape shape;
    int rows;
    double tolerance;
  };
  cuda::Gpu gpu;
  for (const auto& [shape, rows, tolerance] :
       {Case{{.hidden_size = 64, .experts = {3, 2, 32}, .types = {kF32, kBF16}}, 70, 1e-5},
        Case{{.hidden_size = 32, .experts = {9, 7, 64, 2080}, .types = {kF16, kMXFP8}}, 2, 1e-5},
        Case{{.experts = {4, 2, 256, 96, RouteWeights::kAmongAll}, .types = {kQ4_K, kQ6_K}},
             5,
             0.01}}) {
    const Weights weights = RandomModel(shape);
    const Numbers values = Normal(static_cast<size_t>(rows) * shape.hidden_size);
    ThreadPool pool(1);
    const FloatRows expected(rows, shape.hidden_size);
    std::ranges::copy(values, expected[0]);
    Experts(weights.config, kScalarKernels, pool, rows).Run(weights.layers[0], expected, rows);

    GpuBuffers buffers(gpu);
    const GpuWeights resident(gpu, weights, 1);
    GpuFeedForward layer(gpu, weights, rows);
    const auto result = [&, count = rows, columns = shape.hidden_size](ExpertPath path) {
      const cuda::Floats residual = Send(gpu, buffers, values, columns);
      layer.Run(resident.layers[0], residual, count, path);
      return Fetch(gpu, residual.data, values.size());
    };
    const Numbers decoded = result(ExpertPath::kWarpDecode);
    EXPECT_LT(WorstError(decoded, expected[0]), tolerance) << rows << " rows";
    EXPECT_EQ(result(ExpertPath::kGrouped), decoded) << rows << " rows";
  }
}

}  // namespace
}  // namespace caret
