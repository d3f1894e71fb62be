// The scheduler, stepped by hand so that the order of events is certain.
#include "engine/scheduler.h"

#include <gtest/gtest.h>

#include "engine/transformer.h"
#include "kernels/isa.h"

namespace caret {
namespace {

class SchedulerTest : public testing::Test {
 protected:
  static constexpr int kBatch = 16;
  static constexpr int kPages = 8;
  static constexpr const char* kModel = "tests/fixtures/models/qwen2.gguf";

  // The sequence lives until it has ended. Each prompt differs from the others from its start.
  const Sequence& Add(int prompt_tokens, int answer_tokens, Priority priority = Priority::kNormal) {
    auto sequence = std::make_unique<Sequence>(
        Sequence::Setting{kernels, *tokenizer, weights.config.vocab_size, kPages * kPagePositions},
        std::vector<Token>(prompt_tokens, ++added), std::span<const Token>(),
        GenerationOptions{.max_tokens = answer_tokens,
                          .ignore_eos = true,
                          .speculate = false,
                          .logprobs = 0,
                          .score_prompt = score_prompt,
                          .priority = priority,
                          .tenant = tenant});
    const Sequence& made = *sequence;
    scheduler.Add(std::move(sequence));
    return made;
  }

  // Returns the tokens computed.
  uint64_t Step(bool overtaken = false) {
    const uint64_t before = scheduler.computed_tokens();
    scheduler.Step([&](Priority) { return overtaken; });
    scheduler.Retire([this](int count, int) { running = count; });
    return scheduler.computed_tokens() - before;
  }

  Progress silent;
  const Kernels& kernels = KernelsFor(ChosenIsa());
  Weights weights = LoadWeights(kModel, Quantization::kNone, silent);
  std::unique_ptr<Tokenizer> tokenizer = Tokenizer::Load(kModel);
  ThreadPool pool{1};
  Transformer transformer{weights, WeightType::kF16, kernels, pool, kBatch};
  KvCache cache{KvPageBytes(weights, WeightType::kF16), kPages};
  Scheduler scheduler{transformer, cache, kBatch};
  int added = 0;
  int running = 0;
  bool score_prompt = false;
  uint64_t tenant = 0;
};

TEST_F(SchedulerTest, ALongPassIsOnlyForAPromptThatHoldsUpNoAnswer) {
  Transformer wide(weights, WeightType::kF16, kernels, pool, 150);
  Scheduler of_mixture(wide, cache, 150);
  const auto add = [&](Token token, int length) {
    of_mixture.Add(std::make_unique<Sequence>(
        Sequence::Setting{kernels, *tokenizer, weights.config.vocab_size, kPages * kPagePositions},
        std::vector<Token>(length, token), std::span<const Token>(),
        GenerationOptions{.max_tokens = 9, .ignore_eos = true, .speculate = false}));
    const uint64_t before = of_mixture.computed_tokens();
    of_mixture.Step([](Priority) { return false; });
    return of_mixture.computed_tokens() - before;
  };
  EXPECT_EQ(add(1, 100), 100);
  EXPECT_EQ(add(2, 100), kSharedPassTokens);
}

TEST_F(SchedulerTest, ATenantsKeystrokesDoNotHoldUpAnothersQuestion) {
  tenant = 1;
  for (int i = 0; i < 3; ++i) Add(200, 5, Priority::kKeystroke);
  Step();
  EXPECT_TRUE(scheduler.WouldYieldTo({.priority = Priority::kBackground, .tenant = 2}));
  EXPECT_FALSE(scheduler.WouldYieldTo({.priority = Priority::kKeystroke, .tenant = 1}));
  tenant = 2;
  const Sequence& question = Add(5, 5, Priority::kBackground);
  EXPECT_EQ(Step(), 5);
  EXPECT_EQ(question.room(), 4);
}

TEST_F(SchedulerTest, ACancelledPassCountsAgainstItsTenant) {
  tenant = 1;
  Add(100, 5).mailbox()->Cancel();
  tenant = 2;
  const Sequence& question = Add(5, 5);
  EXPECT_EQ(Step(), 0);
  tenant = 1;
  Add(100, 5);
  Step();
  EXPECT_EQ(question.room(), 4);
}

TEST_F(SchedulerTest, TenantsAnswersShareAPass) {
  for (tenant = 1; tenant <= 3; ++tenant) Add(1, 100);
  for (int step = 0; step < 3; ++step) Step();
  EXPECT_EQ(Step(), 3);
}

TEST_F(SchedulerTest, TenantsWhoTogetherNeedMorePagesThanThereAreAllFinish) {
  std::vector<std::shared_ptr<Mailbox>> answers;
  for (const int each : {1, 2, 3, 1, 2}) {
    tenant = each;
    answers.push_back(Add(200, 20, each == 2 ? Priority::kKeystroke : Priority::kNormal).mailbox());
  }
  for (int step = 0; step < 2000 && !scheduler.idle(); ++step) Step();
  ASSERT_TRUE(scheduler.idle());
  for (const auto& answer : answers) EXPECT_EQ(answer->Read({}).tokens.size(), 20);
}

TEST_F(SchedulerTest, OnlyTheSameTenantIsServedFromTheCache) {
  const auto cached = [&](uint64_t whose) {
    tenant = whose;
    added = 0;
    const auto answer = Add(70, 1).mailbox();
    while (!scheduler.idle()) Step();
    return answer->Read({}).usage.cached_tokens;
  };
  EXPECT_EQ(cached(1), 0);
  EXPECT_EQ(cached(2), 0);
  EXPECT_EQ(cached(1), 69);
}

TEST(FairShare, UnusedTimeCountsForASecondAtMost) {
  FairShare share;
  share.Join(1);
  share.Charge(1, 100);
  share.Join(2);
  EXPECT_DOUBLE_EQ(share.Standing(1) - share.Standing(2), 1);
  share.Charge(2, 3);
  share.Leave(2);
  share.Join(2);  // Leaving wipes no debt.
  EXPECT_DOUBLE_EQ(share.Standing(2) - share.Standing(1), 2);
}

TEST_F(SchedulerTest, ALongPromptIsReadInChunksWhileAStreamGoesOn) {
  const Sequence& stream = Add(1, 50);
  Step();
  Add(100, 5);
  for (int step = 2; step <= 6; ++step) {
    EXPECT_EQ(Step(), kBatch);
    EXPECT_EQ(stream.room(), 50 - step);
  }
}

TEST_F(SchedulerTest, AShortPromptDoesNotWaitForALongOne) {
  Add(200, 5);
  Step();
  const Sequence& question = Add(kBatch, 5);
  EXPECT_EQ(Step() + Step(), 2 * kBatch);
  EXPECT_EQ(question.room(), 4);
}

TEST_F(SchedulerTest, PromptsOfLikeLengthAreReadInTurn) {
  const Sequence& first = Add(4 * kBatch, 5);
  Add(3 * kBatch, 5);
  for (int step = 0; step < 4; ++step) Step();
  EXPECT_EQ(first.room(), 4);
}

TEST_F(SchedulerTest, AKeystrokeOvertakesAnAgent) {
  const Sequence& agent = Add(1, 50);
  Step();
  const auto keystroke = Add(20, 3, Priority::kKeystroke).mailbox();
  for (int step = 0; step < 4; ++step) Step();
  EXPECT_EQ(agent.room(), 49);
  EXPECT_EQ(keystroke->Read({}).tokens.size(), 3);
  Step();
  EXPECT_EQ(agent.room(), 48);
}

TEST_F(SchedulerTest, AKeystrokeTakesTheAgentsPagesWhenItMust) {
  const Sequence& agent = Add(200, 50);
  const auto agent_answer = agent.mailbox();
  while (agent.room() == 50) Step();
  const auto keystroke = Add(200, 2, Priority::kKeystroke).mailbox();
  for (int step = 0; step < 14; ++step) Step();
  EXPECT_EQ(running, 0);
  EXPECT_EQ(keystroke->Read({}).tokens.size(), 2);
  while (!scheduler.idle()) Step();
  EXPECT_EQ(agent_answer->Read({}).tokens.size(), 50);
}

TEST_F(SchedulerTest, ScoringGoesOnWhereItLostItsPages) {
  score_prompt = true;
  const auto scores = [&](int rival_tokens) {
    added = 0;
    const auto answer = Add(200, 0).mailbox();
    for (int step = 0; step < 10; ++step) Step();
    Add(rival_tokens, 1, Priority::kKeystroke);
    while (!scheduler.idle()) Step();
    std::vector<float> all;
    for (const Logprobs& position : answer->Read({}).logprobs)
      all.push_back(position.chosen.logprob);
    return all;
  };
  const std::vector<float> undisturbed = scores(1);
  EXPECT_EQ(undisturbed.size(), 200);
  EXPECT_EQ(scores(200), undisturbed);
}

TEST_F(SchedulerTest, PassesShrinkWhileTheyAreOvertaken) {
  Add(100, 1);
  EXPECT_EQ(Step(true), 0);
  EXPECT_EQ(Step(), kBatch / 2);
  EXPECT_EQ(Step(), kBatch);
}

TEST_F(SchedulerTest, CancellingDuringPrefillStopsTheWork) {
  const auto answer = Add(200, 5).mailbox();
  Step();
  answer->Cancel();
  EXPECT_EQ(Step(), 0);
  EXPECT_TRUE(scheduler.idle());
  EXPECT_EQ(cache.leased_pages(), 0);
  EXPECT_EQ(answer->Read({}).finish, Finish::kCancelled);
}

TEST_F(SchedulerTest, ACancelledPromptKeepsWhatWasRead) {
  const auto warming = Add(200, 0, Priority::kBackground).mailbox();
  const uint64_t read = Step() + Step() + Step();
  warming->Cancel();
  Step();
  added = 0;
  const auto answer = Add(200, 1).mailbox();
  while (!scheduler.idle()) Step();
  EXPECT_EQ(answer->Read({}).usage.cached_tokens, read);
}

TEST_F(SchedulerTest, MoreRequestsThanFitAllEnd) {
  std::vector<std::shared_ptr<Mailbox>> answers(40);
  for (auto& answer : answers) answer = Add(30, 40).mailbox();
  while (!scheduler.idle()) Step();
  for (const auto& answer : answers) EXPECT_EQ(answer->Read({}).tokens.size(), 40);
  EXPECT_LT(scheduler.computed_tokens(), 2 * 40 * 70);
}

}  // namespace
}  // namespace caret
