#include "engine/engine.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <future>
#include <random>

#include "engine/kv_cache.h"
#include "engine/transformer.h"
#include "kernels/isa.h"
#include "support/support.h"

namespace caret {
namespace {

using Tokens = std::vector<Token>;

struct TinyModel {
  explicit TinyModel(const std::string& name = "qwen2",
                     Quantization quantization = Quantization::kQ8_0)
      : weights(LoadWeights("tests/fixtures/models/" + name, quantization, silent)),
        tokenizer(Tokenizer::Load("tests/fixtures/models/" + name)) {}

  Engine Start(const EngineOptions& options = {.threads = 1}) const {
    return {weights, *tokenizer, options};
  }
  uint64_t Pages(int count) const { return count * KvPageBytes(weights, WeightType::kF16); }

  Progress silent;
  Weights weights;
  std::unique_ptr<Tokenizer> tokenizer;
};

// Between them: every activation format, sizes that need padding, biases, head norms and experts.
std::vector<TinyModel> EveryKind() {
  std::vector<TinyModel> models;
  for (const char* name : {"qwen2", "k-quants.gguf", "blocks.gguf", "qwen2moe"})
    models.emplace_back(name);
  models.emplace_back("qwen3moe", Quantization::kMXFP8);
  models.emplace_back("qwen3", Quantization::kNone);
  return models;
}

Tokens RandomTokens(std::mt19937& random, size_t count) {
  Tokens tokens(count);
  for (Token& token : tokens) token = static_cast<Token>(random() % 256);
  return tokens;
}

GenerationOptions Exactly(int tokens, uint64_t seed = 1) {
  return {.sampling = {.temperature = 2, .seed = seed}, .max_tokens = tokens, .ignore_eos = true};
}

// The tokens, and the bits of every log-probability.
std::vector<int32_t> Fingerprint(const Completion& completion) {
  std::vector<int32_t> bits = completion.tokens;
  for (const Logprobs& step : completion.logprobs) {
    bits.push_back(std::bit_cast<int32_t>(step.chosen.logprob));
    for (const TokenLogprob& other : step.top) {
      bits.insert(bits.end(), {other.token, std::bit_cast<int32_t>(other.logprob)});
    }
  }
  return bits;
}

// All logits at all positions of `tokens`, read in chunks of up to `chunk`, beside a stranger.
std::vector<float> AllLogits(const Weights& weights, const Kernels& kernels, const Tokens& tokens,
                             int threads, int chunk, std::mt19937& random) {
  ThreadPool pool(threads);
  Transformer transformer(weights, WeightType::kF16, kernels, pool, 2 * chunk);
  KvCache cache(KvPageBytes(weights, WeightType::kF16), 100);
  KvCache::Lease ours;
  KvCache::Lease theirs;
  const int length = static_cast<int>(tokens.size());
  EXPECT_TRUE(cache.Reserve(ours, length) && cache.Reserve(theirs, chunk));
  std::vector<float> logits;
  for (int at = 0; at < length;) {
    const int count = std::min(length - at, 1 + static_cast<int>(random() % chunk));
    const Tokens stranger = RandomTokens(random, random() % chunk);
    const int wanted = static_cast<int>(random() % (stranger.size() + 1));
    const std::vector<Chunk> chunks = {
        {stranger, 0, theirs.memory(), wanted},
        {std::span(tokens).subspan(at, count), at, ours.memory(), count}};
    EXPECT_TRUE(transformer.Forward(chunks, [] { return false; }));
    for (int i = 0; i < count; ++i) {
      const auto row = transformer.Logits(wanted + i);
      logits.insert(logits.end(), row.begin(), row.end());
    }
    at += count;
  }
  return logits;
}

TEST(EngineProperty, EveryLogitIgnoresBatchChunkAndThreads) {
  std::mt19937 random(11);
  for (const TinyModel& model : EveryKind()) {
    for (const std::string_view isa : SupportedIsas()) {
      const Tokens tokens = RandomTokens(random, isa == "scalar" ? 70 : 300);
      const auto expected = AllLogits(model.weights, KernelsFor(isa), tokens, 1, 1, random);
      for (const auto& [threads, chunk] : {std::pair{2, 5}, {3, 40}, {1, 150}}) {
        ASSERT_TRUE(AllLogits(model.weights, KernelsFor(isa), tokens, threads, chunk, random) ==
                    expected)
            << isa << ", " << threads << " threads, chunks of " << chunk;
      }
    }
  }
}

constexpr const char* kRecords = R"({"minItems": 9, "items": {"required": ["name", "age"],
    "properties": {"name": {"maxLength": 4}, "age": {"minimum": 3}}}})";

TEST(EngineProperty, SpeedNeverChangesTheAnswer) {
  std::mt19937 random(12);
  Usage total;
  for (const TinyModel& model : EveryKind()) {
    for (int round = 0; round < 6; ++round) {
      const KvType kv_type = round % 2 == 0 ? KvType::kF16
                             : round == 3   ? KvType::kQ8_0
                                            : KvType::kF32;
      const Tokens prompt = RandomTokens(random, 1 + random() % 280);
      GenerationOptions options = Exactly(40, random());
      options.logprobs = 20;
      if (round == 1) options.sampling.temperature = 0;
      if (round == 2) options.sampling = {1.5, 30, 0.95, 0.01, 1.3, 0.5, 0.2, {}, 9};
      if (round >= 4) options.form.choices = {{"[", kRecords, "]"}};
      if (round == 5) options.sampling.temperature = 0;
      GenerationOptions plain = options;
      plain.speculate = false;
      const Completion expected = model.Start({.threads = 1, .kv_type = kv_type, .batch_tokens = 1})
                                      .Generate(prompt, {}, plain);

      // The budget holds little more than one request, so they take pages from each other.
      Engine engine = model.Start({.threads = 1 + static_cast<int>(random() % 3),
                                   .kv_type = kv_type,
                                   .kv_budget_bytes = model.Pages(round % 2 == 0 ? 12 : 200),
                                   .batch_tokens = 1 + static_cast<int>(random() % 100)});
      std::vector<std::future<Completion>> answers;
      for (int i = 0; i < 4; ++i) {
        Tokens other(prompt.data(), prompt.data() + random() % prompt.size());
        other.push_back(7);
        Tokens draft = expected.tokens;
        draft.erase(draft.begin() + static_cast<int>(random() % 30));
        draft[random() % 39] = 3;
        options.priority = static_cast<Priority>(random() % 3);
        options.cache_prompt = i != 2;
        answers.push_back(std::async(std::launch::async, [&, other, draft, options] {
          engine.Generate(other, {}, Exactly(20));
          return engine.Generate(prompt, draft, options);
        }));
      }
      for (auto& answer : answers) {
        const Completion completion = answer.get();
        EXPECT_EQ(Fingerprint(completion), Fingerprint(expected)) << "round " << round;
        EXPECT_EQ(completion.text, expected.text);
        total.cached_tokens += completion.usage.cached_tokens;
        total.drafted_tokens += completion.usage.drafted_tokens;
        total.accepted_tokens += completion.usage.accepted_tokens;
      }
      EXPECT_EQ(engine.stats().kv_active_bytes, 0);
      EXPECT_LE(engine.stats().kv_resident_bytes, engine.stats().kv_budget_bytes);
    }
  }
  EXPECT_GT(total.cached_tokens, 0);
  EXPECT_GT(total.accepted_tokens, 0);
  EXPECT_GT(total.drafted_tokens, total.accepted_tokens);
}

TEST(EngineProperty, APromptScoresAsItWouldHaveBeenSampled) {
  std::mt19937 random(14);
  const TinyModel model;
  for (int round = 0; round < 12; ++round) {
    Engine engine =
        model.Start({.threads = 1, .batch_tokens = 1 + static_cast<int>(random() % 70)});
    GenerationOptions options = Exactly(100, random());
    options.logprobs = 3;
    const Completion sampled = engine.Generate(Tokens{7}, {}, options);

    Tokens prompt = {7};
    prompt.insert(prompt.end(), sampled.tokens.begin(), sampled.tokens.begin() + random() % 99);
    options.score_prompt = true;
    options.max_tokens = round % 3;
    const Completion scored = engine.Generate(prompt, {}, options);
    ASSERT_EQ(scored.logprobs.size(), prompt.size() + round % 3);
    const auto after_first = std::ssize(prompt) - 1;
    EXPECT_EQ(
        Fingerprint({.logprobs = {scored.logprobs.begin() + 1, scored.logprobs.end() - round % 3}}),
        Fingerprint(
            {.logprobs = {sampled.logprobs.begin(), sampled.logprobs.begin() + after_first}}));
    options.score_prompt = false;
    EXPECT_EQ(scored.tokens, engine.Generate(prompt, {}, options).tokens);
  }
}

class EngineTest : public testing::Test {
 protected:
  std::mt19937 random{13};
  TinyModel model;
};

TEST_F(EngineTest, WhatAFormDictatesIsDrafted) {
  const std::string fixed = "a sentence that the form dictates, and no prompt has: ";
  const GenerationOptions options = {.form = {.choices = {{fixed, R"({"type": "null"})"}}}};
  const Completion completion = model.Start().Generate(Tokens{7}, {}, options);
  EXPECT_EQ(completion.text, fixed + "null");
  EXPECT_EQ(completion.finish, Finish::kEndToken);
  EXPECT_GT(completion.usage.accepted_tokens, 0);
}

TEST_F(EngineTest, ReusesAPromptToTheTokenUnlessToldNotTo) {
  Engine engine = model.Start();
  Tokens prompt = RandomTokens(random, 100);
  GenerationOptions options = Exactly(1);
  EXPECT_EQ(engine.Generate(prompt, {}, options).usage.cached_tokens, 0);
  EXPECT_EQ(engine.Generate(prompt, {}, options).usage.cached_tokens, 99);
  prompt[77] = 260;
  EXPECT_EQ(engine.Generate(prompt, {}, options).usage.cached_tokens, 77);
  EXPECT_EQ(engine.stats().computed_tokens, 100 + 1 + 23);
  options.cache_prompt = false;
  EXPECT_EQ(engine.Generate(prompt, {}, options).usage.cached_tokens, 0);
}

TEST_F(EngineTest, NoTokensAtAllOnlyWarmsTheCache) {
  Engine engine = model.Start();
  const Tokens prompt = RandomTokens(random, 100);
  EXPECT_TRUE(engine.Generate(prompt, {}, Exactly(0)).tokens.empty());
  EXPECT_EQ(engine.Generate(prompt, {}, Exactly(1)).usage.cached_tokens, 99);
}

TEST_F(EngineTest, DeltasAddUpToTheCompletion) {
  Completion joined;
  const Completion whole =
      model.Start().Generate(RandomTokens(random, 200), {}, Exactly(50), [&](const Delta& delta) {
        joined.text += delta.text;
        joined.tokens.insert(joined.tokens.end(), delta.tokens.begin(), delta.tokens.end());
      });
  EXPECT_EQ(whole.tokens.size(), 50);
  EXPECT_EQ(whole.finish, Finish::kLength);
  EXPECT_EQ(joined.text, whole.text);
  EXPECT_EQ(joined.tokens, whole.tokens);
}

TEST_F(EngineTest, StopsInsideADraft) {
  Engine engine = model.Start();
  const Tokens prompt = {1, 2, 3};
  GenerationOptions options = Exactly(30);
  options.sampling.temperature = 50;
  const Tokens answer = engine.Generate(prompt, {}, options).tokens;
  options.ignore_eos = false;
  options.stop_tokens = {answer[3]};
  const Completion completion = engine.Generate(prompt, answer, options);
  EXPECT_EQ(completion.finish, Finish::kEndToken);
  EXPECT_EQ(completion.tokens, Tokens(answer.begin(), answer.begin() + 4));
}

TEST_F(EngineTest, EndsAtAStopStringAndLeavesItOut) {
  GenerationOptions options = {.max_tokens = 20, .stop_strings = {"xxx"}};
  options.sampling.logit_bias = {{model.tokenizer->Encode("x")[0], 100}};
  const Completion completion = model.Start().Generate(Tokens{1}, {}, options);
  EXPECT_EQ(completion.finish, Finish::kStopString);
  EXPECT_EQ(completion.text, "");
  EXPECT_EQ(completion.tokens.size(), 3);
}

TEST_F(EngineTest, TheBudgetBoundsTheContext) {
  Engine engine = model.Start({.threads = 1, .kv_budget_bytes = model.Pages(3)});
  EXPECT_EQ(engine.context_length(), 96);
  EXPECT_EQ(engine.Generate(RandomTokens(random, 90), {}, Exactly(50)).tokens.size(), 6);
  EXPECT_TRUE(Fails([&] { engine.Generate(RandomTokens(random, 120), {}, {}); },
                    Code::kContextOverflow, "120 tokens, but the context holds 96"));
  EXPECT_TRUE(Fails([&] { model.Start({.kv_budget_bytes = 10}); }, Code::kOutOfMemory, "10 B"));
}

TEST_F(EngineTest, RefusesBadRequestsAndGoesOn) {
  Engine engine = model.Start();
  const Tokens good = {1};
  EXPECT_TRUE(Fails([&] { engine.Generate({}, {}, {}); }, Code::kBadInput, "empty"));
  EXPECT_TRUE(Fails([&] { engine.Generate(Tokens{-1}, {}, {}); }, Code::kBadInput, "token -1"));
  EXPECT_TRUE(Fails([&] { engine.Generate(good, Tokens{9999}, {}); }, Code::kBadInput, "draft"));
  EXPECT_TRUE(Fails([&] { engine.Generate(good, {}, {.sampling = {.top_p = NAN}}); },
                    Code::kBadInput, "top_p"));
  GenerationOptions banned;
  for (Token token = 0; token < model.weights.config.vocab_size; ++token) {
    banned.sampling.logit_bias.emplace_back(token, -INFINITY);
  }
  EXPECT_TRUE(Fails([&] { engine.Generate(good, {}, banned); }, Code::kBadModel, "no token"));
  EXPECT_EQ(engine.Generate(good, {}, Exactly(2)).tokens.size(), 2);
}

TEST_F(EngineTest, ACancelledRequestComputesNothing) {
  Engine engine = model.Start();
  std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(engine.Generate(RandomTokens(random, 500), {}, {}, {}, stop.get_token()).finish,
            Finish::kCancelled);
  EXPECT_EQ(engine.stats().computed_tokens, 0);
  EXPECT_EQ(engine.stats().kv_active_bytes, 0);
}

TEST_F(EngineTest, AnErrorInTheReaderReachesTheCaller) {
  Engine engine = model.Start();
  const auto leave = [](const Delta&) { throw Error(Code::kIo, "the client left"); };
  EXPECT_TRUE(
      Fails([&] { engine.Generate(Tokens{1}, {}, Exactly(2000), leave); }, Code::kIo, "left"));
  EXPECT_EQ(engine.Generate(Tokens{1}, {}, Exactly(2)).tokens.size(), 2);
}

}  // namespace
}  // namespace caret
