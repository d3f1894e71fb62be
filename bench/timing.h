#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace caret {

template <class Work>
double SecondsOf(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

template <class Work>
double MedianSeconds(int runs, const Work& work) {
  std::vector<double> times(runs);
  for (double& time : times) time = SecondsOf(work);
  return Median(std::move(times));
}

}  // namespace caret
