#include "cli/jobs/own_jobs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "agent/jobs/dispatch.h"
#include "agent/jobs/environment.h"
#include "base/environment.h"
#include "base/interrupt.h"
#include "base/os/process.h"
#include "base/path_exists.h"
#include "cli/terminal.h"
#include "models/model_choice.h"
#include "serve/daemon/launch.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

constexpr int kJobLockNumber = 3;

void DispatchToProcesses(JobStore& store) {
  DispatchJobs(store, ConfiguredJobSettings().concurrency,
               [&](const std::string& id, Descriptor lock) {
                 const fs::path program = fs::read_symlink(kOwnExecutable);
                 std::vector<std::string> words = {
                     PathExists(program) ? program.native() : kOwnExecutable, "jobs", "work", id};
                 const std::vector<std::string> flags = store.Get(id).flags;
                 words.insert(words.end(), flags.begin(), flags.end());
                 const Descriptor nothing = OpenFile("/dev/null", O_RDWR);
                 StartDetached(std::move(words), JobEnvironment(store.FolderOf(id)),
                               std::array{nothing.get(), nothing.get(), nothing.get(), lock.get()});
               });
}

}  // namespace

OwnJobs::OwnJobs(std::vector<std::string> flags)
    : store_(OwnJobsFolder()),
      desk_(store_, {.settings = ConfiguredJobSettings,
                     .flags = std::move(flags),
                     .on_queued = [this] { Dispatch(); }}),
      usage_(StateFolder()),
      routes_{desk_, usage_} {}

void OwnJobs::Dispatch() try {
  DispatchToProcesses(store_);
  is_stuck_ = false;
} catch (const Error& error) {
  if (is_stuck_.exchange(true)) return;
  WriteToStandardError(StripControls(fmt::format("caret: no job can start: {}\n", error.what())));
}

std::vector<std::string> WordsOfAgentFlags(const AgentFlags& flags) {
  std::optional<ModelSpec> spec = AskedModel(flags.model.model, *FindRole("agent"));
  // These take no time to open.
  if (spec &&
      (std::holds_alternative<RemoteSpec>(*spec) || std::holds_alternative<NoModel>(*spec))) {
    OpenAgentModel(flags, "agent");
  }
  PermissionOptionsOf(flags);
  if (auto* const path = spec ? std::get_if<fs::path>(&*spec) : nullptr)
    *path = fs::absolute(*path);

  std::vector<std::string> words;
  const auto add = [&](const char* name, const auto& value) {
    if (value != std::remove_cvref_t<decltype(value)>())
      words.push_back(fmt::format("--{}={}", name, value));
  };
  if (!flags.model.model.empty()) add("model", FormatModelSpec(*spec));
  add("quant", flags.model.quant);
  add("kv", flags.model.kv);
  add("device", flags.model.device);
  add("yarn", flags.model.yarn_factor);
  add("chat-format", flags.model.chat_format);
  add("threads", flags.model.threads);
  add("context", flags.model.context_length);
  add("kv-budget", flags.model.kv_budget_mb);
  add("max-turns", flags.max_turns);
  add("max-cost", flags.max_cost);
  for (const std::string& host : flags.hosts) add("allow-host", host);
  for (const std::string& port : flags.ports) add("allow-port", port);
  for (const std::string& name : flags.variables) add("allow-env", name);
  if (flags.yes) words.emplace_back("--yes");
  if (flags.no_sandbox) words.emplace_back("--no-sandbox");
  return words;
}

JobKit JobKitFor(const AgentFlags& flags, const Workspace& worktree, const Model& model) {
  return {.agent = AgentOptionsOf(flags, worktree),
          .workbench = WorkbenchOptionsOf(flags, worktree, model.context_length()),
          .permissions = PermissionOptionsOf(flags)};
}

int WorkOnOwnJob(const std::string& id, const AgentFlags& flags) {
  JobStore store(OwnJobsFolder());
  std::error_code missing;
  if (!fs::equivalent(fmt::format("/proc/self/fd/{}", kJobLockNumber), store.FolderOf(id) / "lock",
                      missing)) {
    throw Error(Code::kBadInput, "'jobs work' is for Caret itself; see 'caret jobs --help'");
  }
  fcntl(kJobLockNumber, F_SETFD, FD_CLOEXEC);
  const auto open_kit = [&](const JobRecord& /*job*/, const Workspace& worktree) {
    OpenedModel opened = OpenAgentModel(flags, "agent");
    JobKit kit = JobKitFor(flags, worktree, *opened.model);
    const bool daemon_logs_it = opened.model->is_local() && DaemonsWanted();
    kit.model = daemon_logs_it ? std::move(opened.model)
                               : LoggedModel(std::move(opened.model), StateFolder());
    kit.prices = opened.prices;
    return kit;
  };
  const auto dispatch = [&] {
    try {
      DispatchToProcesses(store);
    } catch (const Error&) {  // The user's next command meets it too, and says so.
    }
  };
  DriveJob({store, ConfiguredJobSettings, open_kit, {store.folder()}, dispatch}, id,
           Descriptor(kJobLockNumber), InterruptToken());
  if (!InterruptToken().stop_requested()) dispatch();
  return kExitDone;
}

}  // namespace caret
