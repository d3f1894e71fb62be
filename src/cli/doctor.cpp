// caret doctor: what Caret finds on this machine. It uses no network and changes no setting.

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/environment.h"
#include "base/os/cpu_description.h"
#include "base/os/machine.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/json_line.h"
#include "cli/terminal.h"
#include "kernels/cuda/gpu.h"
#include "kernels/isa.h"
#include "models/config_file.h"
#include "models/model_choice.h"
#include "models/remote/api.h"
#include "models/remote/endpoint.h"
#include "sandbox/probe.h"
#include "serve/daemon/control.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

struct Finding {
  std::string detail;
  nlohmann::json facts = nlohmann::json::object();  // The same, for --json.
  bool ok = true;
};

struct Check {
  std::string name;
  std::function<Finding()> run;
};

template <class Words>
std::string Join(const Words& words) {
  std::string text;
  for (const auto& word : words) text.append(text.empty() ? "" : " ").append(word);
  return text;
}

Finding CheckCpu() {
  const CpuDescription cpu = DescribeCpu();
  return {cpu.features.empty() ? cpu.name : fmt::format("{} ({})", cpu.name, Join(cpu.features)),
          {{"name", cpu.name}, {"features", cpu.features}}};
}

Finding CheckKernels() {
  const std::vector<std::string_view> supported = SupportedIsas();
  return {fmt::format("{} (this CPU can run: {})", ChosenIsa(), Join(supported)),
          {{"chosen", ChosenIsa()}, {"supported", supported}}};
}

Finding CheckThreads() {
  const int threads = DefaultThreadCount();
  const size_t cpus = AllowedCpus().size();
  const int quota = CpuQuota();
  return {fmt::format("{} (logical CPUs: {}{})", threads, cpus,
                      quota == 0 ? "" : fmt::format("; quota: {}", quota)),
          {{"threads", threads}, {"logical_cpus", cpus}, {"cpu_quota", quota}}};
}

Finding CheckMemory() {
  const uint64_t bytes = MemoryLimitBytes();
  return {FormatBytes(bytes), {{"bytes", bytes}}};
}

// Most machines have none, which is a problem only if one is asked for.
Finding CheckGpu() {
  try {
    const cuda::Gpu gpu;
    return {
        fmt::format("{} ({} free), for --device cuda", gpu.name(), FormatBytes(gpu.FreeBytes())),
        {{"name", gpu.name()},
         {"architecture", gpu.architecture()},
         {"free_bytes", gpu.FreeBytes()}}};
  } catch (const Error& error) {
    if (GetEnv("CARET_DEVICE") == "cuda") throw;
    const std::string_view reason = error.what();
    return {fmt::format("none to use: {}", reason.substr(0, reason.find(", or leave out")))};
  }
}

Finding CheckConfig() {
  const fs::path path = ConfigFilePath();
  std::error_code unreadable;
  const bool exists = fs::exists(path, unreadable);
  return {path.native() + (exists ? "" : " (not there, so the defaults apply)"),
          {{"path", path.native()}, {"exists", exists}}};
}

Finding CheckFolder(const fs::path& folder) {
  // A folder that is not there yet will be made in the nearest one that is.
  fs::path nearest = folder;
  std::error_code error;
  while (!fs::exists(nearest, error) && nearest.has_relative_path())
    nearest = nearest.parent_path();
  const bool writable = fs::is_directory(nearest, error) && access(nearest.c_str(), W_OK) == 0;
  const uint64_t available = fs::space(nearest, error).available;
  const uint64_t free_bytes = error ? 0 : available;
  return {fmt::format("{} ({})", folder.native(),
                      writable ? FormatBytes(free_bytes) + " free" : "cannot be written"),
          {{"path", folder.native()}, {"free_bytes", free_bytes}},
          writable};
}

Finding CheckRole(const Role& role, const HubSettings& settings) {
  const RoleStatus status = StatusOf(role, settings);
  const std::string wanted = FormatModelSpec(status.wanted);
  const std::string model = FormatModelSpec(status.at_hand.value_or(status.wanted));
  std::string remark = status.configured ? "from config.toml" : "the default";
  if (!status.at_hand) {
    remark += fmt::format("; to download it: caret models pull {}", role.name);
  } else if (!status.configured && model != wanted) {
    remark = fmt::format("a fallback; to try for a better one: caret models pull {}", role.name);
  }
  return {fmt::format("{} ({})", model, remark),
          {{"model", model},
           {"on_disk", status.at_hand.has_value()},
           {"configured", status.configured}}};
}

Finding CheckProvider(const Provider& provider) {
  const RemoteEndpoint endpoint(provider);
  return {
      fmt::format("{} API at {} ({})", provider.api->name, endpoint.host(),
                  endpoint.has_key() ? "key from " + endpoint.key_setting() : "no key"),
      {{"api", provider.api->name}, {"host", endpoint.host()}, {"has_key", endpoint.has_key()}}};
}

// Those of config.toml, and the built-in ones that a variable or a role asks for.
std::vector<Provider> ProvidersInUse() {
  std::vector<Provider> providers;
  const auto add = [&](const Provider& provider) {
    if (std::ranges::count(providers, provider.name, &Provider::name) == 0)
      providers.push_back(provider);
  };
  try {
    providers = ConfiguredProviders();
    for (const Role& role : Roles()) {
      const std::optional<ModelSpec> spec = ConfiguredModel(role);
      if (const auto* remote = spec ? std::get_if<RemoteSpec>(&*spec) : nullptr)
        add(remote->provider);
    }
  } catch (const Error&) {
    // The checks of the roles report it.
  }
  for (const RemoteApi& api : RemoteApis()) {
    if (GetEnv(api.url_variable) || GetEnv(api.key_variable))
      add({.name = std::string(api.name), .api = &api});
  }
  return providers;
}

Finding CheckSandbox() {
  const SandboxStatus status = ProbeSandbox();
  return {.detail = status.detail, .ok = status.usable};
}

Finding CheckDaemons() {
  if (!DaemonsWanted()) return {"off, so each command works alone", {{"enabled", false}}};
  const fs::path folder = DaemonFolder();
  const std::vector<RunningDaemon> daemons = RunningDaemons();
  Finding finding = {fmt::format("{} running, with sockets in {}", daemons.size(), folder.native()),
                     {{"enabled", true}, {"running", daemons.size()}, {"path", folder.native()}}};
  if (!CheckFolder(folder).ok || IsAnothersFolder(folder)) {
    finding.detail = fmt::format("{} cannot be used, so each command works alone, and more slowly",
                                 folder.native());
    finding.ok = false;
  } else if (!std::ranges::all_of(daemons, &RunningDaemon::answers)) {
    finding.detail = "one does not answer; to end it: caret daemon stop";
    finding.ok = false;
  }
  return finding;
}

std::vector<Check> Checks(const HubSettings& settings) {
  std::vector<Check> checks = {
      {"cpu", CheckCpu},
      {"kernels", CheckKernels},
      {"threads", CheckThreads},
      {"memory", CheckMemory},
      {"gpu", CheckGpu},
      {"config", CheckConfig},
      {"downloads", [&] { return CheckFolder(settings.cache_folder); }},
      {"cache", [] { return CheckFolder(CacheFolder()); }},
      {"state", [] { return CheckFolder(StateFolder()); }},
      {"daemons", CheckDaemons},
  };
  for (const Role& role : Roles()) {
    checks.push_back(
        {fmt::format("{} model", role.name), [&] { return CheckRole(role, settings); }});
  }
  for (const Provider& provider : ProvidersInUse()) {
    checks.push_back({provider.name + ':', [provider] { return CheckProvider(provider); }});
  }
  checks.push_back({"sandbox", CheckSandbox});
  return checks;
}

Finding Run(const Check& check) {
  try {
    return check.run();
  } catch (const Error& error) {
    if (error.code() == Code::kInterrupted) throw;
    return {.detail = error.what(), .ok = false};
  }
}

void PrintText(const Check& check, const Finding& finding) {
  fmt::print("{:<11} {}{}\n", check.name,
             finding.ok ? "" : Styled(STDOUT_FILENO, Style::kRed, "problem: "),
             StripControls(finding.detail));
}

void PrintJson(const Check& check, const Finding& finding) {
  nlohmann::json object = finding.facts;
  object.update({{"check", check.name}, {"ok", finding.ok}, {"detail", finding.detail}});
  PrintJsonLine(object);
}

}  // namespace

void DeclareDoctor(Command command) {
  const auto json = std::make_shared<bool>(false);
  command.Flag("--json", *json, "Print one JSON object for each check");
  command.OnRun([json] {
    const HubSettings settings = HubSettings::FromEnvironment();
    for (const Check& check : Checks(settings)) (*json ? PrintJson : PrintText)(check, Run(check));
    return kExitDone;
  });
}

}  // namespace caret
