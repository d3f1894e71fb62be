// The runs of caret-train, for the dashboard. docs/training.md has their files.
#pragma once

#include <string>

namespace caret {

// The 100 newest runs, and the curves of the one with that `id`, or else of the newest. A long
// run's points are means of several steps. Files that are damaged or of a later release are passed
// over.
std::string TrainingRunsJson(const std::string& id);

}  // namespace caret
