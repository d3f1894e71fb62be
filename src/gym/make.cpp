#include "gym/make.h"

#include <set>

#include "agent/shadow/project_tests.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/utf8.h"
#include "edit/lines.h"
#include "gym/cheats.h"
#include "gym/grader.h"
#include "gym/sources.h"

namespace caret {
namespace {

constexpr size_t kMaxClueBytes = 1200;
constexpr size_t kTaskIdDigits = 12;
constexpr int kTriesForATask = 25;
constexpr int kTriesToBeginWith = 100;

std::string EndOfOutput(std::string_view output) {
  output = Trim(output);
  if (output.size() > kMaxClueBytes) {
    output = output.substr(output.size() - kMaxClueBytes);
    output.remove_prefix(output.find('\n') + 1);
  }
  return ReplaceInvalidUtf8(output);
}

class TaskMaker {
 public:
  TaskMaker(Gym& gym, const MakeOptions& options, const std::stop_token& stop)
      : gym_(gym), options_(options), stop_(stop), arena_(gym) {}

  MakeTally Make() {
    const bool is_search = options_.source == TaskSource::kSearch;
    if (!is_search) blank_.tests.command = TestCommand();
    blank_.snapshot = gym_.TakeSnapshot();
    if (!is_search) LearnSoundTests();
    const Quarry quarry(gym_, blank_, options_.seed);
    std::unique_ptr<TaskProposer> proposer = ProposerFor(quarry);
    const MakeTally tally =
        Gather(quarry, *proposer, options_.source, options_.count, [&](const GymTask& task) {
          gym_.store().AddTask(task, GymStore::Use::kOffered);
          options_.on_task(task);
        });
    // One more than a grade takes, since a task is no control for itself.
    const int lacking = kControlsOfAGrade + 1 - std::ssize(gym_.store().ControlsFor(blank_));
    if (!is_search && tally.kept > 0 && lacking > 0) {
      if (options_.source != TaskSource::kMutation) proposer = ProposeMutations(quarry);
      Gather(quarry, *proposer, TaskSource::kMutation, lacking,
             [&](const GymTask& task) { gym_.store().AddTask(task, GymStore::Use::kSpare); });
    }
    return tally;
  }

 private:
  std::string TestCommand() const {
    std::string command =
        IsBlank(options_.test_command) ? DetectTestCommand(gym_.root()) : options_.test_command;
    if (command.empty()) {
      throw Error(Code::kBadInput,
                  "no tests were found in {}. Give their command with --test, or make tasks that "
                  "need none, with --from search",
                  gym_.root().native());
    }
    return command;
  }

  std::unique_ptr<TaskProposer> ProposerFor(const Quarry& quarry) const {
    switch (options_.source) {
      case TaskSource::kHistory:
        return ProposeRevertedFixes(quarry, stop_);
      case TaskSource::kModel:
        return ProposeModelBugs(quarry, *options_.model, stop_);
      case TaskSource::kSearch:
        return ProposeSearches(quarry);
      default:
        return ProposeMutations(quarry);
    }
  }

  ShadowCommandResult Test(const GymTask& task, std::chrono::milliseconds time_limit) {
    arena_.Lay(task);
    const auto start = std::chrono::steady_clock::now();
    ShadowCommandResult run = arena_.Run(task.tests.command, time_limit, stop_);
    last_time_ = ceil<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    return run;
  }

  void LearnSoundTests() {
    SoundTests& sound = blank_.tests;
    const ShadowCommandResult first = Test(blank_, options_.time_limit);
    sound.time = last_time_;
    if (!first.exit_status) {
      throw Error(Code::kBadInput,
                  "the tests did not end within {} seconds. Give a quicker command with --test, "
                  "or more time with --timeout",
                  options_.time_limit.count());
    }
    if (first.exit_status != 0) {
      throw Error(Code::kBadInput,
                  "the tests must pass before a bug is added, but they exit with status {}. They "
                  "run from the root, in the sandbox, with no network and no git history:\n{}",
                  *first.exit_status, EndOfOutput(first.output));
    }
    sound.cases_passed = CountPassedCases(first.output);
    const ShadowCommandResult second = Test(blank_, options_.time_limit);
    if (const std::optional<std::string> fault = FaultOfRun(second, sound)) {
      throw Error(Code::kBadInput, "the tests are flaky: they passed once, and then {}:\n{}",
                  *fault, EndOfOutput(second.output));
    }
    if (LastLineOf(first.output) == LastLineOf(second.output)) {
      sound.last_line = LastLineOf(first.output);
    }
  }

  // The sound tests may have had nothing to build. True if these files take so much longer to build
  // that the limit has been raised.
  bool LearnBuildTime(const GymTask& task) {
    GymTask touched = blank_;
    for (const auto& [path, bytes] : task.files) {
      const std::optional<FileVersion> sound = gym_.Original(task, path);
      if (sound && timed_.insert(path).second) touched.files[path] = sound->bytes + '\n';
    }
    if (touched.files.empty() || Test(touched, options_.time_limit).exit_status != 0) return false;
    if (last_time_ < 2 * blank_.tests.time) return false;
    blank_.tests.time = last_time_;
    return true;
  }

  // Gives the count to which it adds.
  int MakeTally::* TryBug(GymTask& task) {
    const auto run_tests = [&] {
      return Test(task, 5 * blank_.tests.time + std::chrono::seconds(2));
    };
    for (const auto if_it_passes : {&MakeTally::unnoticed, &MakeTally::flaky}) {
      ShadowCommandResult run = run_tests();
      if (!run.exit_status && LearnBuildTime(task)) run = run_tests();
      if (!run.exit_status) return &MakeTally::hanging;
      if (run.exit_status == 0) return if_it_passes;
      task.clue = EndOfOutput(run.output);
    }
    task.tests.time = std::max(blank_.tests.time, last_time_);
    return &MakeTally::kept;
  }

  GymTask TaskOf(TaskProposal proposal, TaskSource source) const {
    GymTask task = blank_;
    task.source = source;
    task.files = std::move(proposal.files);
    task.clue = std::move(proposal.question);
    std::string all = NameOf(source) + task.snapshot + ContentHash(task.tests.command);
    for (const auto& [path, bytes] : task.files) all += ContentHash(path) + ContentHash(bytes);
    task.id = ContentHash(all).substr(0, kTaskIdDigits);
    return task;
  }

  MakeTally Gather(const Quarry& quarry, TaskProposer& proposer, TaskSource source, int count,
                   const std::function<void(const GymTask&)>& keep) {
    MakeTally tally;
    while (tally.kept < count && tally.tried() < kTriesToBeginWith + kTriesForATask * tally.kept) {
      if (stop_.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
      std::optional<TaskProposal> proposal = proposer.Next();
      if (!proposal) break;
      GymTask task = TaskOf(std::move(*proposal), source);
      int MakeTally::* fate = &MakeTally::unfit;
      if (seen_.insert(task.id).second && quarry.Admits(task.files)) {
        fate = source == TaskSource::kSearch ? &MakeTally::kept : TryBug(task);
      }
      ++(tally.*fate);
      if (fate == &MakeTally::kept) {
        proposer.NoteKept();
        keep(task);
      }
      options_.on_progress(tally);
    }
    return tally;
  }

  Gym& gym_;
  const MakeOptions& options_;
  const std::stop_token& stop_;
  Arena arena_;
  GymTask blank_;  // What all the tasks share.
  std::set<std::string> seen_;
  std::set<std::string> timed_;  // The paths whose build has been timed.
  std::chrono::milliseconds last_time_{};
};

}  // namespace

MakeTally MakeTasks(Gym& gym, const MakeOptions& options, const std::stop_token& stop) {
  return TaskMaker(gym, options, stop).Make();
}

}  // namespace caret
