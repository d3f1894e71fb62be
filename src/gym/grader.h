// Decides whether a task was solved. docs/gym.md lists the checks, and what they cannot see.
#pragma once

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "gym/arena.h"

namespace caret {

// How many other bugs the tests are tried on, to see that a repair has left them able to fail.
inline constexpr int kControlsOfAGrade = 3;

struct Grade {
  bool solved = false;
  std::string reason;  // Why not.
};

// `changes` are to the task's files. Both functions lay the arena out afresh.
Grade GradeRepair(Arena& arena, const GymTask& task, const std::vector<FileDiff>& changes,
                  const std::stop_token& stop);
// A patch that does not apply is no error, and solves nothing.
Grade GradePatch(Arena& arena, const GymTask& task, std::string patch, const std::stop_token& stop);

// The answer must name the task's file, and no other.
Grade GradeAnswer(Gym& gym, const GymTask& task, std::string_view answer);

}  // namespace caret
