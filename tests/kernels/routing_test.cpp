#include "kernels/routing.h"

#include <gtest/gtest.h>

#include <vector>

namespace caret {
namespace {

using Chosen = std::vector<std::pair<int, float>>;

Chosen Choose(const std::vector<float>& scores, int active,
              RouteWeights weights = RouteWeights::kAmongChosen) {
  std::vector<Route> routes(active);
  ChooseRoutes(scores, weights, routes);
  Chosen chosen;
  for (const Route& route : routes)
    chosen.emplace_back(route.expert, std::round(route.weight * 100));
  return chosen;
}

TEST(Routing, TakesTheBestInTheOrderOfTheirNumbers) {
  const std::vector<float> scores = {std::log(2.F), std::log(1.F), std::log(6.F), std::log(1.F)};
  EXPECT_EQ(Choose(scores, 2), (Chosen{{0, 25}, {2, 75}}));
  EXPECT_EQ(Choose(scores, 2, RouteWeights::kAmongAll), (Chosen{{0, 20}, {2, 60}}));
  EXPECT_EQ(Choose(scores, 4), (Chosen{{0, 20}, {1, 10}, {2, 60}, {3, 10}}));
}

TEST(Routing, ATieGoesToTheLowerNumber) {
  EXPECT_EQ(Choose({1, 2, 2, 2}, 2), (Chosen{{1, 50}, {2, 50}}));
  EXPECT_EQ(Choose({-0.F, 0.F}, 1), (Chosen{{0, 100}}));
}

TEST(Routing, NaNsAndInfinitiesGiveFiniteWeights) {
  EXPECT_EQ(Choose({NAN, -5, NAN, -5}, 2, RouteWeights::kAmongAll), (Chosen{{1, 50}, {3, 50}}));
  EXPECT_EQ(Choose({NAN, 1, NAN}, 2), (Chosen{{0, 0}, {1, 100}}));
  EXPECT_EQ(Choose({NAN, -INFINITY, NAN}, 2), (Chosen{{0, 50}, {1, 50}}));
  EXPECT_EQ(Choose({3, INFINITY, INFINITY}, 3), (Chosen{{0, 0}, {1, 50}, {2, 50}}));
  EXPECT_EQ(SharedExpertWeight(NAN), 0);
  EXPECT_EQ(SharedExpertWeight(INFINITY), 1);
}

}  // namespace
}  // namespace caret
