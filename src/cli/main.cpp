#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "agent/jobs/host.h"
#include "agent/shadow/host.h"
#include "cli/command.h"
#include "cli/commands.h"

namespace caret {
namespace {

struct CommandRow {
  const char* name;
  const char* summary;
  void (*declare)(Command command);
};

void DeclareCommands(Command root, std::span<char*> words) {
  // In the order that --help shows them.
  const std::vector<CommandRow> commands = {
      {"agent", "Give the agent a task, or talk with it", DeclareAgent},
      {"jobs", "Run agents in the background, each on a branch of its own", DeclareJobs},
      {"dashboard", "Watch and steer jobs in the browser", DeclareDashboard},
      {"ide", "Open VS Code with Caret in the browser", DeclareIde},
      {"review", "Hunt the bugs in a diff", DeclareReview},
      {"debug", "Find out why a command fails, and propose the fix", DeclareDebug},
      {"edit", "Change a file as an instruction says", DeclareEdit},
      {"apply", "Apply the sketch, patch or chat reply on standard input", DeclareApply},
      {"suggest", "Propose a shell command, and do not run it", DeclareSuggest},
      {"undo", "Take back the last change", DeclareUndo},
      {"redo", "Bring back the change last undone", DeclareRedo},
      {"history", "List the changes made here, or show one", DeclareHistory},
      {"search", "Find code by what it does, or by its name", DeclareSearch},
      {"grep", "Find the lines that match a regex, as ripgrep does", DeclareGrep},
      {"docs", "Add and search outside documentation, for @docs", DeclareDocs},
      {"symbols", "Find where a name is defined and used", DeclareSymbols},
      {"index", "Bring the index of this workspace up to date", DeclareIndex},
      {"lsp", "Predict the next edits in any editor, as a language server", DeclareLsp},
      {"acp", "Run the agent for an editor, over the Agent Client Protocol", DeclareAcp},
      {"mcp", "Offer search, grep and apply to other agents; manage MCP servers", DeclareMcp},
      {"serve", "Run a model behind an OpenAI-compatible HTTP API, or a team's server",
       DeclareServe},
      {"gym", "Make coding tasks from this repository, and try models on them", DeclareGym},
      {"login", "Use a team's server for models and jobs", DeclareLogin},
      {"team", "Share a repository's vectors through a team's server", DeclareTeam},
      {"keys", "Add, list and revoke the keys of a server's users", DeclareKeys},
      {"permissions", "List, add and revoke what the agent may do unasked", DeclarePermissions},
      {"stats", "Show the accept rate, latency and cache hits of Tab", DeclareStats},
      {"setup", "Find keys and models, and choose one for each role", DeclareSetup},
      {"models", "List, download and delete models", DeclareModels},
      {"daemon", "List or stop the processes that keep indexes and models warm", DeclareDaemon},
      {"doctor", "Show what Caret finds on this machine", DeclareDoctor},
  };
  for (const CommandRow& row : commands) {
    const Command command = root.Subcommand(row.name, row.summary);
    // Declaring every command's options would take a fifth of the time of a `caret apply`.
    if (std::ranges::count(words, std::string_view(row.name)) > 0) row.declare(command);
  }
}

}  // namespace
}  // namespace caret

int main(int argc, char** argv) {
  if (argc == 2 && argv[1] == caret::kShadowHostArgument) return caret::HostShadow();
  if (argc == 2 && argv[1] == caret::kJobHostArgument) return caret::HostJob();
  return caret::Command::Main(argc, argv, [&](caret::Command root) {
    caret::DeclareCommands(root, std::span(argv, argc));
  });
}
