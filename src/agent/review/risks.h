// Ranks hunks with the detector that `caret-train bugs` makes.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "agent/review/parts.h"
#include "models/marking_model.h"

namespace caret {

struct HunkRisk {
  std::string path;
  LineRange lines;
  size_t line = 0;  // The most suspect of those that changed.
  double risk = 0;  // That line's mark, from 0 to 1.
};

// Sorts `hunks` by risk, highest first, and gives those that have changed lines in that order.
std::vector<HunkRisk> RankHunks(std::vector<ReviewHunk>& hunks, MarkingModel& detector,
                                Progress& progress, const std::stop_token& stop);

}  // namespace caret
