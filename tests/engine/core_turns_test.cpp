#include "engine/core_turns.h"

#include <thread>

#include "support/support.h"

namespace caret {
namespace {

constexpr std::chrono::milliseconds kNow(0);
constexpr std::chrono::hours kLong(1);

class CoreTurnsTest : public testing::Test {
 protected:
  CoreTurns turns;
  CoreTurns::Seat edit{turns};
  CoreTurns::Seat other{turns};
};

TEST_F(CoreTurnsTest, OneAloneNeverWaits) {
  for (int pass = 0; pass < 3; ++pass) {
    EXPECT_TRUE(other.Take(Priority::kBackground, kNow));
    EXPECT_FALSE(other.Outranked());
    other.Pass();
  }
}

TEST_F(CoreTurnsTest, EqualsAlternate) {
  ASSERT_TRUE(edit.Take(Priority::kNormal, kNow));
  EXPECT_FALSE(other.Take(Priority::kNormal, kNow));
  EXPECT_FALSE(edit.Outranked());
  edit.Pass();
  EXPECT_FALSE(edit.Take(Priority::kNormal, kNow));
  EXPECT_TRUE(other.Take(Priority::kNormal, kNow));
  other.Pass();
  EXPECT_TRUE(edit.Take(Priority::kNormal, kNow));
}

TEST_F(CoreTurnsTest, AKeystrokeKeepsTheCoresUntilItIsAnswered) {
  ASSERT_TRUE(edit.Take(Priority::kNormal, kNow));
  EXPECT_FALSE(other.Take(Priority::kKeystroke, kNow));
  EXPECT_TRUE(edit.Outranked());
  edit.Pass();
  for (int pass = 0; pass < 3; ++pass) {
    EXPECT_FALSE(edit.Take(Priority::kNormal, kNow));
    EXPECT_TRUE(other.Take(Priority::kKeystroke, kNow));
    other.Pass();
  }
  const std::jthread answered([&] { other.Leave(); });
  EXPECT_TRUE(edit.Take(Priority::kNormal, kLong));
}

TEST_F(CoreTurnsTest, NewWorkEndsAWait) {
  ASSERT_TRUE(edit.Take(Priority::kNormal, kNow));
  const std::jthread arrival([&] { other.Nudge(); });
  EXPECT_FALSE(other.Take(Priority::kBackground, kLong));
}

}  // namespace
}  // namespace caret
