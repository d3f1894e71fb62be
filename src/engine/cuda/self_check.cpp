#include "engine/cuda/self_check.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "engine/cuda/gpu_pass.h"
#include "engine/transformer.h"

namespace caret {
namespace {

constexpr size_t kMostCheckedLayers = 3;
constexpr int kCheckedVocabulary = 1024;
constexpr int kPromptTokens = 41;  // More than a page, and more than a tile.
constexpr int kSingleTokens = 5;

struct Sample {
  Weights weights;
  int first_host_layer = 0;
};

Sample SampleOf(const Weights& weights, int first_host_layer) {
  Sample sample = {{weights.config, weights.embedding, {}, weights.output_norm, weights.output}};
  const int vocabulary = std::min(weights.config.vocab_size, kCheckedVocabulary);
  sample.weights.config.vocab_size = sample.weights.embedding.rows = vocabulary;
  sample.weights.output.rows = vocabulary;
  std::set<std::vector<WeightType>> mixes;
  for (const LayerWeights& layer : weights.layers) {
    const FeedForward& block = layer.experts.empty() ? layer.dense : layer.experts.front();
    mixes.insert({layer.query.type, layer.key.type, layer.value.type, layer.attention_output.type,
                  block.gate.type, block.up.type, block.down.type});
    if (mixes.size() == sample.weights.layers.size()) continue;
    sample.weights.layers.push_back(layer);
    if (&layer - weights.layers.data() < first_host_layer) ++sample.first_host_layer;
    if (mixes.size() == kMostCheckedLayers) break;
  }
  return sample;
}

std::vector<std::vector<float>> LogitsOfSample(ForwardPass& pass, PageStore& store,
                                               int vocabulary) {
  const std::array pages = {store.NewPage(), store.NewPage()};
  std::vector<Token> tokens(kPromptTokens + kSingleTokens);
  for (size_t i = 0; i < tokens.size(); ++i)
    tokens[i] = static_cast<Token>((300 + 17 * i) % vocabulary);
  std::vector<std::vector<float>> logits;
  for (int at = 0, count = kPromptTokens; at < std::ssize(tokens); at += count, count = 1) {
    const Chunk chunk = {std::span(tokens).subspan(at, count), at, pages, count};
    pass.Forward({&chunk, 1}, [] { return false; });
    for (int i = 0; i < count; ++i)
      logits.emplace_back(pass.Logits(i).begin(), pass.Logits(i).end());
  }
  return logits;
}

double RelativeError(std::span<const float> found, std::span<const float> wanted) {
  double errors = 0;
  double squares = 0;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (!std::isfinite(wanted[i])) {
      throw Error(Code::kBadModel,
                  "this model gives numbers that are not finite. Its file is damaged.");
    }
    if (!std::isfinite(found[i])) return INFINITY;
    errors += std::pow(found[i] - wanted[i], 2);
    squares += std::pow(wanted[i], 2);
  }
  return errors == 0 ? 0 : std::sqrt(errors / squares);
}

double MedianError(std::span<double> errors) {
  std::ranges::sort(errors);
  return std::isinf(errors.back()) ? errors.back() : errors[errors.size() / 2];
}

}  // namespace

double GpuDisagreement(cuda::Gpu& gpu, const Weights& weights, int first_host_layer,
                       WeightType kv_type, const Kernels& kernels, ThreadPool& pool) {
  const Sample sample = SampleOf(weights, first_host_layer);
  const int vocabulary = sample.weights.config.vocab_size;
  const size_t page_bytes = KvPageBytes(sample.weights, kv_type);

  GpuPass on_gpu(gpu, sample.weights, kv_type, kernels, pool, kPromptTokens);
  on_gpu.Upload(sample.first_host_layer);
  GpuPages gpu_pages(gpu, page_bytes, 2);
  const auto found = LogitsOfSample(on_gpu, gpu_pages, vocabulary);

  Transformer on_cpu(sample.weights, kv_type, kernels, pool, kPromptTokens);
  HostPages host_pages(page_bytes);
  const auto wanted = LogitsOfSample(on_cpu, host_pages, vocabulary);

  std::vector<double> errors;
  for (size_t i = 0; i < wanted.size(); ++i) errors.push_back(RelativeError(found[i], wanted[i]));
  const auto prompt = std::span(errors).first(kPromptTokens);
  return std::max({MedianError(prompt.first(cuda::kTileRows)),
                   MedianError(prompt.subspan(cuda::kTileRows)),
                   MedianError(std::span(errors).last(kSingleTokens))});
}

}  // namespace caret
