// Times the CUDA back end on random weights: a layer of experts by both paths, and whole passes.
//
// usage: gpu_bench [--tiny]
// --tiny is for trying this program in the emulator, whose times mean nothing.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <string_view>

#include "engine/attention.h"
#include "engine/cuda/gpu_pass.h"
#include "engine/cuda/self_check.h"
#include "engine/random_model.h"
#include "kernels/isa.h"
#include "timing.h"

namespace caret {
namespace {

struct Plan {
  RandomShape mixture, dense;
  std::vector<int> batches, contexts;
  int prompt_tokens;
  int runs;
};

// Eight layers' active experts are larger than any GPU's cache. The dense model is Qwen3-1.7B's.
const Plan kFull = {Qwen3MoeShape(8, WeightType::kQ4_K),
                    {28, 2048, 16, 8, 128, 6144, 151936},
                    {1, 2, 4, 8, 16, 32},
                    {1000, 8000, 32000},
                    512,
                    31};
const Plan kTiny = {{.hidden_size = 64, .experts = {4, 2, 32}},
                    {.hidden_size = 64, .ffn_size = 64},
                    {1, 5},
                    {40},
                    8,
                    1};

void TimeLayer(cuda::Gpu& gpu, const Weights& weights, const Plan& plan) {
  const int most = plan.batches.back();
  const GpuWeights resident(gpu, weights, static_cast<int>(weights.layers.size()));
  GpuFeedForward experts(gpu, weights, most);
  GpuBuffers buffers(gpu);
  const cuda::Floats residual = buffers.Floats(most, weights.config.hidden_size);
  std::mt19937 random(1);
  std::vector<float> values(most * residual.stride);
  const LayerWeights& first = weights.layers[0];
  const auto bytes =
      static_cast<double>(weights.config.experts.active * PackedBytes(first.experts[0]));

  const auto seconds = [&](int rows, ExpertPath path,
                           decltype(&GpuFeedForward::Run) part = & GpuFeedForward::Run) {
    const auto queue = [&] {
      for (const GpuLayer& layer : resident.layers) (experts.*part)(layer, residual, rows, path);
    };
    std::vector<double> times;
    cuda::Gpu::Graph graph;
    for (int run = 0; run <= plan.runs; ++run) {
      for (float& value : values) value = std::normal_distribution<float>()(random);
      gpu.Upload(residual.data, values.data(), std::span(values).size_bytes());
      gpu.Wait();
      if (run == 0) {
        queue();
        graph = gpu.Record(queue);
        continue;
      }
      times.push_back(SecondsOf([&] {
        gpu.Replay(graph);
        gpu.Wait();
      }));
    }
    return Median(times) / static_cast<double>(resident.layers.size());
  };
  fmt::print("A layer of experts, with its norm and router:\n");
  for (const int rows : plan.batches) {
    const double decoded = seconds(rows, ExpertPath::kWarpDecode);
    const double grouped = seconds(rows, ExpertPath::kGrouped);
    fmt::print("  batch {:2}: warp decode {:7.1f} us, grouped {:7.1f} us: {:.2f}x", rows,
               1e6 * decoded, 1e6 * grouped, grouped / decoded);
    if (rows == 1) {
      const double routing = seconds(rows, ExpertPath::kWarpDecode, &GpuFeedForward::RouteRows);
      fmt::print(
          " (goal 1.84x)\n    the layer reads at {:.0f}% of the memory's peak, and its two kernels "
          "without the norm and router at {:.0f}% (goal 70%)",
          100 * bytes / decoded / gpu.PeakBytesPerSecond(),
          100 * bytes / (decoded - routing) / gpu.PeakBytesPerSecond());
    }
    fmt::print("\n");
  }
}

// Attention takes as long over zeros as over anything else.
void TimePasses(cuda::Gpu& gpu, const Weights& weights, const Plan& plan, ThreadPool& pool) {
  const Kernels& kernels = KernelsFor(ChosenIsa());
  const int layers = static_cast<int>(weights.layers.size());
  const double disagreement =
      GpuDisagreement(gpu, weights, layers, WeightType::kF16, kernels, pool);
  fmt::print("  differs from the CPU by {:.2f}% (tolerance {:.0f}%)\n", 100 * disagreement,
             100 * kGpuTolerance);
  if (!(disagreement <= kGpuTolerance)) throw std::runtime_error("the GPU disagrees with the CPU");

  GpuPass pass(gpu, weights, WeightType::kF16, kernels, pool, plan.prompt_tokens);
  pass.Upload(layers);
  const size_t page_bytes = KvPageBytes(weights, WeightType::kF16);
  std::vector<std::byte*> pages((plan.contexts.back() + plan.prompt_tokens) / kPagePositions + 1);
  GpuPages store(gpu, page_bytes, static_cast<int>(pages.size()));
  for (std::byte*& page : pages) gpu.Zero(page = store.NewPage(), page_bytes);
  std::mt19937 random(2);
  const auto seconds = [&](int position, int count, int runs) {
    std::vector<Token> tokens(count);
    return MedianSeconds(runs, [&] {
      for (Token& token : tokens) token = static_cast<Token>(random() % weights.config.vocab_size);
      const Chunk chunk = {tokens, position, pages, 1};
      pass.Forward({&chunk, 1}, [] { return false; });
    });
  };
  const double short_decode = seconds(0, 1, plan.runs);
  fmt::print(
      "  no context: decode {:.0f} tokens/s, at {:.0f}% of the memory's peak; prefill {:.0f}\n",
      1 / short_decode,
      100 * static_cast<double>(BytesReadByOneToken(weights)) / short_decode /
          gpu.PeakBytesPerSecond(),
      plan.prompt_tokens / seconds(0, plan.prompt_tokens, std::min(plan.runs, 5)));
  for (const int context : plan.contexts) {
    fmt::print("  after {} tokens: decode {:.0f} tokens/s; prefill {:.0f}\n", context,
               1 / seconds(context, 1, plan.runs),
               plan.prompt_tokens / seconds(context, plan.prompt_tokens, std::min(plan.runs, 3)));
  }
}

void Measure(const Plan& plan) {
  cuda::Gpu gpu;
  ThreadPool pool(0);
  fmt::print("{}, sm_{}, {:.0f} GB/s at its peak. The weights are random.\n", gpu.name(),
             gpu.architecture(), gpu.PeakBytesPerSecond() / 1e9);
  {
    const Weights mixture = RandomModel(plan.mixture);
    TimeLayer(gpu, mixture, plan);
    fmt::print("The mixture, of {} layers:\n", plan.mixture.layers);
    TimePasses(gpu, mixture, plan, pool);
  }
  fmt::print("The dense model:\n");
  TimePasses(gpu, RandomModel(plan.dense), plan, pool);
}

}  // namespace
}  // namespace caret

int main(int argc, char** argv) {
  try {
    const bool is_tiny = argc == 2 && std::string_view(argv[1]) == "--tiny";
    if (argc > 1 && !is_tiny) throw std::invalid_argument("usage: [--tiny]");
    caret::Measure(is_tiny ? caret::kTiny : caret::kFull);
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpu_bench: {}\n", error.what());
    return 2;
  }
}
