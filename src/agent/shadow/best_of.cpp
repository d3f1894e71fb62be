#include "agent/shadow/best_of.h"

#include <algorithm>
#include <thread>
#include <tuple>

#include "agent/shadow/project_tests.h"
#include "base/error.h"
#include "edit/diff.h"

namespace caret {
namespace {

// For attempts that would otherwise all be the same.
constexpr float kVariedTemperature = 0.7F;

// One path's change, with a rename as two.
struct PathChange {
  FileDiff diff;
  std::optional<std::string> with_original_tests;

  const std::string& path() const { return (diff.after ? diff.after : diff.before)->path; }
};

std::optional<std::string> BytesOf(const std::optional<FileVersion>& version) {
  return version ? std::optional(version->bytes) : std::nullopt;
}

// Removals come first, since a file may take a folder's name.
std::vector<PathChange> PathChanges(const ShadowChanges& changes, const std::string& command) {
  std::vector<PathChange> all;
  const auto add = [&](const FileDiff& diff) {
    all.push_back({diff, WithOriginalTests(diff, command)});
  };
  for (const FileDiff& diff : changes.diffs) {
    if (diff.before && diff.after && diff.before->path != diff.after->path) {
      add({diff.before, {}});
      add({{}, diff.after});
    } else {
      add(diff);
    }
  }
  std::ranges::stable_partition(all, [](const PathChange& change) { return !change.diff.after; });
  return all;
}

struct LineCounts {
  size_t removed = 0;
  size_t added = 0;
};

LineCounts CountLines(const std::optional<std::string>& before,
                      const std::optional<std::string>& after) {
  LineCounts counts;
  for (const Change& change : DiffLines(SplitLines(before ? *before : std::string_view()),
                                        SplitLines(after ? *after : std::string_view()))) {
    counts.removed += change.before.size();
    counts.added += change.after.size();
  }
  return counts;
}

void Measure(const std::vector<PathChange>& changes, Attempt& attempt) {
  for (const PathChange& change : changes) {
    const std::optional<std::string> before = BytesOf(change.diff.before);
    const std::optional<std::string> after = BytesOf(change.diff.after);
    const LineCounts all = CountLines(before, after);
    const LineCounts code = CountLines(before, change.with_original_tests);
    attempt.changed_lines += all.removed + all.added;
    attempt.changed_code_lines += code.removed + code.added;
    if (CountLines(change.with_original_tests, after).removed > 0) {
      attempt.altered_tests.push_back(change.path());
    }
  }
}

AttemptTests Test(Shadow& shadow, const std::vector<PathChange>& changes,
                  const std::string& command, std::chrono::seconds time_limit,
                  const std::stop_token& stop) {
  const auto run_with = [&](const auto& bytes_of) {
    shadow.Reset();
    for (const PathChange& change : changes) {
      const std::optional<FileVersion>& after = change.diff.after;
      shadow.Write(change.path(), bytes_of(change),
                   after ? std::optional(after->executable) : std::nullopt);
    }
    return shadow.Run(command, time_limit, stop);
  };
  const auto as_it_is = [](const PathChange& change) { return BytesOf(change.diff.after); };
  ShadowCommandResult run =
      run_with([](const PathChange& change) { return change.with_original_tests; });
  const int cases_passed = CountPassedCases(run.output);
  const bool has_own_tests = std::ranges::any_of(changes, [&](const PathChange& change) {
    return as_it_is(change) != change.with_original_tests;
  });
  // pytest's status where there were no tests before the attempt wrote some.
  constexpr int kNoTests = 5;
  if (has_own_tests && (run.exit_status == 0 || run.exit_status == kNoTests)) {
    run = run_with(as_it_is);
  }
  return {run.exit_status == 0, cases_passed, std::move(run.output)};
}

AgentOptions OptionsOf(const BestOfOptions& options, int number) {
  AgentOptions agent = options.agent;
  agent.sampling.seed += number - 1;
  if (number > 1 && agent.sampling.temperature == 0)
    agent.sampling.temperature = kVariedTemperature;
  if (agent.max_dollars) *agent.max_dollars /= options.attempts;
  return agent;
}

// Less is better.
auto RankOf(const Attempt& attempt) {
  const AttemptTests tests = attempt.tests.value_or(AttemptTests());
  return std::tuple(attempt.changes.writes.empty(), !tests.passed, -tests.cases_passed,
                    !attempt.altered_tests.empty(), attempt.changed_code_lines == 0,
                    attempt.outcome.ending != RunEnding::kDone, -attempt.promise.value_or(0),
                    attempt.changed_code_lines, attempt.changed_lines, attempt.number);
}

}  // namespace

BestOfResult RunBestOf(const BestOfOptions& options, const AgentTask& task, const AgentModel& model,
                       Permissions& permissions, const std::stop_token& stop) {
  if (options.attempts < 1 || options.attempts > kMaxAttempts) {
    throw Error(Code::kBadInput, "there can be 1 to {} attempts, not {}", kMaxAttempts,
                options.attempts);
  }
  if (!options.agent.resume.empty()) {
    throw Error(Code::kBadInput, "several attempts cannot go on with one conversation");
  }
  BestOfResult result{options.test_command, std::vector<Attempt>(options.attempts)};
  if (result.test_command.empty()) result.test_command = DetectTestCommand(options.agent.root);
  std::vector<std::unique_ptr<Shadow>> shadows;
  while (std::ssize(shadows) < options.attempts) {
    shadows.push_back(OpenShadow(options.shadow, permissions));
  }

  const auto make_attempt = [&](int number) {
    Attempt& attempt = result.attempts[number - 1];
    attempt.number = number;
    const std::unique_ptr<Shadow> shadow = std::move(shadows[number - 1]);
    try {
      AgentObserver deaf;
      AgentSession session(OptionsOf(options, number), *shadow,
                           options.observer_of ? options.observer_of(number) : deaf);
      attempt.conversation = session.id();
      attempt.outcome = session.Run(task, model, stop);
      attempt.changes = shadow->Changes();
      const std::vector<PathChange> changes = PathChanges(attempt.changes, result.test_command);
      Measure(changes, attempt);
      if (changes.empty() || stop.stop_requested()) return;
      if (!result.test_command.empty()) {
        attempt.tests = Test(*shadow, changes, result.test_command, options.test_time_limit, stop);
        if (stop.stop_requested()) attempt.tests.reset();
      }
      if (options.reward_model != nullptr) {
        attempt.promise = options.reward_model->PromiseOf(session.messages(), stop);
        if (stop.stop_requested()) attempt.promise.reset();
      }
    } catch (const std::exception& error) {
      attempt.outcome.ending = RunEnding::kFailed;
      attempt.outcome.reason = error.what();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (int number = 1; number <= options.attempts; ++number) {
      threads.emplace_back(make_attempt, number);
    }
  }
  std::ranges::sort(result.attempts, {}, RankOf);
  return result;
}

}  // namespace caret
