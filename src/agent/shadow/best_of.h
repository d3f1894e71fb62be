// Tries one task several times at once, each in a shadow, and ranks the attempts by the tests.
//
// An attempt is tested in a fresh shadow that has only what accepting it would bring: first with
// the user's own tests in place of any that it changed, then as it is. It passes if both do.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/session.h"
#include "agent/shadow/shadow.h"
#include "models/marking_model.h"

namespace caret {

inline constexpr int kMaxAttempts = 16;

struct BestOfOptions {
  int attempts = 2;
  // Attempt N has the seed plus N - 1. At a temperature of 0, all but the first get one above it.
  // `resume` must be empty. The attempts share `max_dollars` equally.
  AgentOptions agent;
  ShadowOptions shadow;
  std::string test_command;  // Empty for that of DetectTestCommand().
  std::chrono::seconds test_time_limit{600};
  MarkingModel* reward_model = nullptr;  // May be null.
  // May be empty. Attempts count from 1, and their observers are called at the same time.
  std::function<AgentObserver&(int attempt)> observer_of;
};

struct AttemptTests {
  bool passed = false;
  int cases_passed = 0;  // Of the user's own tests, where their output tells.
  std::string output;    // Of the run that failed, or else the last.
};

struct Attempt {
  int number = 0;
  std::string conversation;  // Its id, by which it can be resumed.
  RunOutcome outcome;        // kFailed, with the reason, for whatever went wrong.
  ShadowChanges changes;
  std::optional<AttemptTests> tests;       // None with no command, no change, or after `stop`.
  std::vector<std::string> altered_tests;  // Files in which it changed or removed lines of tests.
  std::optional<double> promise;           // The reward model's mean over its steps, from 0 to 1.
  size_t changed_lines = 0;                // Added and removed, in all files.
  size_t changed_code_lines = 0;           // Those that are not of tests.
};

struct BestOfResult {
  std::string test_command;  // Empty if none was given or found.
  // Best first: it changed something; its tests pass; more cases pass; it altered no test; it
  // changed more than tests; it finished; its steps promise more; its diff is smaller.
  std::vector<Attempt> attempts;
};

// Throws kBadInput for a number of attempts out of range, and as OpenShadow() does.
BestOfResult RunBestOf(const BestOfOptions& options, const AgentTask& task, const AgentModel& model,
                       Permissions& permissions, const std::stop_token& stop);

}  // namespace caret
