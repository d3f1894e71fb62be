// Takes a task from its words to its report: by a plan, in a shadow or in many attempts, as asked.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/mcp/mcp_servers.h"
#include "agent/shadow/shadow.h"
#include "cli/agent/console.h"
#include "cli/agent/open_agent.h"
#include "cli/agent/patch_offer.h"
#include "cli/agent/task_view.h"

namespace caret {

struct DriverFlags {
  AgentFlags agent;
  std::string plan_model;
  bool shadow = false;
  bool no_mcp = false;
  int best_of = 0;
  std::string test_command;
  std::string reward_model;
};

// One thread. A method that throws leaves the conversation as it was.
class AgentDriver {
 public:
  // Starts the MCP servers, which may take a question. `resume` is as in AgentOptions. What is
  // passed by reference must outlive it.
  AgentDriver(DriverFlags flags, const Workspace& workspace, OpenedModel model,
              const std::string& resume, Console& console, TaskView& view);
  ~AgentDriver();

  // The view hears all of it. A task of AgentMode::kPlan is carried out once its plan is accepted.
  TaskReport Work(const AgentTask& task);
  bool has_accepted_plan() const { return has_accepted_plan_; }

  // Goes over to another conversation, or to a new one for "". What was granted for the last one,
  // its background commands and its shadow all end.
  void Open(const std::string& resume);
  void SetModel(const std::string& spec);
  void SetSpendingCap(const std::string& dollars);
  void Summarise();
  // Those of the MCP servers.
  std::vector<McpPrompt> Prompts();
  // Those that wait in the shadow. Empty without one.
  std::vector<FileDiff> PendingChanges();
  // These two need some.
  void OfferPendingChanges();
  void DropPendingChanges();

  AgentStatus Status(AgentMode mode) const;
  // The command line that goes on with a conversation.
  std::string ResumeCommand(const std::string& conversation) const;
  AgentSession& session() { return *session_; }

 private:
  class ToldPermissions;

  void OpenSession(const std::string& resume);
  void TellOfSavedPatches();
  void ForgetOffer();
  const OpenedModel& PlanModel();
  RunOutcome Run(const AgentTask& task, const OpenedModel& model, const std::stop_token& stop);
  RunOutcome PlanAndRun(const AgentTask& task, const std::stop_token& stop);
  std::optional<std::string> SettlePlan(std::string plan, const std::stop_token& stop);
  void SettleShadow(TaskReport& report, Acceptance acceptance, const std::stop_token& stop);
  TaskReport TryMany(const AgentTask& task, const std::stop_token& stop);
  AgentOptions SessionOptions() const;

  DriverFlags flags_;
  const Workspace& workspace_;
  Console& console_;
  TaskView& view_;
  OpenedModel model_;
  std::optional<OpenedModel> plan_model_;
  std::optional<double> max_dollars_;
  std::unique_ptr<ToldPermissions> permissions_;
  McpOffer mcp_;
  std::unique_ptr<Workbench> workbench_;
  Shadow* shadow_ = nullptr;               // The workbench, if it is one.
  std::unique_ptr<AgentSession> session_;  // Null only for --best-of.
  std::string title_;                      // Of the task that changed the shadow last.
  std::string declined_patch_;
  std::filesystem::path patch_file_;  // Holds what waits in the shadow. Empty until it is offered.
  bool has_accepted_plan_ = false;
};

}  // namespace caret
