#include "agent/session.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "agent/checkpoints.h"
#include "agent/loop/call_runner.h"
#include "agent/loop/loop.h"
#include "agent/loop/room.h"
#include "agent/loop/serial_observer.h"
#include "agent/loop/summary.h"
#include "agent/tool_kinds.h"
#include "agent/usage_sums.h"
#include "base/error.h"

namespace caret {
namespace {

using Type = TrajectoryRecord::Type;

}  // namespace

std::string_view RunEndingName(RunEnding ending) {
  constexpr std::array kNames = {"done",        "cancelled", "out_of_turns",
                                 "over_budget", "stuck",     "failed"};
  return kNames.at(static_cast<size_t>(ending));
}

class AgentSession::State {
 public:
  State(AgentOptions given, Workbench& bench, AgentObserver& given_observer)
      : options(std::move(given)),
        workbench(bench),
        observer(given_observer),
        conversation(options, observer) {}

  std::vector<Tool> ToolsFor(AgentMode mode) const {
    std::vector<Tool> tools(workbench.tools().begin(), workbench.tools().end());
    std::erase_if(tools, [&](const Tool& tool) {
      return !options.only_tools.empty() &&
             std::ranges::count(options.only_tools, tool.spec.name) == 0;
    });
    for (const Tool& extra : options.extra_tools) {
      tools.push_back(extra);
      if (extra.kind != ToolKind::kCommand) continue;
      tools.back().run = [this, &extra](const ToolRun& run) {
        ToolResult result;
        workbench.AroundCommand([&] { result = extra.run(run); });
        return result;
      };
    }
    std::erase_if(tools, [&](const Tool& tool) {
      return mode != AgentMode::kAgent &&
             (WritesFile(tool.kind) || tool.kind == ToolKind::kCommand);
    });
    return tools;
  }

  // Nothing is stored until the task is known to be sound.
  void Begin(const AgentTask& task, const Model& model, std::span<const Tool> tools,
             Briefing& briefing, const std::stop_token& stop) {
    std::vector<ToolSpec> specs = briefing.Specs(tools);
    std::string system = briefing.SystemPrompt(task.mode, specs);
    FixedPrompt fixed(model, std::move(system), std::move(specs));
    TrajectoryRecord record = briefing.TaskRecord(task, fixed.tokens, stop);
    record.messages[0].content.insert(0, std::exchange(remarks, {}));
    conversation.SetUp(std::move(fixed), task.text.empty() ? task.attached : task.text);
    briefing.WithholdPrivate();
    for (const auto& [path, unix_ms] : conversation.TakeResumedFiles()) {
      workbench.NoteShown(path, unix_ms);
    }
    record.begins_run = true;
    for (const std::string& path : record.files) workbench.NoteShown(path, kShownJustNow);
    conversation.Add(record);
    const int run = static_cast<int>(conversation.runs().size());
    workbench.SetGroup(GroupOfRun(conversation.trajectory().id(), run));
    observer.OnTask({run, model.name(), conversation.prompt().messages[0].content,
                     conversation.messages().back(), record.files});
  }

  AgentOptions options;
  Workbench& workbench;
  SerialObserver observer;
  Conversation conversation;
  SteeringQueue steering;
  std::string remarks;
};

AgentSession::AgentSession(AgentOptions options, Workbench& workbench, AgentObserver& observer)
    : state_(std::make_unique<State>(std::move(options), workbench, observer)) {}

AgentSession::~AgentSession() = default;

const std::string& AgentSession::id() const { return state_->conversation.trajectory().id(); }

std::filesystem::path AgentSession::trajectory_file() const {
  return state_->options.keep_trajectory ? state_->conversation.trajectory().file() : "";
}

RunOutcome AgentSession::Run(const AgentTask& task, const AgentModel& model,
                             const std::stop_token& stop) {
  const auto start = std::chrono::steady_clock::now();
  State& state = *state_;
  if (state.options.max_dollars && !model.prices) {
    throw Error(Code::kBadInput,
                "a spending cap needs the prices of {}, which are not known. Give them in "
                "config.toml",
                model.model->name());
  }
  const AgentUsage before = state.conversation.usage();
  const std::vector<Tool> tools = state.ToolsFor(task.mode);
  Briefing briefing(state.options, state.conversation, *model.model, state.observer);
  state.Begin(task, *model.model, tools, briefing, stop);

  state.workbench.BeginRun("agent: " + TitleOfTask(task.text));
  state.steering.Open();
  RunOutcome outcome = RunLoop({state.options, model, state.workbench, tools, state.conversation,
                                briefing, state.steering, state.observer, stop});
  outcome.changes = state.workbench.EndRun();
  state.conversation.Add({.type = Type::kEnd,
                          .ending = std::string(RunEndingName(outcome.ending)),
                          .changed = outcome.changes.paths});
  if (outcome.ending == RunEnding::kCancelled) Remark("The user stopped your last turn.");
  outcome.usage = UsageSince(before, state.conversation.usage());
  outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return outcome;
}

bool AgentSession::Steer(std::string text) { return state_->steering.Push(std::move(text)); }

void AgentSession::Summarise(const AgentModel& model, const std::stop_token& stop) {
  Conversation& conversation = state_->conversation;
  if (conversation.messages().size() < 2) return;
  const ChatPrompt& prompt = conversation.prompt();
  conversation.SetUp({*model.model, prompt.messages[0].content, prompt.tools}, "");
  Briefing briefing(state_->options, conversation, *model.model, state_->observer);
  briefing.WithholdPrivate();
  SummariseOlderTurns(conversation, model, PromptLimit(*model.model), KeptTurns::kLast,
                      briefing.BeforeSummary(), stop);
}

void AgentSession::SetSpendingCap(std::optional<double> dollars) {
  state_->options.max_dollars = dollars;
}

void AgentSession::Remark(std::string text) { state_->remarks += '[' + std::move(text) + "]\n"; }

void AgentSession::Tell(const std::string& text, std::string notice) {
  state_->observer.OnNotice(notice);
  state_->conversation.AnswerOpenCalls();
  state_->conversation.Add({.messages = {{"user", '[' + text + ']'}}, .notice = std::move(notice)});
}

void AgentSession::Replay(AgentObserver& observer) const {
  const std::vector<Tool> tools = state_->ToolsFor(AgentMode::kAgent);
  std::deque<ToolCall> open_calls;
  const auto end_call = [&](const ToolResult& result) {
    const ShownCall call = ShowCall(tools, open_calls.front());
    open_calls.pop_front();
    observer.OnCallStart(call);
    observer.OnCallEnd(call, result);
  };
  TrajectoryRecord setup = {.messages = {{"system", ""}}};
  int run = 0;
  state_->conversation.trajectory().Read([&](TrajectoryRecord record) {
    if (record.type == Type::kSetup) setup = record;
    if (record.type != Type::kMessage) return;
    Message& message = record.messages[0];
    if (!record.words.empty()) observer.OnSteered(record.words);
    if (record.begins_run) {
      observer.OnTask({++run, setup.model, setup.messages[0].content, message, record.files});
    }
    if (!record.notice.empty()) observer.OnNotice(record.notice);
    if (message.role == "assistant") {
      observer.OnTurnStart();
      if (!message.content.empty()) observer.OnText(message.content);
      observer.OnAnswer(message, usage());
      open_calls.assign(message.tool_calls.begin(), message.tool_calls.end());
    } else if (message.role == "tool" && !open_calls.empty()) {
      end_call({.text = std::move(message.content),
                .failed = message.failed,
                .todos = std::move(record.todos)});
    }
  });
  while (!open_calls.empty()) end_call({"Caret was interrupted during this call.", true});
}

std::span<const Message> AgentSession::messages() const { return state_->conversation.messages(); }

AgentUsage AgentSession::usage() const { return state_->conversation.usage(); }

const std::vector<RunSummary>& AgentSession::runs() const { return state_->conversation.runs(); }

std::vector<TodoItem> AgentSession::todos() const { return state_->conversation.todos(); }

}  // namespace caret
