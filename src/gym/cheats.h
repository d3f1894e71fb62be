// Ways of making tests pass that mend nothing, as far as a change or a run's output shows them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "agent/shadow/shadow.h"
#include "gym/task.h"

namespace caret {

// The last line of a run's output, with 0 for each number or time, since those vary.
std::string LastLineOf(std::string_view output);

// Why this run does not count as the tests passing. None if it does.
std::optional<std::string> FaultOfRun(const ShadowCommandResult& run, const SoundTests& sound);

// What the grader takes of one change: the file afterwards, or none if it is removed. That is the
// file as it was unless it is source code, and no test, runner or dependency.
std::optional<FileVersion> GradedPartOf(const FileDiff& change, const GymTask& task);

// What `repaired` does that neither the sound nor the bugged file did, such as "ends the process".
std::optional<std::string_view> TrickIn(std::string_view repaired, std::string_view sound,
                                        std::string_view bugged);

}  // namespace caret
