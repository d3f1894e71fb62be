// What `caret-train tab-policy` has learned from the log: which of the suggestions that the policy
// would show are better left unsaid. The log has no others, so it never makes Tab bolder.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tab/candidate.h"

namespace caret {

class TrainedSilence {
 public:
  static std::filesystem::path PathIn(const std::filesystem::path& folder) {
    return folder / "silence.json";
  }
  // Covers nothing if there is no file. Throws for one that is damaged, or of a later release.
  static TrainedSilence Read(const std::filesystem::path& folder);

  // The candidate has its probability already.
  bool Covers(const TabCandidate& candidate) const;

 private:
  using Weights = std::map<std::string, double, std::less<>>;

  std::map<std::string, Weights, std::less<>> sources_;
  double threshold_ = 0;  // In log-odds.
};

}  // namespace caret
