#include "engine/step_cost.h"

#include <algorithm>
#include <cmath>

#include "engine/forward_pass.h"
#include "engine/weights/weights.h"

namespace caret {
namespace {

constexpr int kLargePassTokens = 12;
constexpr double kUsualTokenShare = 0.25;

// A pass can be slowed by much and sped up by little, so we follow a fall faster than a rise.
void Blend(double& estimate, double seconds) {
  estimate = estimate == 0 ? seconds : 0.7 * estimate + 0.3 * std::min(seconds, 1.2 * estimate);
}

double SoftMaximum(double a, double b) { return std::cbrt(a * a * a + b * b * b); }

}  // namespace

ExpertLoad ExpertLoadOf(const Weights& weights) {
  const ExpertConfig& experts = weights.config.experts;
  double routed = 0;
  for (const LayerWeights& layer : weights.layers) {
    if (layer.experts.empty()) continue;
    routed += static_cast<double>(PackedBytes(layer.experts.front()) * experts.active);
  }
  if (routed == 0) return {};
  return {routed / static_cast<double>(BytesReadByOneToken(weights)), experts.active,
          experts.count};
}

// Beyond those of the first token.
double StepCost::NewExpertsByChance(int tokens) const {
  const double unchosen = experts_.count - experts_.active;
  return unchosen * (1 - std::pow(unchosen / experts_.count, tokens - 1));
}

double StepCost::TokenShare() const {
  if (single_seconds_ == 0 || token_seconds_ == 0) return kUsualTokenShare;
  return std::clamp(token_seconds_ / single_seconds_, 0.02, 0.6);
}

// A fixed tenth, and a soft maximum of reading and arithmetic, for the experts and for the rest.
// The shape is fitted to what bench/pass_bench measures.
double StepCost::Cost(int tokens) const {
  const double arithmetic = TokenShare() * tokens;
  const double experts = 1 + spread_ * NewExpertsByChance(tokens) / experts_.active;
  return 0.1 + (1 - experts_.share) * SoftMaximum(0.9, arithmetic) +
         experts_.share * SoftMaximum(0.9 * experts, arithmetic);
}

void StepCost::Record(int tokens, double seconds, double experts_read) {
  if (tokens == 1) Blend(single_seconds_, seconds);
  if (const double by_chance = NewExpertsByChance(tokens);
      experts_read > 0 && by_chance > 0 && tokens <= kSharedPassTokens) {
    spread_ = 0.8 * spread_ + 0.2 * (experts_read - experts_.active) / by_chance;
  }
  if (tokens < kLargePassTokens) return;
  const double arithmetic_part = experts_.share > 0 ? TokenShare() * tokens / Cost(tokens) : 1;
  Blend(token_seconds_, seconds * arithmetic_part / tokens);
}

int StepCost::WorthVerifying(std::span<const Guess> guesses, int sure_tokens) const {
  int best = 0;
  double expected = sure_tokens;
  double best_rate = expected / Cost(sure_tokens);
  for (int count = 1; count <= std::ssize(guesses); ++count) {
    expected += guesses[count - 1].chance;
    if (const double rate = expected / Cost(sure_tokens + count); rate > best_rate) {
      best = count;
      best_rate = rate;
    }
  }
  return best;
}

}  // namespace caret
