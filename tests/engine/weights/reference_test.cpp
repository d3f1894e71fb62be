// Runs each architecture, file format and number format, and compares with `transformers`.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/cuda/test_gpu.h"
#include "engine/engine.h"
#include "engine/files/json_file.h"
#include "engine/weights/model_files.h"

namespace caret {
namespace {

// Float32 throughout differs only by rounding. Quantized weights bring 8-bit activations.
constexpr float kExact = 2e-4F;
constexpr float kQuantized = 0.2F;

class Reference : public ModelTest {
 protected:
  // The largest error in the log-probability of any likely token, at any position of a prompt.
  float WorstError(const std::string& model, const std::string& reference,
                   Quantization quantization = Quantization::kNone,
                   const std::function<void(Weights&)>& spoil = {}) {
    const nlohmann::json expected = ReadJsonFile(ModelFixture(reference + ".json"));
    const auto prompt = expected["prompt"].get<std::vector<Token>>();
    Weights weights = Load(ModelFixture(model), quantization);
    if (spoil) spoil(weights);
    const auto tokenizer = Tokenizer::Load(ModelFixture(model));
    Engine engine(weights, *tokenizer, options);

    std::vector<float> errors(prompt.size());
    for (size_t at = 0; at < prompt.size(); ++at) {
      float& worst = errors[at];
      const Completion next =
          engine.Generate(std::span(prompt).first(at + 1), {},
                          {.max_tokens = 1, .ignore_eos = true, .logprobs = 20});
      const std::vector<TokenLogprob>& top = next.logprobs.at(0).top;
      for (size_t rank = 0; rank < expected["tokens"][at].size(); ++rank) {
        const auto token = expected["tokens"][at][rank].get<Token>();
        const auto found = std::ranges::find(top, token, &TokenLogprob::token);
        const float wanted = expected["logprobs"][at][rank];
        const bool is_lost = found == top.end() || std::isnan(found->logprob);
        worst = is_lost ? INFINITY : std::max(worst, std::abs(found->logprob - wanted));
      }
    }
    std::ranges::sort(errors);
    return errors[errors.size() - 1 - spared_positions];
  }

  EngineOptions options = {.threads = 1, .kv_type = KvType::kF32};
  // Rounding can tip a near tie in a router, and then that position is quite another.
  int spared_positions = 0;
};

class GpuReference : public Reference, protected ChosenGpu {};

TEST_F(Reference, Llama) {
  EXPECT_LT(WorstError("llama", "llama"), kExact);
  EXPECT_LT(WorstError("llama-00002-of-00003.gguf", "llama"), kExact);
  EXPECT_LT(WorstError("llama", "llama", Quantization::kQ8_0), kQuantized);
}

TEST_F(Reference, Qwen2) {
  EXPECT_LT(WorstError("qwen2", "qwen2"), kExact);
  EXPECT_LT(WorstError("qwen2.gguf", "qwen2"), kExact);
  EXPECT_LT(WorstError("qwen2", "qwen2", Quantization::kQ8_0), kQuantized);
}

TEST_F(Reference, Qwen3) {
  EXPECT_LT(WorstError("qwen3", "qwen3"), kExact);
  EXPECT_LT(WorstError("qwen3.gguf", "qwen3"), kExact);
  EXPECT_LT(WorstError("qwen3", "qwen3", Quantization::kQ8_0), kQuantized);
}

TEST_F(Reference, MixturesOfExperts) {
  for (const std::string name : {"qwen3moe", "qwen2moe", "granitemoe", "mixtral"}) {
    spared_positions = 0;
    EXPECT_LT(WorstError(name, name), kExact) << name;
    EXPECT_LT(WorstError(name + ".gguf", name), kExact) << name;
    spared_positions = 7;
    EXPECT_LT(WorstError(name, name, Quantization::kQ8_0), 2 * kQuantized) << name;
  }
}

TEST_F(Reference, WouldNoticeWrongRoutingWeightsOrYarn) {
  spared_positions = 7;
  const auto error = [&](const std::string& model, const std::function<void(Weights&)>& spoil) {
    return WorstError(model, model, Quantization::kNone, spoil);
  };
  EXPECT_GT(
      error("qwen3moe", [](Weights& w) { w.config.experts.weights = RouteWeights::kAmongAll; }),
      0.1);
  EXPECT_GT(error("qwen3moe", [](Weights& w) { w.config.attention_scale = 0.25; }), 0.1);
  EXPECT_GT(
      error("qwen2moe", [](Weights& w) { w.layers[0].shared_router = w.layers[2].shared_router; }),
      0.1);
}

TEST_F(Reference, MxFp8AndAnEightBitCache) {
  EXPECT_LT(WorstError("llama", "llama", Quantization::kMXFP8), 4 * kQuantized);
  options.kv_type = KvType::kQ8_0;
  for (const std::string name : {"llama", "qwen2"}) EXPECT_LT(WorstError(name, name), kQuantized);
}

TEST_F(GpuReference, EveryArchitecture) {
  options.device = Device::kCuda;
  for (const std::string name : {"llama", "qwen3moe", "qwen2moe", "granitemoe"}) {
    EXPECT_LT(WorstError(name, name), kExact) << name;
  }
  EXPECT_LT(WorstError("k-quants.gguf", "k-quants"), kQuantized);
}

TEST_F(Reference, QuantizedGguf) {
  EXPECT_LT(WorstError("blocks.gguf", "blocks"), kQuantized);
  EXPECT_LT(WorstError("k-quants.gguf", "k-quants"), kQuantized);
}

TEST_F(Reference, WouldNoticeAWrongRopeBiasOrNorm) {
  const auto error = [&](const std::string& model, const std::function<void(Weights&)>& spoil) {
    return WorstError(model, model, Quantization::kNone, spoil);
  };
  EXPECT_GT(error("llama", [](Weights& w) { w.config.rope_frequencies[5] *= 8; }), kQuantized);
  EXPECT_GT(error("llama", [](Weights& w) { w.layers[1].attention_output_bias = {}; }), kQuantized);
  EXPECT_GT(error("qwen2", [](Weights& w) { w.layers[0].key_bias = w.layers[1].key_bias; }),
            kQuantized);
  EXPECT_GT(error("qwen3", [](Weights& w) { w.layers[0].key_norm = w.layers[0].query_norm; }),
            kQuantized);
  EXPECT_GT(error("qwen3", [](Weights& w) { w.config.rms_epsilon = 1e-6F; }), kExact);
}

}  // namespace
}  // namespace caret
