// One try at one task, by the agent's own loop and tools, and its reward.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "agent/session.h"
#include "gym/grader.h"

namespace caret {

inline constexpr int kDefaultEpisodeTurns = 30;

struct EpisodeOptions {
  // Its `only_tools`, if any, take the place of the task's own.
  AgentOptions agent;
  bool with_search = true;  // Whether codebase_search is offered.
};

// How the agent went about it.
struct EpisodeHabits {
  int parallel_turns = 0;  // Those with more than one call.
  int blind_edits = 0;     // Of a file that it had not read.
  int needless_edits = 0;  // Files that it left changed, and that had no bug.
};

struct EpisodeResult {
  Grade grade;
  double reward = 0;
  RunOutcome outcome;
  EpisodeHabits habits;
};

// 0 unless it is solved. Then above 0.5 and below 1, and less for each turn, token and needless
// edit.
double RewardOf(const Grade& grade, const AgentUsage& usage, const EpisodeHabits& habits);

// A model that cannot be asked is no error here: see `outcome`. Throws kInterrupted, and kBadInput
// for a tool that there is not.
EpisodeResult RunEpisode(Arena& arena, const GymTask& task, const EpisodeOptions& options,
                         const AgentModel& model, const std::stop_token& stop);

}  // namespace caret
