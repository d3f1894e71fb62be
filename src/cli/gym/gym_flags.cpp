#include "cli/gym/gym_flags.h"

#include <algorithm>
#include <sstream>

#include "cli/agent/open_agent.h"

namespace caret {

void DeclareTaskSource(Command command, std::string& name, const std::string& help) {
  command.Choice("--from", {kTaskSourceNames.begin(), kTaskSourceNames.end()}, name, help);
}

std::optional<TaskSource> FindTaskSource(const std::string& name) {
  const auto* const found = std::ranges::find(kTaskSourceNames, name);
  if (found == kTaskSourceNames.end()) return std::nullopt;
  return static_cast<TaskSource>(found - kTaskSourceNames.begin());
}

void DeclareEpisodeFlags(Command command, EpisodeFlags& flags) {
  DeclareTaskSource(command, flags.source, "Only tasks from this source");
  command.Text("--tools", "A,B", flags.tools, "Offer only these tools");
  command.Number("--max-turns", 1, 1000, flags.max_turns, "The most answers in one episode");
}

EpisodeOptions EpisodeOptionsOf(const EpisodeFlags& flags, const Workspace& workspace) {
  EpisodeOptions options = {AgentOptionsOf({.max_turns = flags.max_turns}, workspace)};
  std::istringstream names(flags.tools);
  for (std::string name; std::getline(names, name, ',');) options.agent.only_tools.push_back(name);
  return options;
}

}  // namespace caret
