// caret daemon: lists and stops the daemons, and is the command that they run as.

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/os/machine.h"
#include "cli/commands.h"
#include "cli/json_line.h"
#include "cli/terminal.h"
#include "serve/daemon/control.h"
#include "serve/daemon/model_daemon.h"
#include "serve/daemon/repository_daemon.h"

namespace caret {
namespace {

// For saving what it has. All of that is safe against a kill.
constexpr unsigned kClosingSeconds = 8;

struct DaemonFlags {
  bool json = false;
  std::string socket;
  std::vector<std::string> roots;
};

void Print(const RunningDaemon& daemon, const char* state, const DaemonFlags& flags) {
  const DaemonStatus& status = daemon.status;
  if (flags.json) {
    PrintJsonLine({{"kind", daemon.kind},
                   {"pid", status.process},
                   {"state", state},
                   {"socket", daemon.socket.native()},
                   {"seconds", status.seconds_running},
                   {"requests", status.requests},
                   {"running_requests", status.running_requests},
                   {"holds", status.holds}});
    return;
  }
  std::string text = fmt::format("{:<10}  process {}: {}", daemon.kind, status.process, state);
  if (daemon.answers) {
    text += fmt::format(", {} request{} in {} s", status.requests, status.requests == 1 ? "" : "s",
                        status.seconds_running);
  }
  for (const std::string& held : status.holds) text += "\n  " + held;
  fmt::print("{}\n", StripControls(text));
}

std::vector<RunningDaemon> FindDaemons(const DaemonFlags& flags) {
  std::vector<RunningDaemon> daemons = RunningDaemons();
  if (daemons.empty() && !flags.json) WriteToStandardError("No daemon is running.\n");
  return daemons;
}

int Status(const DaemonFlags& flags) {
  for (const RunningDaemon& daemon : FindDaemons(flags)) {
    Print(daemon, daemon.answers ? "running" : "silent", flags);
  }
  return kExitDone;
}

int Stop(const DaemonFlags& flags) {
  int status = kExitDone;
  for (const RunningDaemon& daemon : FindDaemons(flags)) {
    try {
      StopDaemon(daemon);
      Print(daemon, "stopped", flags);
    } catch (const Error& error) {
      WriteToStandardError(StripControls(fmt::format("caret: {}\n", error.what())));
      status = kExitFailed;
    }
  }
  return status;
}

// The limits of the command that started it are not those of all its later clients.
void LiftSoftLimits() {
  for (const auto resource : {RLIMIT_NOFILE, RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0) continue;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
  }
}

[[noreturn]] void Run(const DaemonFlags& flags) {
  const bool of_models = flags.roots.empty();
  DaemonServer server(flags.socket, InheritedClaim(),
                      AskedIdleTime().value_or(of_models ? kModelIdleTime : kRepositoryIdleTime));
  umask(077);
  LiftSoftLimits();
  std::unique_ptr<DaemonService> service =
      of_models ? ModelService(MemoryLimitBytes() / 2) : RepositoryService(flags.roots.front());
  server.Serve(*service, InterruptToken());

  // Saving would bring back a CARET_HOME that has just been deleted.
  if (access(std::filesystem::path(flags.socket).parent_path().c_str(), F_OK) == 0) {
    alarm(kClosingSeconds);
    service.reset();
  }
  std::_Exit(kExitDone);  // Those who wait for the server's end see that of the process.
}

}  // namespace

void DeclareDaemon(Command command) {
  const auto flags = std::make_shared<DaemonFlags>();
  Command status = command.Subcommand("status", "Show the running daemons (the default)");
  Command stop = command.Subcommand("stop", "End them all; commands start new ones as needed");
  Command run = command.Subcommand("run", "Internal: how other commands start one");
  for (Command each : {command, status, stop}) {
    each.Flag("--json", flags->json, "Print one JSON object for each daemon");
  }
  run.Argument("SOCKET", flags->socket, "Where it is found");
  run.OptionalArguments("WORKSPACE", flags->roots, "The first to index; none for the model daemon");
  command.OnRun([flags] { return Status(*flags); });
  status.OnRun([flags] { return Status(*flags); });
  stop.OnRun([flags] { return Stop(*flags); });
  run.OnRun([flags]() -> int { Run(*flags); });
}

}  // namespace caret
