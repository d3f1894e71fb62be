// Times what a completion costs besides the model's arithmetic: keystroke_bench MODEL SOURCE_FILE
//
// The prompt is a gap in the file, with 1,500 tokens before it and 500 after. daemon_bench has the
// cost of the way to the daemon.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "base/file.h"
#include "engine/kv_cache.h"
#include "engine/sequence.h"
#include "engine/transformer.h"
#include "kernels/isa.h"
#include "models/prompt/prompt_encoder.h"
#include "timing.h"

namespace caret {
namespace {

constexpr size_t kMostFileBytes = 10'000'000;
constexpr size_t kTokensBefore = 1500;
constexpr size_t kTokensAfter = 500;

void Time(std::string_view what, size_t runs, const std::function<void()>& work) {
  fmt::print("{:7.3f} ms  {}\n", MedianSeconds(static_cast<int>(runs), work) * 1e3, what);
}

InfillPrompt GapIn(const Tokenizer& tokenizer, const char* path) {
  const std::vector<Token> tokens = tokenizer.Encode(ReadFile(path, kMostFileBytes));
  if (tokens.size() < kTokensBefore + kTokensAfter)
    throw std::length_error("the file is too short");
  InfillPrompt gap{.middle_start = "\n    retu", .path = path, .heal = true, .or_prefix = true};
  for (size_t i = 0; i < kTokensBefore + kTokensAfter; ++i) {
    (i < kTokensBefore ? gap.prefix : gap.suffix) += tokenizer.Bytes(tokens[i]);
  }
  return gap;
}

void Measure(const char* model, const char* source) {
  constexpr size_t kRuns = 101;
  Progress silent;
  const Weights weights = LoadWeights(model, Quantization::kQ8_0, silent);
  const std::unique_ptr<Tokenizer> tokenizer = Tokenizer::Load(model);
  const Sequence::Setting setting{KernelsFor(ChosenIsa()), *tokenizer, weights.config.vocab_size,
                                  weights.config.context_length};
  const PromptEncoder encoder(*tokenizer, "");
  const Prompt gap = GapIn(*tokenizer, source);

  Time("sort the vocabulary, once for a model", 1, [&] { tokenizer->StartingWith(""); });
  EncodedPrompt prompt;
  Time("write, tokenize and heal the prompt", kRuns,
       [&] { prompt = encoder.Encode(gap, setting.context_length); });
  Time("check it, and index it for drafts", kRuns,
       [&] { Sequence(setting, prompt.tokens, {}, {.healed_bytes = prompt.healed_bytes}); });

  const int length = static_cast<int>(prompt.tokens.size());
  KvCache cache(KvPageBytes(weights, WeightType::kF16), length);
  KvCache::Lease lease;
  cache.Reserve(lease, length);
  cache.Commit(lease, prompt.tokens);
  cache.Release(lease, prompt.tokens);
  Time("find its pages, and copy the last", kRuns, [&] {
    cache.Match(lease, std::span(prompt.tokens).first(length - 1));
    cache.Release(lease, prompt.tokens);
  });

  std::mt19937 random(1);
  std::vector<float> logits(setting.vocab_size);
  for (float& logit : logits) logit = std::normal_distribution<float>()(random);
  Sampler sampler(setting.kernels, {}, {});
  Time("choose a token", kRuns, [&] { sampler.Next(logits); });
  Time("choose a token, with its logprob", kRuns, [&] { sampler.NextWithLogprobs(logits, 0); });
  Time("the same, with two alternatives", kRuns, [&] { sampler.NextWithLogprobs(logits, 2); });
  Time("hold a token to a space, the widest case of healing", kRuns,
       [&] { Healing(*tokenizer, " ").Constrain(logits); });
  fmt::print("The prompt has {} tokens, and the vocabulary {}.\n", length, setting.vocab_size);
}

}  // namespace
}  // namespace caret

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::invalid_argument("usage: MODEL SOURCE_FILE");
    caret::Measure(argv[1], argv[2]);
  } catch (const std::exception& error) {
    fmt::print(stderr, "keystroke_bench: {}\n", error.what());
    return 2;
  }
}
