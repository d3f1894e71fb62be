#include <unistd.h>

#include <algorithm>
#include <climits>
#include <memory>

#include "agent/shadow/best_of.h"
#include "base/ascii.h"
#include "base/error.h"
#include "cli/agent/chat.h"
#include "cli/agent/completion.h"
#include "cli/agent/json_events.h"
#include "cli/agent/message_history.h"
#include "cli/agent/task_input.h"
#include "cli/agent/task_words.h"
#include "cli/commands.h"
#include "cli/open_workspace.h"

namespace caret {
namespace {

// More is a log or a file rather than the user's words, and its @s are no mentions.
constexpr size_t kLongestPipedWords = 4000;

struct AgentCommandFlags {
  std::vector<std::string> words;
  std::optional<std::string> resume;
  std::vector<std::string> images;
  bool ask = false;
  bool plan = false;
  bool json = false;
  bool list = false;
  DriverFlags driver;
};

void CheckFlags(const AgentCommandFlags& flags) {
  const auto refuse_if = [](bool clash, std::string_view why) {
    if (clash) throw Error(Code::kBadInput, "{}", why);
  };
  const DriverFlags& driver = flags.driver;
  refuse_if(flags.ask && flags.plan, "--ask changes nothing, so it cannot go with --plan");
  refuse_if(driver.best_of > 0 && (flags.ask || flags.plan || flags.resume),
            "--best-of starts each attempt afresh, so it cannot go with --ask, --plan or --resume");
  refuse_if(driver.best_of == 0 && !driver.test_command.empty(), "--test is for --best-of");
  refuse_if(driver.best_of == 0 && !driver.reward_model.empty(), "--rank-with is for --best-of");
  refuse_if(flags.list && (!flags.words.empty() || flags.resume), "--list takes no task");
  PermissionOptionsOf(driver.agent);
}

int PrintConversations(const Workspace& workspace, const AgentCommandFlags& flags) {
  const std::vector<StoredConversation> conversations = ListConversations(workspace.root());
  if (conversations.empty()) {
    WriteToStandardError(StripControls("No conversation in " + workspace.root().native() + ".\n"));
  }
  if (flags.json) return PrintConversationsAsJson(conversations), kExitDone;
  const int width = IsTerminal(STDOUT_FILENO) ? TerminalWidth(STDOUT_FILENO) : INT_MAX;
  for (const StoredConversation& stored : conversations) {
    const std::string id = Harmless(stored.id) + "  ";
    WriteToStandardOutput(id + DrawConversation(stored, {UseColor(STDOUT_FILENO)},
                                                std::max(width - Columns(id), 30)));
  }
  return kExitDone;
}

// What follows --resume is the start of the task, unless it has the form of an id.
std::string ConversationToResume(const Workspace& workspace, AgentCommandFlags& flags) {
  if (!flags.resume) return "";
  const std::string& value = *flags.resume;
  const bool is_id = value.size() >= 6 && ParseUnsigned(value.substr(0, 6)) &&
                     value.find_first_not_of("0123456789abcdef-") == std::string::npos;
  if (is_id) return value;
  if (!value.empty()) flags.words.insert(flags.words.begin(), value);
  const std::vector<StoredConversation> conversations = ListConversations(workspace.root());
  if (conversations.empty()) {
    throw Error(Code::kNotFound, "there is no conversation to resume in {}",
                workspace.root().native());
  }
  return conversations.front().id;
}

bool IsEmpty(const AgentTask& task) { return task.text.empty() && task.attached.empty(); }

// Empty if there is to be a conversation.
AgentTask TaskOf(const AgentCommandFlags& flags) {
  AgentTask task;
  task.mode = flags.ask ? AgentMode::kAsk : flags.plan ? AgentMode::kPlan : AgentMode::kAgent;
  for (const std::string& path : flags.images) task.images.push_back(ReadImageFile(path));
  for (const std::string& word : flags.words) {
    if (word != "-") task.text += (task.text.empty() ? "" : " ") + word;
  }
  const bool has_words = !TrimAscii(task.text).empty();
  const bool insists = (!has_words && !flags.resume) || std::ranges::count(flags.words, "-") > 0;
  const std::string piped = ReadPipedText(insists ? PipeWait::kToItsEnd : PipeWait::kWhileItLives);
  if (!has_words && piped.size() <= kLongestPipedWords) {
    task.text = TrimAscii(piped);
  } else if (!TrimAscii(piped).empty()) {
    task.attached = piped;
  }
  const bool may_converse =
      flags.words.empty() && !flags.json && flags.driver.best_of == 0 && IsTerminal(STDIN_FILENO);
  if (IsEmpty(task) && !may_converse && flags.resume) task.text = "Go on from where you stopped.";
  if (IsEmpty(task) && !may_converse) {
    throw Error(Code::kBadInput,
                "a task is needed, as an argument or on standard input. A conversation needs a "
                "terminal, and neither --json nor --best-of");
  }
  return task;
}

int ExitStatusOf(const TaskReport& report) {
  constexpr int kExitInterrupted = 130;
  if (report.outcome.ending == RunEnding::kCancelled) return kExitInterrupted;
  if (report.outcome.ending == RunEnding::kFailed) return kExitFailed;
  const bool conflicts = report.patch && report.patch->kind == PatchFate::Kind::kConflict;
  return report.outcome.ending != RunEnding::kDone || conflicts || report.fails_tests ? kExitRefused
                                                                                      : kExitDone;
}

// Whatever goes wrong, a task that has begun is reported as ended.
TaskReport WorkToTheEnd(AgentDriver& driver, const AgentTask& task, TaskView& view) {
  try {
    return driver.Work(task);
  } catch (const Error& error) {
    const bool was_stopped = error.code() == Code::kInterrupted;
    TaskReport report = {{.ending = was_stopped ? RunEnding::kCancelled : RunEnding::kFailed,
                          .reason = was_stopped ? "" : error.what()}};
    view.OnTaskEnd(report);
    return report;
  }
}

int RunAgent(AgentCommandFlags flags) {
  CheckFlags(flags);
  const Workspace workspace = OpenWorkspace();
  if (flags.list) return PrintConversations(workspace, flags);
  const std::string resume = ConversationToResume(workspace, flags);
  AgentTask task = TaskOf(flags);
  OpenedModel model = OpenAgentModel(flags.driver.agent, "agent");

  const std::filesystem::path& root = workspace.root();
  Console console({flags.json, ReadMessageHistory(root),
                   MessageCompleter(workspace, SlashCommandNames()),
                   [&](const std::string& message) { AddToMessageHistory(root, message); }});
  if (IsEmpty(task) && !console.can_ask()) {
    throw Error(Code::kBadInput,
                "a conversation needs the terminal, in the foreground; give a task");
  }
  Transcript transcript(console, IsEmpty(task) ? "/undo" : "'caret undo'");
  // Nobody is left to read of the work, so it stops.
  const std::unique_ptr<TaskView> events = MakeJsonEvents([&] { console.StopWork(); });
  TaskView& view = flags.json ? *events : transcript;
  transcript.ShowActivity("Starting");
  AgentDriver driver(flags.driver, workspace, std::move(model), resume, console, view);
  transcript.ShowActivity("");
  if (IsEmpty(task)) {
    HoldChat({workspace, console, transcript, driver, task.mode, std::move(task.images)});
    return kExitDone;
  }
  for (;;) {
    const TaskReport report = WorkToTheEnd(driver, task, view);
    const int status = ExitStatusOf(report);
    if (status != kExitDone && !flags.json && !report.trajectory.empty()) {
      transcript.OnNotice("To go on with it: " + driver.ResumeCommand(report.conversation));
    }
    // One that came too late to steer the task follows it.
    const std::optional<std::string> message = console.TakeWaitingMessage();
    if (!message) return status;
    if (status != kExitDone || flags.driver.best_of > 0 || IsSlashCommand(*message)) {
      transcript.OnNotice("Not sent: " + *message);
      return status;
    }
    transcript.ShowMessage(*message);
    task = {.text = *message, .mode = driver.has_accepted_plan() ? AgentMode::kAgent : task.mode};
  }
}

}  // namespace

void DeclareAgent(Command command) {
  const auto flags = std::make_shared<AgentCommandFlags>();
  DriverFlags& driver = flags->driver;
  command.OptionalArguments("TASK", flags->words,
                            "What to do; piped input is attached. With neither, a conversation");
  command.Flag("--ask", flags->ask, "Only read: change nothing, and run no command");
  command.Flag("--plan", flags->plan, "First write a plan, for you to edit and accept");
  command.Text("--plan-model", "SPEC", driver.plan_model, "The model that writes plans");
  command.Flag("--shadow", driver.shadow, "Work apart from your files, and offer one diff");
  command.Number("--best-of", 1, kMaxAttempts, driver.best_of,
                 "Make N attempts in shadows, and offer the one that does best in the tests");
  command.Text("--test", "COMMAND", driver.test_command,
               "The tests for --best-of; default: those of the project");
  command.Text("--rank-with", "MODEL", driver.reward_model,
               "A model from 'caret-train reward', to rank attempts that the tests cannot");
  command.OptionalText("-r,--resume", "ID", flags->resume,
                       "Go on with a conversation; default: the latest here");
  command.Flag("--list", flags->list, "List the conversations of this workspace");
  command.Texts("--image", "FILE", flags->images, "Attach a PNG, JPEG, GIF or WebP image");
  command.Flag("--no-mcp", driver.no_mcp, "Start no MCP server");
  command.Flag("--json", flags->json, "Print one JSON object for each event, and ask nothing");
  DeclareAgentFlags(command, driver.agent);
  command.OnRun([flags] { return RunAgent(*flags); });
}

}  // namespace caret
