// How an episode ended, as `caret gym eval` and the environments' server both give it.
#pragma once

#include <nlohmann/json.hpp>

#include "gym/episode.h"

namespace caret {

inline nlohmann::json ResultJson(const EpisodeResult& result) {
  const AgentUsage& usage = result.outcome.usage;
  return {{"solved", result.grade.solved},
          {"reason", result.grade.reason},
          {"reward", result.reward},
          {"ending", RunEndingName(result.outcome.ending)},
          {"turns", usage.turns},
          {"tool_calls", usage.tool_calls},
          {"completion_tokens", usage.completion_tokens},
          {"parallel_turns", result.habits.parallel_turns},
          {"blind_edits", result.habits.blind_edits},
          {"needless_edits", result.habits.needless_edits}};
}

}  // namespace caret
