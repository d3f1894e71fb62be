#include "gym/arena.h"

#include <thread>

#include "base/error.h"
#include "base/folder.h"
#include "sandbox/view/git_guards.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds kFileClockTick(10);
constexpr size_t kMaxTestOutputBytes = 8'000'000;  // Some runners print a line for each case.

// Python's cache of a file would give away what the file was before its bug.
std::vector<std::string> CachesOf(const fs::path& root, const fs::path& source) {
  const fs::path folder = source.parent_path() / "__pycache__";
  std::vector<std::string> caches;
  for (const fs::path& each : ListFolder(root / folder)) {
    if (each.filename().native().starts_with(source.stem().native() + '.')) {
      caches.push_back(folder / each.filename());
    }
  }
  return caches;
}

}  // namespace

Arena::Arena(Gym& gym, WorkbenchOptions options)
    : gym_(gym), permissions_(OpenPermissions(gym.root(), {.yes = true})) {
  options.folder = gym.root();
  shadow_ = OpenShadow({.workbench = std::move(options),
                        .hidden = GitFoldersOf(gym.root()),
                        .max_run_bytes = kMaxTestOutputBytes},
                       *permissions_);
}

void Arena::Write(const FileLayer& files) {
  // Removals come first, since a file may take a folder's name.
  for (const auto& [path, file] : files) {
    if (!file) shadow_->Write(path, {});
    laid_[path] = file;
  }
  for (const auto& [path, file] : files) {
    if (file) shadow_->Write(path, file->bytes, file->executable);
  }
}

void Arena::Lay(const GymTask& task, const FileLayer& changes) {
  if (!std::exchange(is_fresh_, false)) shadow_->Reset();
  const std::shared_ptr<const Ground> ground = gym_.RecentGroundOf(task.snapshot);
  FileLayer own = changes;
  for (const auto& [path, bytes] : task.files) {
    own.try_emplace(path, FileVersion{path, bytes, ground->files.at(path).executable});
    for (const std::string& cache : CachesOf(gym_.root(), path)) shadow_->Write(cache, {});
  }
  FileLayer drift = ground->drift;
  std::erase_if(drift, [&](const auto& each) { return own.contains(each.first); });
  laid_.clear();
  Write(drift);
  // Among those may be what was built from the sound code, and a build must find ours newer.
  if (!drift.empty()) std::this_thread::sleep_for(kFileClockTick);
  Write(own);
}

std::vector<FileDiff> Arena::Changes() const {
  std::map<std::string, FileDiff> by_path;
  for (const FileDiff& diff : shadow_->Changes().diffs) {
    if (diff.before) by_path[diff.before->path].before = diff.before;
    if (diff.after) by_path[diff.after->path].after = diff.after;
  }
  // The shadow compares with the user's files, to which a repair is no change at all.
  for (const auto& [path, file] : laid_) {
    FileDiff& diff = by_path[path];
    diff.before = file;
    if (diff.after) continue;
    if (std::optional<std::string> bytes = shadow_->Read(path)) {
      diff.after = {path, std::move(*bytes), file && file->executable};
    }
  }
  std::vector<FileDiff> changes;
  for (auto& [path, diff] : by_path) {
    const auto& [before, after] = diff;
    const bool is_same = before && after ? before->bytes == after->bytes : !before && !after;
    if (!is_same && path.find("__pycache__/") == path.npos) changes.push_back(std::move(diff));
  }
  return changes;
}

ShadowCommandResult Arena::Run(const std::string& command, std::chrono::milliseconds time_limit,
                               const std::stop_token& stop) const {
  ShadowCommandResult run =
      shadow_->Run(command, std::chrono::ceil<std::chrono::seconds>(time_limit), stop);
  if (stop.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
  return run;
}

}  // namespace caret
