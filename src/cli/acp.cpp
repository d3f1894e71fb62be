#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/interrupt.h"
#include "cli/agent/open_agent.h"
#include "cli/commands.h"
#include "cli/open_index.h"
#include "models/config_file.h"
#include "models/expectations.h"
#include "models/model_choice.h"
#include "serve/acp/server.h"
#include "serve/stdio/line_server.h"

namespace caret {
namespace {

AcpModel OpenForEditor(AgentFlags flags, std::string_view role, const std::string& spec) {
  if (!spec.empty()) flags.model.model = spec;
  OpenedModel opened = OpenAgentModel(flags, role);
  const bool is_default = !AskedModel(flags.model.model, *FindRole(role));
  std::string remark = is_default ? WhatToExpect(opened.model->name()) : "";
  return {std::move(opened.model), opened.prices, std::move(remark)};
}

AcpModelOffer UsualModel(const AgentFlags& flags) {
  if (!flags.model.model.empty()) return {"", flags.model.model, "Given with --model"};
  try {
    const RoleStatus status = StatusOf(*FindRole("agent"), HubSettings::FromEnvironment());
    const ModelSpec spec = status.at_hand.value_or(status.wanted);
    const bool is_ready =
        (status.configured || status.at_hand) && !std::holds_alternative<NoModel>(spec);
    return {"", FormatModelSpec(spec), status.configured ? "From config.toml" : "The default",
            is_ready};
  } catch (const Error& error) {
    return {"", "none", error.what(), false};
  }
}

// Beside the usual one: those that config.toml gives the roles that chat, and the downloaded
// defaults.
std::vector<AcpModelOffer> ListModels(const AgentFlags& flags) {
  std::vector<AcpModelOffer> offers = {UsualModel(flags)};
  const auto add = [&](const ModelSpec& spec, std::string description) {
    const std::string name = FormatModelSpec(spec);
    if (std::holds_alternative<NoModel>(spec)) return;
    if (std::ranges::count(offers, name, &AcpModelOffer::name) > 0) return;
    offers.push_back({name, name, std::move(description)});
  };
  for (const char* const role : {"agent", "plan", "edit"}) {
    try {
      const std::optional<ModelSpec> spec = ConfiguredModel(*FindRole(role));
      if (spec) add(*spec, fmt::format("Your {} model", role));
    } catch (const Error&) {
      continue;  // `caret doctor` tells of a role that cannot be used.
    }
  }
  try {
    for (const HubModel& model : FindRole("agent")->defaults) {
      if (FindCachedModel(HubSettings::FromEnvironment(), model)) add(model, "On this machine");
    }
  } catch (const Error&) {
    return offers;  // A remote model needs no cache.
  }
  return offers;
}

void CheckModel(const std::string& spec) {
  const std::optional<ModelSpec> asked = AskedModel(spec, *FindRole("agent"));
  if (spec.empty() || !asked || std::holds_alternative<NoModel>(*asked)) throw ModelNeeded();
}

AcpSettings SettingsOf(const AgentFlags& flags, const Workspace& workspace, const Model& model) {
  return {PermissionOptionsOf(flags), WorkbenchOptionsOf(flags, workspace, model.context_length()),
          AgentOptionsOf(flags, workspace)};
}

int RunAcp(const AgentFlags& flags) {
  ServeAcp({.input = STDIN_FILENO,
            .output = ClaimStandardOutput(),
            .version = CARET_VERSION,
            .open_model = std::bind_front(OpenForEditor, flags),
            .list_models = std::bind_front(ListModels, flags),
            .check_model = CheckModel,
            .open_index = OpenIndex,
            .settings = std::bind_front(SettingsOf, flags),
            .stop = InterruptToken()});
  std::_Exit(kExitDone);
}

}  // namespace

void DeclareAcp(Command command) {
  const auto flags = std::make_shared<AgentFlags>();
  DeclareAgentFlags(command, *flags);
  command.OnRun([flags] { return RunAcp(*flags); });
}

}  // namespace caret
