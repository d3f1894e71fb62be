// One conversation with the agent. The terminal, ACP, review and the benchmarks all hold one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/observer.h"
#include "agent/workbench.h"
#include "models/prices.h"

namespace caret {

enum class AgentMode : uint8_t {
  kAgent,
  kAsk,   // Only tools that change nothing.
  kPlan,  // The same tools. The answer is a plan, in Markdown.
};

struct AgentModel {
  Model* model = nullptr;  // Must outlive the runs that use it.
  std::optional<TokenPrices> prices = {};
};

struct AgentOptions {
  std::filesystem::path root;    // The workspace's.
  std::filesystem::path folder;  // The user's, within it. May be empty.
  // Where the workbench has `root`, if not there.
  std::filesystem::path root_for_tools;
  // The id of a stored conversation to go on with. Empty for a new one.
  std::string resume;
  std::string new_id;  // For a new one, from NewConversationId(). May be empty.
  bool keep_trajectory = true;
  // Takes the place of our own system prompt, the repository's rules and their updates.
  std::optional<std::string> instructions;
  std::vector<std::string> only_tools;  // Of the workbench's, by name. Empty for all.
  std::vector<Tool> extra_tools;        // Such as those of MCP servers.
  // For mentions of symbols. May be empty.
  std::function<std::shared_ptr<Index>()> open_index;
  decltype(WorkbenchOptions::read_buffer) read_buffer;  // For mentions. May be empty.
  Sampling sampling;
  bool thinking = false;
  std::optional<int> max_answer_tokens;
  int max_turns = 1000;               // Of one run.
  std::optional<double> max_dollars;  // Of the conversation. A run throws if there are no prices.
};

struct AgentTask {
  std::string text;  // The user's own words, in which `@` mentions are looked up.
  // Piped input, a selection, a diff: it follows the words as it is.
  std::string attached = {};
  std::vector<Image> images = {};
  AgentMode mode = AgentMode::kAgent;
};

enum class RunEnding : uint8_t {
  kDone,
  kCancelled,
  kOutOfTurns,
  kOverBudget,
  kStuck,   // Its calls kept being invalid, or it kept repeating one to no effect.
  kFailed,  // The model could not be asked.
};

// "done", "cancelled", "out_of_turns", "over_budget", "stuck" or "failed".
std::string_view RunEndingName(RunEnding ending);

struct RunOutcome {
  RunEnding ending = RunEnding::kDone;
  std::string answer;  // The model's last words.
  std::string reason;  // For people, unless it is done or cancelled.
  RunChanges changes;
  AgentUsage usage;  // Of this run.
  double seconds = 0;
};

struct RunSummary {
  std::string title;  // The start of its task.
  bool has_changes = false;
};

struct StoredConversation {
  std::string id;
  std::string title;         // The start of the first task.
  int64_t unix_seconds = 0;  // When it was last added to.
};

// Such as 20260131-142501-3fa9c2, in UTC.
std::string NewConversationId();

// Those of the workspace at `root`, newest first.
std::vector<StoredConversation> ListConversations(const std::filesystem::path& root);

class AgentSession {
 public:
  // `workbench` and `observer` must outlive it. Throws kNotFound or kBadInput if the conversation
  // cannot be resumed, and kBusy if another process has it open.
  AgentSession(AgentOptions options, Workbench& workbench, AgentObserver& observer);
  ~AgentSession();

  const std::string& id() const;
  // Empty if none is kept. The file appears with the first run.
  std::filesystem::path trajectory_file() const;

  // Works until the model answers without a call. However it ends, the conversation can go on, and
  // it is one step for undo. Throws kBadInput for a bad mention, before anything has happened.
  RunOutcome Run(const AgentTask& task, const AgentModel& model, const std::stop_token& stop);

  // Any thread. The text joins the next turn of the run in progress. False if there is none, or it
  // has had its last turn: then the caller starts a run with it.
  bool Steer(std::string text);

  // The rest is for when no run is in progress.

  // Summarises older turns now. Throws as the model does.
  void Summarise(const AgentModel& model, const std::stop_token& stop);
  void SetSpendingCap(std::optional<double> dollars);
  // Tells the model something with the next task, such as that the user undid its changes.
  void Remark(std::string text);
  // The same, but it is stored at once. The observer hears `notice`, now and in each replay.
  void Tell(const std::string& text, std::string notice);
  // Tells `observer` of the stored turns, with each task as OnSteered() and then OnTask(). There
  // are no changed files.
  void Replay(AgentObserver& observer) const;
  // As the model would be shown them, less the system's.
  std::span<const Message> messages() const;
  AgentUsage usage() const;
  std::vector<TodoItem> todos() const;
  const std::vector<RunSummary>& runs() const;  // Run 1 first.

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace caret
