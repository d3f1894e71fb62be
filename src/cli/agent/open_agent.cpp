#include "cli/agent/open_agent.h"

#include <algorithm>
#include <charconv>

#include "agent/permission_rules.h"
#include "base/error.h"
#include "cli/agent/agent_settings.h"
#include "cli/open_index.h"
#include "cli/open_workspace.h"
#include "cli/terminal_progress.h"
#include "models/expectations.h"
#include "models/model_choice.h"
#include "models/price_list.h"

namespace caret {
namespace {

std::optional<double> SpendingCap(const AgentFlags& flags, const AgentSettings& settings) {
  if (flags.max_cost.empty()) return settings.max_dollars;
  std::string_view text = flags.max_cost;
  if (text.starts_with('$')) text.remove_prefix(1);
  double dollars = 0;
  if (std::from_chars(text.begin(), text.end(), dollars).ptr != text.end() ||
      !(dollars > 0 && dollars <= 1e6)) {
    throw Error(Code::kBadInput, "a spending cap is in dollars and above 0, such as 2.50; not '{}'",
                flags.max_cost);
  }
  return dollars;
}

void AddGrants(GrantKind kind, const std::vector<std::string>& lists, std::vector<Grant>& grants) {
  for (const std::string& list : lists) {
    for (size_t at = 0, end = 0; at <= list.size(); at = end + 1) {
      end = std::min(list.find(',', at), list.size());
      CheckRule(grants.emplace_back(kind, list.substr(at, end - at)));
    }
  }
}

}  // namespace

void DeclareAgentFlags(Command command, AgentFlags& flags) {
  command.Flag("-y,--yes", flags.yes, "Approve edits, and commands that stay inside the sandbox");
  command.Flag("--no-sandbox", flags.no_sandbox, "Run commands with all your own rights");
  command.Texts("--allow-host", "HOST[:PORT]", flags.hosts, "Let commands reach this host");
  command.Texts("--allow-port", "PORT", flags.ports, "Let commands reach this local port");
  command.Texts("--allow-env", "NAME", flags.variables, "Give commands this variable");
  command.Number("--max-turns", 1, kMostAgentTurns, flags.max_turns,
                 "The most answers of the model for one task; default: 1000");
  command.Text("--max-cost", "DOLLARS", flags.max_cost, "Stop once the conversation has cost this");
  DeclareModelFlags(command, flags.model);
}

OpenedModel OpenAgentModel(const AgentFlags& flags, std::string_view role) {
  const std::optional<ModelSpec> asked = AskedModel(flags.model.model, *FindRole(role));
  if (asked && std::holds_alternative<NoModel>(*asked)) throw ModelNeeded();
  const std::optional<TokenPrices> prices = asked ? PricesOf(*asked) : TokenPrices();
  if (SpendingCap(flags, ConfiguredAgentSettings()) && !prices) {
    throw Error(Code::kBadInput,
                "a spending cap needs the prices of {0}, which are not known. Give them in "
                "config.toml, in dollars for a million tokens:\n[prices.\"{0}\"]\ninput = 3.0\n"
                "output = 15.0",
                FormatModelSpec(*asked));
  }
  TerminalProgress progress;
  OpenedModel opened = {OpenModelSpec(asked, flags.model, role, progress), prices};
  if (!asked) progress.Note(WhatToExpect(opened.model->name()));
  return opened;
}

PermissionOptions PermissionOptionsOf(const AgentFlags& flags) {
  PermissionOptions options = {.yes = flags.yes, .no_sandbox = flags.no_sandbox};
  AddGrants(GrantKind::kHost, flags.hosts, options.grants);
  AddGrants(GrantKind::kPort, flags.ports, options.grants);
  AddGrants(GrantKind::kVariable, flags.variables, options.grants);
  return options;
}

WorkbenchOptions WorkbenchOptionsOf(const AgentFlags& flags, const Workspace& workspace,
                                    int context_tokens) {
  WorkbenchOptions options;
  options.folder = workspace.folder();
  options.open_index = [root = workspace.root()] { return OpenIndex(root); };
  options.embedder = EmbedderForQuery(workspace.root(), "");
  options.on_recovery = TellOfRecovery;
  options.no_sandbox = flags.no_sandbox;
  options.check_edits = ConfiguredAgentSettings().check_edits;
  // At three or four bytes to a token, one result takes about a fifth of a small context.
  options.max_result_bytes =
      std::clamp<size_t>(size_t{3} * context_tokens / 4, 1500, options.max_result_bytes);
  return options;
}

AgentOptions AgentOptionsOf(const AgentFlags& flags, const Workspace& workspace) {
  const AgentSettings settings = ConfiguredAgentSettings();
  AgentOptions options;
  options.root = workspace.root();
  options.folder = workspace.folder();
  options.open_index = [root = workspace.root()] { return OpenIndex(root); };
  options.sampling.temperature = settings.temperature;
  options.thinking = settings.thinking;
  options.max_answer_tokens = settings.max_answer_tokens;
  options.max_turns =
      flags.max_turns > 0 ? flags.max_turns : settings.max_turns.value_or(options.max_turns);
  options.max_dollars = SpendingCap(flags, settings);
  return options;
}

}  // namespace caret
