#include "kernels/routing.h"

#include <algorithm>

namespace caret {

void ChooseRoutes(std::span<const float> scores, RouteWeights weights, std::span<Route> routes) {
  // Best first, with the score where the weight will be.
  size_t count = 0;
  for (size_t expert = 0; expert < scores.size(); ++expert) {
    const float score = FiniteScore(scores[expert]);
    if (count == routes.size() && score <= routes.back().weight) continue;
    size_t at = count < routes.size() ? count++ : count - 1;
    for (; at > 0 && routes[at - 1].weight < score; --at) routes[at] = routes[at - 1];
    routes[at] = {static_cast<int>(expert), score};
  }

  const float best = routes.front().weight;
  float total = 0;
  for (Route& route : routes) total += route.weight = std::exp(route.weight - best);
  if (weights == RouteWeights::kAmongAll) {
    total = 0;
    for (const float score : scores) total += std::exp(FiniteScore(score) - best);
  }
  for (Route& route : routes) route.weight /= total;
  std::ranges::sort(routes, {}, &Route::expert);
}

}  // namespace caret
