#include "cli/agent/json_events.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include <array>
#include <mutex>
#include <nlohmann/json.hpp>

#include "agent/shadow/best_of.h"
#include "agent/tool_kinds.h"
#include "base/error.h"
#include "cli/agent/task_words.h"
#include "cli/terminal.h"
#include "edit/unified.h"

namespace caret {
namespace {

using Event = nlohmann::ordered_json;

constexpr int kEventsVersion = 1;

// A terminal would obey the controls beyond ASCII, which JSON leaves as they are.
bool PrintEvent(const Event& event) {
  return WriteToStandardOutput(
      event.dump(-1, ' ', IsTerminal(STDOUT_FILENO), Event::error_handler_t::replace) + '\n');
}

template <class Text>
Event OrNull(const Text& text) {
  return text.empty() ? Event() : Event(std::string(text));
}

Event ArgumentsOf(const ToolCall& call) {
  try {
    return ToolArguments(call.arguments).json();
  } catch (const Error&) {
    return call.arguments;
  }
}

Event UsageOf(const AgentUsage& usage) {
  return {{"turns", usage.turns},
          {"tool_calls", usage.tool_calls},
          {"prompt_tokens", usage.prompt_tokens},
          {"cached_tokens", usage.cached_tokens},
          {"completion_tokens", usage.completion_tokens},
          {"context_tokens", usage.context_tokens},
          {"model_seconds", usage.model_seconds},
          {"dollars", usage.dollars ? Event(*usage.dollars) : Event()}};
}

class JsonEvents : public TaskView {
 public:
  explicit JsonEvents(std::function<void()> on_failure) : on_failure_(std::move(on_failure)) {}

  void OnRunStart(const AgentStatus& status) override {
    Print({{"type", "start"},
           {"version", kEventsVersion},
           {"conversation", OrNull(status.conversation)},
           {"model", status.model},
           {"mode", AgentModeName(status.mode)}});
  }

  void OnText(std::string_view text) override { text_ += text; }
  void OnRestart() override { text_.clear(); }
  void OnAnswer(const Message&, const AgentUsage&) override { PrintText(); }

  void OnCallStart(const ShownCall& shown) override {
    PrintText();
    Print({{"type", "call"},
           {"id", shown.call.id},
           {"name", shown.call.name},
           {"arguments", ArgumentsOf(shown.call)}});
  }

  void OnCallEnd(const ShownCall& shown, const ToolResult& result) override {
    Event event = {{"type", "result"},
                   {"id", shown.call.id},
                   {"name", shown.call.name},
                   {"failed", result.failed},
                   {"text", result.text}};
    for (const ChangedFile& change : result.changes) {
      event["changes"].push_back({{"path", change.path}, {"diff", Patch(FileDiffOf(change))}});
    }
    if (result.todos) {
      event["todos"] = Event::array();
      for (const TodoItem& item : *result.todos) {
        event["todos"].push_back({{"text", item.text}, {"status", TodoStateName(item.state)}});
      }
    }
    Print(event);
  }

  void OnRefusal(const ApprovalRequest& request) override {
    Event grants = Event::array();
    for (const Grant& grant : request.grants) {
      grants.push_back({{"kind", GrantKindName(grant.kind)}, {"subject", grant.subject}});
    }
    Print({{"type", "refused"},
           {"id", OrNull(request.call_id)},
           {"grants", grants},
           {"text", WhyRefused(request)}});
  }

  void OnNotice(std::string_view text) override { Print({{"type", "notice"}, {"text", text}}); }

  void OnAttempt(const Attempt& attempt) override {
    Print({{"type", "attempt"},
           {"number", attempt.number},
           {"conversation", OrNull(attempt.conversation)},
           {"ending", RunEndingName(attempt.outcome.ending)},
           {"tests_passed", attempt.tests ? Event(attempt.tests->passed) : Event()},
           {"promise", attempt.promise ? Event(*attempt.promise) : Event()},
           {"changed_lines", attempt.changed_lines},
           {"altered_tests", attempt.altered_tests}});
  }

  void OnTaskEnd(const TaskReport& report) override {
    constexpr std::array kFates = {"applied", "proposed", "declined", "conflict"};
    PrintText();
    const RunOutcome& outcome = report.outcome;
    Event event = {{"type", "end"},
                   {"ending", RunEndingName(outcome.ending)},
                   {"answer", outcome.answer},
                   {"reason", OrNull(outcome.reason)},
                   {"changed", outcome.changes.paths},
                   {"not_undoable", outcome.changes.not_undoable},
                   {"usage", UsageOf(outcome.usage)},
                   {"seconds", outcome.seconds},
                   {"conversation", OrNull(report.conversation)},
                   {"trajectory", OrNull(report.trajectory)}};
    if (report.patch) {
      event["patch"] = {{"status", kFates.at(static_cast<size_t>(report.patch->kind))},
                        {"diff", report.patch->patch},
                        {"file", OrNull(report.patch->file)}};
    }
    Print(event);
    if (outcome.reason.empty()) return;
    WriteToStandardError(StripControls("caret: " + outcome.reason + '\n'));
  }

 private:
  void PrintText() {
    if (!text_.empty()) Print({{"type", "text"}, {"text", std::exchange(text_, {})}});
  }

  void Print(const Event& event) {
    const std::lock_guard lock(mutex_);
    if (!PrintEvent(event)) on_failure_();
  }

  std::function<void()> on_failure_;
  std::mutex mutex_;
  std::string text_;
};

}  // namespace

std::unique_ptr<TaskView> MakeJsonEvents(std::function<void()> on_failure) {
  return std::make_unique<JsonEvents>(std::move(on_failure));
}

void PrintConversationsAsJson(std::span<const StoredConversation> conversations) {
  for (const StoredConversation& stored : conversations) {
    PrintEvent({{"conversation", stored.id},
                {"time", fmt::format("{:%FT%TZ}", fmt::gmtime(stored.unix_seconds))},
                {"title", stored.title}});
  }
}

}  // namespace caret
