// caret models list|pull|rm

#include <algorithm>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/environment.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/json_line.h"
#include "cli/terminal.h"
#include "cli/terminal_progress.h"
#include "engine/weights/packed_cache.h"
#include "models/config_file.h"
#include "models/hub/inventory.h"
#include "models/model_choice.h"

namespace caret {
namespace {

struct ModelsFlags {
  bool json = false;
  std::vector<std::string> names;
};

// These commands take no paths, so "hf:" may be left out.
HubModel HubModelNamed(const std::string& name) {
  std::error_code unreadable;
  if (!name.starts_with("hf:") && std::filesystem::exists(ExpandHome(name), unreadable)) {
    throw Error(Code::kBadInput,
                "{} is a path of your own; 'caret models' handles only downloads, as hf:ORG/NAME",
                name);
  }
  if (!ProviderNameIn(name).empty()) {
    throw Error(Code::kBadInput,
                "{} would be a remote model, which its own server keeps; 'caret models' handles "
                "only downloads, as hf:ORG/NAME",
                name);
  }
  const bool has_prefix = name.starts_with("hf:") || name.starts_with("https://");
  return std::get<HubModel>(ParseModelSpec(has_prefix ? name : "hf:" + name));
}

// By the spec of the model on disk that serves them.
std::map<std::string, std::vector<std::string>> RolesByModel(const HubSettings& settings) {
  std::map<std::string, std::vector<std::string>> roles;
  for (const Role& role : Roles()) {
    try {
      if (const auto spec = StatusOf(role, settings).at_hand) {
        roles[FormatModelSpec(*spec)].emplace_back(role.name);
      }
    } catch (const Error& error) {
      WriteToStandardError(StripControls(fmt::format("Role {}: {}\n", role.name, error.what())));
    }
  }
  return roles;
}

int List(const ModelsFlags& flags) {
  const HubSettings settings = HubSettings::FromEnvironment();
  const std::vector<InventoryEntry> entries = ListCache(settings.cache_folder);
  auto roles_by_model = RolesByModel(settings);
  size_t width = 0;
  for (const InventoryEntry& entry : entries) width = std::max(width, entry.model.spec().size());
  for (const InventoryEntry& entry : entries) {
    const std::string spec = entry.model.spec();
    const auto roles = entry.partial ? std::vector<std::string>() : roles_by_model[spec];
    if (flags.json) {
      PrintJsonLine({{"model", spec},
                     {"path", entry.path.native()},
                     {"bytes", entry.bytes},
                     {"partial", entry.partial},
                     {"roles", roles}});
      continue;
    }
    std::string remark = entry.partial ? "  unfinished download" : "";
    for (const std::string& role : roles) remark += (remark.empty() ? "  " : ", ") + role;
    fmt::print("{:{}}  {:>7}{}\n", StripControls(spec), width, FormatBytes(entry.bytes), remark);
  }
  if (entries.empty() && !flags.json) {
    WriteToStandardError(fmt::format("No models in {}. Get one with: caret models pull\n",
                                     settings.cache_folder.native()));
  }
  return kExitDone;
}

CachedModel PullNamed(const std::string& name, const HubSettings& settings) {
  TerminalProgress progress;
  const Role* const role = FindRole(name);
  if (role == nullptr) {
    if (name.find_first_of("/:.") == std::string::npos) {
      throw Error(Code::kBadInput, "'{}' is neither a role ({}) nor a model like hf:ORG/NAME", name,
                  RoleNames());
    }
    return PullModel(settings, HubModelNamed(name), progress);
  }
  const std::optional<ModelSpec> configured = ConfiguredModel(*role);
  if (!configured) return PullDefault(*role, settings, progress);
  if (const auto* model = std::get_if<HubModel>(&*configured)) {
    return PullModel(settings, *model, progress, role->kind);
  }
  if (!std::holds_alternative<std::filesystem::path>(*configured)) {
    throw Error(Code::kBadInput, "there is nothing to download: {} sets {} = \"{}\"",
                ConfigFilePath().native(), role->name, FormatModelSpec(*configured));
  }
  return {.path = std::get<std::filesystem::path>(*configured)};
}

int Pull(ModelsFlags flags) {
  const HubSettings settings = HubSettings::FromEnvironment();
  if (flags.names.empty()) flags.names = {"edit"};
  for (const std::string& name : flags.names) {
    const CachedModel pulled = PullNamed(name, settings);
    const std::string spec = pulled.files.empty() ? pulled.path.native() : pulled.model.spec();
    if (flags.json) {
      PrintJsonLine({{"model", spec}, {"path", pulled.path.native()}});
    } else {
      fmt::print("{}\n",
                 StripControls(fmt::format("{} is ready in {}", spec, pulled.path.native())));
    }
  }
  return kExitDone;
}

int Remove(const ModelsFlags& flags) {
  if (flags.names.empty()) {
    throw Error(Code::kBadInput, "say which model to remove; 'caret models list' shows them");
  }
  const HubSettings settings = HubSettings::FromEnvironment();
  // All names are read before anything is deleted.
  std::vector<HubModel> models;
  std::ranges::transform(flags.names, std::back_inserter(models), HubModelNamed);
  for (const HubModel& model : models) {
    uint64_t freed_bytes = RemoveFromCache(settings.cache_folder, model);
    freed_bytes += PrunePackedWeights();
    if (flags.json) {
      PrintJsonLine({{"model", model.spec()}, {"freed_bytes", freed_bytes}});
    } else {
      fmt::print("Removed {}, which freed {}\n", StripControls(model.spec()),
                 FormatBytes(freed_bytes));
    }
  }
  return kExitDone;
}

}  // namespace

void DeclareModels(Command command) {
  const auto flags = std::make_shared<ModelsFlags>();
  Command list = command.Subcommand("list", "Show the downloaded models (the default)");
  Command pull = command.Subcommand("pull", "Download, update or repair models");
  Command remove = command.Subcommand("rm", "Delete downloaded models and their packed copies");
  DeclareModelsEncode(command.Subcommand("encode", "Turn a trainer's examples into tokens"));
  DeclareModelsQuantize(command.Subcommand("quantize", "Write a copy of a model in MXFP8"));
  pull.OptionalArguments("MODEL", flags->names,
                         "hf:ORG/NAME[/FILE], or a role (" + RoleNames() + "); default: edit");
  remove.OptionalArguments("MODEL", flags->names, "hf:ORG/NAME[/FILE], as 'list' shows it");
  for (Command each : {command, list, pull, remove}) {
    each.Flag("--json", flags->json, "Print one JSON object for each model");
  }
  command.OnRun([flags] { return List(*flags); });
  list.OnRun([flags] { return List(*flags); });
  pull.OnRun([flags] { return Pull(*flags); });
  remove.OnRun([flags] { return Remove(*flags); });
}

}  // namespace caret
