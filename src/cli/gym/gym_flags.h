// What the commands of `caret gym` share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "gym/episode.h"
#include "workspace/workspace.h"

namespace caret {

void DeclareGymEval(Command command);
void DeclareGymExport(Command command);
void DeclareGymServe(Command command);

// --from. An empty name stands for all.
void DeclareTaskSource(Command command, std::string& name, const std::string& help);
std::optional<TaskSource> FindTaskSource(const std::string& name);

struct EpisodeFlags {
  std::string source;
  std::string tools;
  int max_turns = kDefaultEpisodeTurns;
};

void DeclareEpisodeFlags(Command command, EpisodeFlags& flags);
EpisodeOptions EpisodeOptionsOf(const EpisodeFlags& flags, const Workspace& workspace);

}  // namespace caret
