#include "index/live_tree.h"

#include "base/error.h"
#include "base/file.h"
#include "models/config_file.h"
#include "workspace/ignore/git_folders.h"

namespace caret {
namespace {

void AppendPrivacyLists(const std::filesystem::path& root, const std::string& path,
                        const FolderNode& folder, std::string& lists) {
  for (const FileNode& file : folder.files) {
    if (file.name != ".caretignore" && file.name != ".cursorignore") continue;
    try {
      lists += path + file.name + '\0' + ReadFile(root / path / file.name) + '\0';
    } catch (const Error& error) {
      lists += error.what();
    }
  }
  for (const Snapshot& child : folder.folders) {
 AppendPrivacyLists(root, path + child->name + '/', *child, lists);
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
  if (const Snapshot tree = latest()) AppendPrivacyLists(root_, "", *tree, lists);
  return DigestOf(lists);
}

}  // namespace caret
