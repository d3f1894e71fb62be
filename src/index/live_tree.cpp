#include "index/live_tree.h"

#include <algorithm>
#include <array>

#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "models/config_file.h"
#include "workspace/ignore/git_folders.h"

namespace caret {
namespace {

constexpr std::array<std::string_view, 2> kListNames = {".caretignore", ".cursorignore"};

void AppendList(const std::filesystem::path& file, std::string_view label, std::string& lists) {
  if (std::error_code unknown; !std::filesystem::is_regular_file(file, unknown)) return;
  lists.append(label) += '\0';
  try {
    lists += ReadFile(file) + '\0';
  } catch (const Error& error) {
    lists += error.what();
  }
}

void AppendListsBeneath(const std::filesystem::path& root, const std::string& path,
                        const FolderNode& folder, std::string& lists) {
  for (const Snapshot& child : folder.folders) {
    const std::string inside = path + child->name + '/';
    for (const FileNode& file : child->files) {
      if (std::ranges::count(kListNames, file.name) == 0) continue;
      AppendList(root / inside / file.name, inside + file.name, lists);
    }
    AppendListsBeneath(root, inside, *child, lists);
  }
}

std::vector<std::string> ChosenFolders(const std::filesystem::path& root) {
  std::vector<std::string> folders = ConfiguredIndexFolders(root);
  const auto git_folder = CommonGitFolder(root);
  // A linked worktree takes after the main one.
  if (folders.empty() && git_folder && git_folder->filename() == ".git") {
    folders = ConfiguredIndexFolders(git_folder->parent_path());
  }
  return folders;
}

}  // namespace

LiveTree::LiveTree(std::filesystem::path root, FileTreeOptions options)
    : root_(std::move(root)), options_(std::move(options)) {}

std::shared_ptr<FileTree> LiveTree::files() {
  struct stat status{};
  const FileStamp stamp =
      stat(ConfigFilePath().c_str(), &status) == 0 ? StampOf(status) : FileStamp();
  const std::lock_guard lock(mutex_);
  if (stamp == settings_stamp_) return files_;
  std::vector<std::string> folders = ChosenFolders(root_);
  if (!files_ || folders != options_.only_folders) {
    options_.only_folders = std::move(folders);
    files_ = std::make_shared<FileTree>(root_, options_);
  }
  if (!IsRacy(stamp, StampClockNs())) settings_stamp_ = stamp;
  return files_;
}

void LiveTree::CatchUp(const Effort& effort) {
  std::unique_lock lock(mutex_);
  const uint64_t call = ++calls_begun_;
  lock.unlock();
  const std::shared_ptr<FileTree> tree = files();
  Snapshot snapshot;
  effort.Run(1, 1, [&](size_t) { snapshot = tree->CatchUp(effort.progress, effort.stop); });
  lock.lock();
  // What a call that began later has seen is all that this one must.
  if (call < call_of_latest_) return;
  call_of_latest_ = call;
  latest_ = std::move(snapshot);
}

Snapshot LiveTree::latest() const {
  const std::lock_guard lock(mutex_);
  return latest_;
}

Digest LiveTree::PrivacyFingerprint() const {
  std::string lists;
  AppendList(ConfigFolder() / "caretignore", "", lists);
  for (std::filesystem::path folder = root_;; folder = folder.parent_path()) {
    for (const std::string_view name : kListNames) AppendList(folder / name, name, lists);
    if (folder == folder.parent_path()) break;
  }
  if (const Snapshot tree = latest()) AppendListsBeneath(root_, "", *tree, lists);
  return DigestOf(lists);
}

}  // namespace caret
