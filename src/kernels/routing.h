// Which experts a token goes to, and with what weights.
//
// Every score has a defined result. A tie goes to the lower number, a NaN counts as the lowest
// score there is, and an infinity as the furthest finite one.
#pragma once

#include <cfloat>
#include <cmath>
#include <span>

#include "kernels/portable.h"

namespace caret {

inline constexpr int kMaxExperts = 1024;
inline constexpr int kMaxActiveExperts = 31;  // With a shared one, a lane of a warp each.

struct Route {
  int expert;
  float weight;
};

CARET_PORTABLE float FiniteScore(float score) {
  return score > FLT_MAX ? FLT_MAX : score > -FLT_MAX ? score : -FLT_MAX;
}

CARET_PORTABLE float SharedExpertWeight(float score) { return 1 / (1 + expf(-FiniteScore(score))); }

enum class RouteWeights : uint8_t {
  kAmongAll,     // A softmax over all the experts.
  kAmongChosen,  // The same, scaled so that the chosen ones sum to 1.
};

// Fills `routes` with the experts of the highest scores, in the order of their numbers.
void ChooseRoutes(std::span<const float> scores, RouteWeights weights, std::span<Route> routes);

}  // namespace caret
