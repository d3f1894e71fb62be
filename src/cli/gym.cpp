#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/interrupt.h"
#include "cli/agent/open_agent.h"
#include "cli/commands.h"
#include "cli/gym/gym_flags.h"
#include "cli/json_line.h"
#include "cli/one_line.h"
#include "cli/open_workspace.h"
#include "cli/standard_input.h"
#include "edit/lines.h"
#include "gym/make.h"

namespace caret {
namespace {

struct GymFlags {
  std::string source;
  std::string test_command;
  std::string split = "all";
  std::string id;
  int count = 20;
  int seed = 0;
  int timeout_seconds = 600;
  bool json = false;
  ModelFlags model;
};

void PrintTask(Gym& gym, const GymTask& task, const GymFlags& flags) {
  const bool is_search = task.source == TaskSource::kSearch;
  if (!flags.json) {
    const std::string line =
        fmt::format("{}  {:8}  {:8}  {}{}", task.id, NameOf(task.source), SplitOf(task),
                    task.files.begin()->first, is_search ? ": " + task.clue : "");
    WriteToStandardOutput(std::string(TrimEnd(OnOneLine(line))) + '\n');
    return;
  }
  nlohmann::json line = {{"id", task.id},
                         {"source", NameOf(task.source)},
                         {"split", SplitOf(task)},
                         {"bug_patch", gym.BugPatch(task)},
                         {"fix_patch", gym.FixPatch(task)}};
  for (const auto& [path, bytes] : task.files) line["paths"].push_back(path);
  if (is_search) line["question"] = task.clue;
  PrintJsonLine(line);
}

std::string DescribeTally(const MakeTally& tally, int wanted) {
  std::string text =
      fmt::format("Made {} of {} tasks, from {} tries", tally.kept, wanted, tally.tried());
  const char* joint = ": ";
  for (const auto& [count, fate] : {std::pair(tally.unnoticed, "passed the tests"),
                                    {tally.flaky, "failed only once"},
                                    {tally.hanging, "made them hang"},
                                    {tally.unfit, "were unfit"}}) {
    if (count > 0) text += fmt::format("{}{} {}", std::exchange(joint, ", "), count, fate);
  }
  return text + ".\n";
}

int MakeGymTasks(const GymFlags& flags) {
  Gym gym(OpenWorkspace().root());
  const TaskSource source = FindTaskSource(flags.source).value_or(TaskSource::kMutation);
  const OpenedModel model =
      source == TaskSource::kModel ? OpenAgentModel({flags.model}, "agent") : OpenedModel();
  const bool shows_tries = CanRedraw(STDERR_FILENO);
  const auto show = [&](const std::string& words) {
    if (shows_tries) WriteToStandardError("\r\x1b[K" + words);
  };
  const MakeTally tally =
      MakeTasks(gym,
                {source, flags.count, static_cast<uint64_t>(flags.seed), flags.test_command,
                 std::chrono::seconds(flags.timeout_seconds), model.model.get(),
                 [&](const GymTask& task) {
                   show("");
                   PrintTask(gym, task, flags);
                 },
                 [&](const MakeTally& so_far) { show(fmt::format("{} tried", so_far.tried())); }},
                InterruptToken());
  show("");
  WriteToStandardError(DescribeTally(tally, flags.count));
  return tally.kept > 0 ? kExitDone : kExitRefused;
}

int ListGymTasks(const GymFlags& flags) {
  Gym gym(OpenWorkspace().root());
  const std::vector<std::string> ids = gym.TaskIds(flags.split, FindTaskSource(flags.source));
  for (const std::string& id : ids) PrintTask(gym, gym.Task(id), flags);
  if (ids.empty()) WriteToStandardError("There are no such tasks. 'caret gym make' makes some.\n");
  return kExitDone;
}

int GradeGymTask(const GymFlags& flags) {
  Gym gym(OpenWorkspace().root());
  const GymTask task = gym.Task(flags.id);
  Grade grade;
  if (task.source == TaskSource::kSearch) {
    grade = GradeAnswer(gym, task, ReadStandardInput("the answer"));
  } else {
    Arena arena(gym);
    grade = GradePatch(arena, task, ReadStandardInput("the diff"), InterruptToken());
  }
  if (flags.json) {
    PrintJsonLine({{"id", task.id}, {"reward", grade.solved ? 1 : 0}, {"reason", grade.reason}});
  } else {
    WriteToStandardOutput(grade.solved ? "Solved.\n"
                                       : StripControls("Not solved: " + grade.reason + ".\n"));
  }
  return kExitDone;
}

int ClearGym() {
  const std::string file = GymStore::PathFor(OpenWorkspace().root());
  for (const char* suffix : {"", "-wal", "-shm", "-setup"}) {
    if (unlink((file + suffix).c_str()) != 0 && errno != ENOENT) throw SystemError("remove", file);
  }
  return kExitDone;
}

}  // namespace

void DeclareGym(Command command) {
  const auto flags = std::make_shared<GymFlags>();

  Command make = command.Subcommand("make", "Make tasks from this workspace");
  DeclareTaskSource(make, flags->source, "Where they come from; default: mutation");
  make.Text("--test", "COMMAND", flags->test_command, "Runs the tests; default: by convention");
  make.Number("--count", 1, 100'000, flags->count, "How many to make");
  make.Number("--seed", 0, INT32_MAX, flags->seed, "The same seed gives the same tasks");
  make.Number("--timeout", 1, 86'400, flags->timeout_seconds, "The most seconds for the tests");
  make.Flag("--json", flags->json, "Print each task as JSON, with its patches");
  DeclareModelFlags(make, flags->model);
  make.OnRun([flags] { return MakeGymTasks(*flags); });

  Command list = command.Subcommand("list", "List the tasks of this workspace");
  DeclareTaskSource(list, flags->source, "Only tasks from this source");
  list.Choice("--split", {"all", "train", "held-out"}, flags->split, "Which tasks");
  list.Flag("--json", flags->json, "Print each task as JSON, with its patches");
  list.OnRun([flags] { return ListGymTasks(*flags); });

  Command grade = command.Subcommand("grade", "Grade the diff, or the answer, on standard input");
  grade.Argument("ID", flags->id, "The task");
  grade.Flag("--json", flags->json, "Print the reward as JSON");
  grade.OnRun([flags] { return GradeGymTask(*flags); });

  DeclareGymEval(command.Subcommand("eval", "Compare models on the tasks"));
  DeclareGymServe(command.Subcommand("serve", "Serve the tasks as OpenEnv environments"));
  DeclareGymExport(command.Subcommand("export", "Print the source code that may be trained on"));
  command.Subcommand("clear", "Delete the tasks of this workspace").OnRun(ClearGym);
}

}  // namespace caret
