// What a forward pass costs on this machine, and so how much of a draft is worth verifying.
//
// A pass reads the weights once, however few its tokens, and then pays for each token's arithmetic.
// The two overlap in part. In a mixture of experts, a longer draft also reads more experts. All
// three are learned from the passes that we run. They decide only the size of drafts, so the clock
// never changes an answer.
#pragma once

#include <span>

#include "engine/drafter.h"

namespace caret {

struct Weights;

// The part that routed experts play in a pass of one token.
struct ExpertLoad {
  double share = 0;  // Of the bytes that it reads.
  int active = 1;
  int count = 1;
};

ExpertLoad ExpertLoadOf(const Weights& weights);

class StepCost {
 public:
  StepCost() = default;
  explicit StepCost(const ExpertLoad& experts) : experts_(experts) {}

  // `experts_read` is as ForwardPass gives it.
  void Record(int tokens, double seconds, double experts_read = 0);

  // How many of `guesses` give the most tokens a second, in a pass that has `sure_tokens` anyway.
  int WorthVerifying(std::span<const Guess> guesses, int sure_tokens) const;

 private:
  double NewExpertsByChance(int tokens) const;
  double TokenShare() const;
  double Cost(int tokens) const;  // In passes of one token.

  ExpertLoad experts_;
  double single_seconds_ = 0;  // Of a pass of one token; 0 until we have seen one.
  double token_seconds_ = 0;   // Of each token's arithmetic in a large pass; likewise.
  double spread_ = 1;          // Neighbouring tokens choose fewer new experts than chance would.
};

}  // namespace caret
