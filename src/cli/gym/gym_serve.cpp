#include "base/environment.h"
#include "base/error.h"
#include "cli/agent/open_agent.h"
#include "cli/gym/gym_flags.h"
#include "cli/open_workspace.h"
#include "cli/serving.h"
#include "serve/gym/openenv.h"
#include "serve/http/server.h"

namespace caret {
namespace {

struct GymServeFlags {
  EpisodeFlags episode;
  int port = 7433;
  int context_tokens = 32'768;
  std::string api_key;
  bool json = false;
};

int ServeGym(const GymServeFlags& flags) {
  const Workspace workspace = OpenWorkspace();
  Gym gym(workspace.root());
  const std::optional<TaskSource> source = FindTaskSource(flags.episode.source);
  const GymService service = {gym,
                              WorkbenchOptionsOf({}, workspace, flags.context_tokens),
                              EpisodeOptionsOf(flags.episode, workspace),
                              flags.context_tokens,
                              gym.TaskIds("train", source),
                              gym.TaskIds("held-out", source)};
  if (service.train.empty() && service.held_out.empty()) {
    throw Error(Code::kBadInput, "there are no tasks to serve; run 'caret gym make' first");
  }
  AllowDescriptors(8192);  // Each environment takes several.
  OpenEnvRoutes routes(service, {ChooseKey(flags.api_key, "CARET_API_KEY", "API")});
  const Listener listener("127.0.0.1", flags.port);
  const HttpServer server(listener, routes);
  WriteToStandardOutput(flags.json ? fmt::format("{{\"url\":\"{}\"}}\n", listener.url())
                                   : listener.url() + '\n');
  WriteToStandardError(fmt::format("Serving {} training and {} held-out tasks, until Ctrl-C.\n",
                                   service.train.size(), service.held_out.size()));
  WaitForInterrupt();
  return kExitDone;
}

}  // namespace

void DeclareGymServe(Command command) {
  const auto flags = std::make_shared<GymServeFlags>();
  command.Number("--port", 0, UINT16_MAX, flags->port, "On loopback; 0 takes any that is free");
  command.Text("--api-key", "KEY", flags->api_key,
               "Ask for this bearer key; default: CARET_API_KEY");
  command.Number("--context", 1024, 10'000'000, flags->context_tokens,
                 "The policy's context, in tokens");
  command.Flag("--json", flags->json, "Print the address as JSON");
  DeclareEpisodeFlags(command, flags->episode);
  command.OnRun([flags] { return ServeGym(*flags); });
}

}  // namespace caret
