#include "context/changes.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <set>

#include "base/child_process.h"
#include "base/error.h"
#include "edit/lines.h"
#include "workspace/history.h"
#include "workspace/ignore/privacy.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr size_t kMaxGitBytes = 16'000'000;
constexpr std::chrono::seconds kDiffTime(30);
constexpr std::chrono::milliseconds kStatusTime(300);
constexpr size_t kRecentSteps = 8;
constexpr uint64_t kRecentSeconds = uint64_t{24} * 3600;
constexpr size_t kMostChangedFiles = 1000;

std::vector<std::string> SplitAtNuls(std::string_view text) {
  std::vector<std::string> fields;
  for (const std::string_view field : SplitLines(text, '\0')) {
    fields.emplace_back(field.substr(0, field.find('\0')));
  }
  return fields;
}

class GuardedGit {
 public:
  // All runs together may take `time_limit`.
  GuardedGit(fs::path root, Clock::duration time_limit, std::stop_token stop)
      : root_(std::move(root)), deadline_(Clock::now() + time_limit), stop_(std::move(stop)) {
    // Filters have no switch, so each one that is defined gets empty commands.
    for (const std::string& key : SplitAtNuls(Output({"config", "-z", "--list", "--name-only"}))) {
      if (key.starts_with("filter.")) {
        settings_.emplace_back(key, key.ends_with(".required") ? "false" : "");
      }
    }
    if (Output({"config", "--default", "", "caret.guarded"}) != "yes\n") {
      throw Error(Code::kUnsupported, "git 2.31 or later is needed");
    }
  }

  ProgramResult Run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"git", "--no-pager", "--work-tree=" + root_.native()});
    ProgramResult result = RunProgram(
        {.arguments = std::move(arguments),
         .folder = root_,
         .environment = Environment(),
         .takes_errors = true,
         .time_limit = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now()),
         .max_output_bytes = kMaxGitBytes},
        stop_);
    if (result.ending == ProgramResult::Ending::kExited) return result;
    throw Error(Code::kBadInput, "git {}",
                result.ending == ProgramResult::Ending::kTooSlow ? "took too long"
                                                                 : "printed more than 16 MB");
  }

  std::string Output(std::vector<std::string> arguments) const {
    ProgramResult result = Run(std::move(arguments));
    if (result.exit_status == 0) return std::move(result.output);
    throw Error(Code::kBadInput, "git failed: {:.300}",
                result.errors.substr(0, result.errors.find('\n')));
  }

 private:
  std::vector<std::string> Environment() const {
    std::vector<std::string> variables = {"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1",
                                          "GIT_ALLOW_PROTOCOL=", "GIT_TERMINAL_PROMPT=0",
                                          fmt::format("GIT_CONFIG_COUNT={}", settings_.size())};
    for (size_t i = 0; i < settings_.size(); ++i) {
      variables.push_back(fmt::format("GIT_CONFIG_KEY_{}={}", i, settings_[i].first));
      variables.push_back(fmt::format("GIT_CONFIG_VALUE_{}={}", i, settings_[i].second));
    }
    // Inside a hook or a rebase, git's variables may name another repository or index.
    for (char** variable = environ; *variable != nullptr; ++variable) {
      if (!std::string_view(*variable).starts_with("GIT_")) variables.emplace_back(*variable);
    }
    return variables;
  }

  fs::path root_;
  Clock::time_point deadline_;
  std::stop_token stop_;
  std::vector<std::pair<std::string, std::string>> settings_ = {{"caret.guarded", "yes"},
                                                                {"core.hooksPath", "/dev/null"},
                                                                {"core.fsmonitor", ""},
                                                                {"core.quotePath", "false"}};
};

void AddEditedFiles(const Workspace& workspace, std::set<std::string>& paths) {
  const fs::path folder = HistoryFolder(workspace);
  std::vector<uint64_t> numbers = StepNumbers(folder);
  numbers.resize(std::min(numbers.size(), kRecentSteps));
  for (const uint64_t number : numbers) {
    const HistoryStep step = ReadStepFile(StepFile(folder, number));
    if (std::cmp_less(step.unix_seconds + kRecentSeconds, std::time(nullptr))) return;
    if (step.undone) continue;
    for (const MoveSet& moves : step.transactions) {
      for (const FileMove& move : moves) paths.insert(move.after.path);
    }
  }
}

void AddChangedFiles(const fs::path& root, const std::stop_token& stop,
                     std::set<std::string>& paths) {
  constexpr size_t kStatusColumns = 3;
  const std::string status = GuardedGit(root, kStatusTime, stop)
                                 .Output({"status", "--porcelain", "-z", "--no-renames",
                                          "--untracked-files=all", "--ignore-submodules=all"});
  for (const std::string& entry : SplitAtNuls(status)) {
    if (entry.size() > kStatusColumns && paths.size() < kMostChangedFiles) {
      paths.insert(entry.substr(kStatusColumns));
    }
  }
}

}  // namespace

bool IsGitRoot(const fs::path& folder) {
  std::error_code unreadable;
  return fs::exists(folder / ".git", unreadable);
}

WorkingDiff DiffAgainst(const fs::path& root, const std::string& revision,
                        const std::stop_token& stop) {
  if (!IsGitRoot(root)) throw Error(Code::kBadInput, "{} is not a git repository", root.native());
  const GuardedGit git(root, kDiffTime, stop);
  const ProgramResult commit =
      git.Run({"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
  const std::string id(Trim(commit.output));
  if (commit.exit_status != 0 || !std::ranges::all_of(id, isxdigit)) {
    throw Error(Code::kBadInput, "git knows no commit '{}'", revision);
  }
  const auto command = [&](const char* format) {
    return std::vector<std::string>{"diff-index",
                                    format,
                                    "-z",
                                    "--no-renames",
                                    "--no-ext-diff",
                                    "--no-textconv",
                                    "--ignore-submodules=all",
                                    id,
                                    "--"};
  };
  WorkingDiff diff;
  std::vector<std::string> patch = command("--patch");
  const PrivateFiles private_files(root);
  for (const std::string& path : SplitAtNuls(git.Output(command("--name-only")))) {
    if (!private_files.Contains(path)) continue;
    patch.push_back(":(exclude,literal)" + path);
    ++diff.private_files;
  }
  diff.text = git.Output(std::move(patch));
  return diff;
}

std::vector<std::string> RecentFiles(const Workspace& workspace, const std::stop_token& stop) {
  std::set<std::string> paths;
  const auto if_possible = [](const auto& add) {
    try {
      add();
    } catch (const Error& error) {
      if (error.code() == Code::kInterrupted) throw;
    }
  };
  if_possible([&] { AddEditedFiles(workspace, paths); });
  if (IsGitRoot(workspace.root())) {
    if_possible([&] { AddChangedFiles(workspace.root(), stop, paths); });
  }
  std::multimap<fs::file_time_type, std::string, std::greater<>> by_time;
  for (const std::string& path : paths) {
    std::error_code missing;
    const fs::file_time_type saved = fs::last_write_time(workspace.root() / path, missing);
    if (!missing) by_time.emplace(saved, path);
  }
  std::vector<std::string> recent;
  for (auto& [saved, path] : by_time) recent.push_back(std::move(path));
  return recent;
}

}  // namespace caret
