// Each letter is a token.
#include "engine/drafter.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "engine/step_cost.h"

namespace caret {
namespace {

using Tokens = std::vector<Token>;

std::string Next(std::string_view draft, std::string_view prompt, std::string_view answer) {
  Drafter drafter(Tokens(draft.begin(), draft.end()), Tokens(prompt.begin(), prompt.end()));
  for (const char token : answer) drafter.Observe(token);
  std::string next;
  for (const Guess& guess : drafter.Propose(4)) next += static_cast<char>(guess.token);
  return next;
}

TEST(Drafter, FollowsTheDraftToItsEnd) {
  EXPECT_EQ(Next("abcdefghij", "?", ""), "abcd");
  EXPECT_EQ(Next("abcdefghij", "?", "abcdefgh"), "ij");
}

TEST(Drafter, ResumesAtOnceAfterAChange) {
  EXPECT_EQ(Next("abcdefghijklm", "?", "abcX"), "efgh");
  EXPECT_EQ(Next("abcdefghijklm", "?", "abcXYZd"), "efgh");
  EXPECT_EQ(Next("abcdefghijklm", "?", "abch"), "ijkl");
}

TEST(Drafter, KeepsItsPlaceAmongRepeatedLines) {
  EXPECT_EQ(Next("if 1;if 2;if 3;if 4;if 5;", "?", "if 1;if 2;if X;i"), "f 4;");
}

TEST(Drafter, FindsABlockThatMoved) {
  EXPECT_EQ(Next("abcdefgh" + std::string(500, '.') + "stuvwxyz", "?", "abcstu"), "vwxy");
}

TEST(Drafter, LooksInThePromptAndTheAnswer) {
  EXPECT_EQ(Next("", "say: hello there. ok", "hel"), "lo t");
  EXPECT_EQ(Next("", "?", "xyxyx"), "yxyx");
  EXPECT_EQ(Next("", "?", "abc"), "");
}

TEST(Drafter, CopesWithOneTokenOverAndOver) {
  Drafter drafter(Tokens(200000, 5), Tokens{1});
  for (int i = 0; i < 20000; ++i) drafter.Observe(i % 3 == 0 ? 6 : 5);
  EXPECT_FALSE(drafter.Propose(4).empty());
}

TEST(DrafterProperty, FindsItsPlaceWithinThreeTokensOfAChange) {
  std::mt19937 random(3);
  for (int round = 0; round < 200; ++round) {
    Tokens draft(300);
    for (Token& token : draft) token = static_cast<Token>(random() % 200);
    Drafter drafter(draft, Tokens{1});
    size_t at = 0;
    for (int change = 0; change < 5; ++change) {
      for (int kept = 0; kept < 20; ++kept, ++at) {
        if (kept >= 3) {
          ASSERT_EQ(drafter.Propose(1).at(0).token, draft[at]) << "round " << round;
        }
        drafter.Observe(draft[at]);
      }
      at += random() % 30;
      for (size_t added = random() % 8; added > 0; --added) {
        drafter.Observe(static_cast<Token>(random() % 200));
      }
    }
  }
}

// The draft to verify after an answer that differed from it at every `period`-th token.
int DraftSize(int period, const StepCost& cost = {}) {
  Tokens draft(1000);
  std::iota(draft.begin(), draft.end(), 0);
  Drafter drafter(draft, Tokens{1});
  for (int at = 0; at < 603; ++at) drafter.Observe(at % period == 0 ? 5000 + at : at);
  return cost.WorthVerifying(drafter.Propose(63), 1);
}

TEST(Drafter, DraftsGrowWhileTheyFareWell) {
  EXPECT_GT(DraftSize(1000), 2 * DraftSize(4));
  EXPECT_EQ(DraftSize(1), 0);
}

TEST(StepCost, DraftsAreLongerWhereArithmeticIsCheap) {
  const auto machine = [](double token_seconds) {
    StepCost cost;
    cost.Record(1, 1);
    cost.Record(64, 64 * token_seconds);
    return cost;
  };
  EXPECT_GT(DraftSize(100, machine(0.04)), 2 * DraftSize(100, machine(0.5)));
}

TEST(StepCost, DraftsAreShorterWhereEachTokenBringsNewExperts) {
  const auto machine = [](const ExpertLoad& load, double experts_read) {
    StepCost cost(load);
    cost.Record(1, 1);
    cost.Record(512, 512 * 0.05);
    for (int pass = 0; pass < 20; ++pass) cost.Record(8, 1, experts_read);
    return cost;
  };
  const ExpertLoad load = {.share = 0.6, .active = 8, .count = 128};
  const int among_strangers = DraftSize(6, machine(load, 52));
  EXPECT_LT(among_strangers, DraftSize(6, machine(load, 10)));
  EXPECT_LT(among_strangers, DraftSize(6, machine({}, 0)));
}

}  // namespace
}  // namespace caret
