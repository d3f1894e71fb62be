#include "gym/gym.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "workspace/ignore/folder_rules.h"
#include "workspace/ignore/privacy.h"
#include "workspace/ignore/walk.h"

namespace caret {
namespace {

constexpr std::chrono::steady_clock::duration kLeastSurveyPause = std::chrono::seconds(2);
constexpr size_t kMaxSnapshotFileBytes = 8'000'000;
constexpr size_t kMaxSnapshotBytes = 2'000'000'000;

// Calls `visit` with each file that a snapshot would hold. An old list of files to ignore could
// release what a new one hides, so those always stay as they are.
void VisitSnapshotFiles(const std::filesystem::path& root,
                        const std::function<void(const FileVersion&)>& visit) {
  for (const std::string& path :
       ListFiles({.root = root, .starts = {""}, .filter = FileFilter({.hidden = true})})) {
    ThrowIfInterrupted();
    const std::string inside = '/' + path + '/';
    if (inside.find("/.git/") != inside.npos || inside.find("/__pycache__/") != inside.npos ||
        FolderRules::IsRuleName(std::filesystem::path(path).filename().native())) {
      continue;
    }
    struct stat status{};
    if (stat((root / path).c_str(), &status) != 0) continue;
    if (std::cmp_greater(status.st_size, kMaxSnapshotFileBytes)) continue;
    FileVersion file = {path, "", (status.st_mode & S_IXUSR) != 0};
    try {
      file.bytes = ReadFile(root / path);
    } catch (const Error&) {
      continue;  // It is another user's, or has just gone.
    }
    visit(file);
  }
}

bool IsNowPrivate(const GymTask& task, const PrivateFiles& private_files) {
  return std::ranges::any_of(task.files,
                             [&](const auto& file) { return private_files.Contains(file.first); });
}

}  // namespace

std::string Gym::TakeSnapshot() {
  return store_.AddSnapshot([&] {
    StoredTree files;
    size_t bytes = 0;
    VisitSnapshotFiles(root_, [&](const FileVersion& file) {
      bytes += file.bytes.size();
      if (bytes > kMaxSnapshotBytes) {
        throw Error(Code::kBadInput, "the files that are not ignored come to more than {}",
                    FormatBytes(kMaxSnapshotBytes));
      }
      files[file.path] = {store_.AddBytes(file.bytes), file.executable};
    });
    return files;
  });
}

std::shared_ptr<const Ground> Gym::GroundOf(const std::string& snapshot) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = grounds_.find(snapshot); known != grounds_.end()) return known->second;
  }
  return Survey(snapshot);
}

std::shared_ptr<const Ground> Gym::RecentGroundOf(const std::string& snapshot) {
  const auto now = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  const bool is_due = due_[snapshot] <= now;
  if (is_due) due_[snapshot] = now + kLeastSurveyPause;  // Other threads need not read them too.
  lock.unlock();
  return is_due ? Survey(snapshot) : GroundOf(snapshot);
}

std::shared_ptr<const Ground> Gym::Survey(const std::string& snapshot) {
  const auto start = std::chrono::steady_clock::now();
  Ground ground = {store_.FilesOf(snapshot)};
  StoredTree lacking = ground.files;
  VisitSnapshotFiles(root_, [&](const FileVersion& now) {
    const auto then = lacking.find(now.path);
    if (then == lacking.end()) {
      ground.drift[now.path] = std::nullopt;
    } else if (then->second.hash == ContentHash(now.bytes) &&
               then->second.executable == now.executable) {
      lacking.erase(then);
    }
  });
  const PrivateFiles private_files(root_);
  for (const auto& [path, file] : lacking) {
    if (private_files.Contains(path)) continue;
    ground.drift[path] = {path, store_.Bytes(file.hash), file.executable};
  }
  const std::lock_guard lock(mutex_);
  due_[snapshot] =
      start + std::max(kLeastSurveyPause, 20 * (std::chrono::steady_clock::now() - start));
  return grounds_[snapshot] = std::make_shared<Ground>(std::move(ground));
}

GymTask Gym::Task(const std::string& id) {
  std::optional<GymTask> task = store_.FindTask(id);
  if (!task) {
    throw Error(Code::kNotFound, "this workspace has no task '{:.60}'; see 'caret gym list'", id);
  }
  if (IsNowPrivate(*task, PrivateFiles(root_))) {
    throw Error(Code::kNotFound, "task {} is in a file that is now private", id);
  }
  return std::move(*task);
}

std::vector<std::string> Gym::TaskIds(std::string_view split, std::optional<TaskSource> source) {
  const PrivateFiles private_files(root_);
  std::vector<std::string> ids = store_.TaskIds();
  std::erase_if(ids, [&](const std::string& id) {
    const std::optional<GymTask> task = store_.FindTask(id);
    return !task || IsNowPrivate(*task, private_files) || (source && task->source != source) ||
           (split != "all" && SplitOf(*task) != split);
  });
  return ids;
}

std::optional<FileVersion> Gym::Original(const GymTask& task, const std::string& path) {
  const std::shared_ptr<const Ground> ground = GroundOf(task.snapshot);
  const auto found = ground->files.find(path);
  if (found == ground->files.end()) return std::nullopt;
  return FileVersion{path, store_.Bytes(found->second.hash), found->second.executable};
}

std::vector<FileDiff> Gym::BugDiffs(const GymTask& task) {
  std::vector<FileDiff> diffs;
  for (const auto& [path, bytes] : task.files) {
    const std::optional<FileVersion> sound = Original(task, path);
    diffs.push_back({sound, FileVersion{path, bytes, sound && sound->executable}});
  }
  return diffs;
}

std::string Gym::BugPatch(const GymTask& task) {
  std::string patch;
  for (const FileDiff& diff : BugDiffs(task)) patch += Patch(diff);
  return patch;
}

std::string Gym::FixPatch(const GymTask& task) {
  std::string patch;
  for (const FileDiff& diff : BugDiffs(task)) patch += Patch({diff.after, diff.before});
  return patch;
}

}  // namespace caret
