// From flags and config.toml to the parts of an agent, for each command that runs one:
//
//   const OpenedModel model = OpenAgentModel(flags, "agent");
//   const auto permissions = OpenPermissions(workspace.root(), PermissionOptionsOf(flags));
//   const auto workbench = OpenWorkbench(
//       WorkbenchOptionsOf(flags, workspace, model.model->context_length()), *permissions);
//   AgentSession session(AgentOptionsOf(flags, workspace), *workbench, observer);
//   session.Run({task}, model.ForRun(), InterruptToken());
//
// Each function throws kBadInput for a bad flag or setting. Notes go to standard error.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/session.h"
#include "cli/model_flags.h"
#include "workspace/workspace.h"

namespace caret {

struct AgentFlags {
  ModelFlags model;
  bool yes = false;
  bool no_sandbox = false;
  std::vector<std::string> hosts;
  std::vector<std::string> ports;
  std::vector<std::string> variables;
  int max_turns = 0;     // 0 takes the setting, or else the default.
  std::string max_cost;  // In dollars. Empty takes the setting.
};

// --yes, --no-sandbox, --allow-host, --allow-port, --allow-env, --max-turns, --max-cost and those
// of DeclareModelFlags().
void DeclareAgentFlags(Command command, AgentFlags& flags);

struct OpenedModel {
  std::unique_ptr<Model> model;  // Never null.
  std::optional<TokenPrices> prices;

  AgentModel ForRun() const { return {model.get(), prices}; }
};

// `role` is "agent" or "plan". It may download a model, and says what to expect of one that nobody
// chose. Throws for `none`, and if there is a cap on spending but the model's prices are unknown.
OpenedModel OpenAgentModel(const AgentFlags& flags, std::string_view role);

// The caller adds the approver, if anybody can be asked.
PermissionOptions PermissionOptionsOf(const AgentFlags& flags);

// The results of tools are sized for the model's context.
WorkbenchOptions WorkbenchOptionsOf(const AgentFlags& flags, const Workspace& workspace,
                                    int context_tokens);

// For a new conversation, with no extra tools.
AgentOptions AgentOptionsOf(const AgentFlags& flags, const Workspace& workspace);

}  // namespace caret
