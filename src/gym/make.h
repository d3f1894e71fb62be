// Makes tasks. A bug is kept only if the tests pass twice without it, and fail twice with it.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>

#include "gym/gym.h"
#include "models/model.h"

namespace caret {

struct MakeTally {
  int kept = 0;
  int unfit = 0;  // See Quarry::Admits().
  int unnoticed = 0;
  int flaky = 0;
  int hanging = 0;

  int tried() const { return kept + unfit + unnoticed + flaky + hanging; }
};

struct MakeOptions {
  TaskSource source = TaskSource::kMutation;
  int count = 20;
  uint64_t seed = 0;
  std::string test_command;              // Empty for that of DetectTestCommand().
  std::chrono::seconds time_limit{600};  // Of the tests without a bug.
  Model* model = nullptr;                // With kModel.
  // Neither may be empty. A task is stored before it is told of.
  std::function<void(const GymTask&)> on_task;
  std::function<void(const MakeTally&)> on_progress;
};

// May keep fewer than were asked for. The same files, command and seed give the same tasks. Throws
// kBadInput if there are no tests, or if without a bug they fail, hang or vary.
MakeTally MakeTasks(Gym& gym, const MakeOptions& options, const std::stop_token& stop);

}  // namespace caret
