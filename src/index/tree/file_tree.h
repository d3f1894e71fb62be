// Keeps a snapshot of one worktree current.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/progress.h"
#include "index/tree/snapshot.h"

namespace caret {

struct FileTreeOptions {
  // Where Save() keeps the tree, so that the next process reads only the files that have changed.
  // One that is missing, damaged or of another version is done without. Empty keeps nothing.
  std::filesystem::path saved_tree;
  std::vector<std::string> only_folders;  // From the root. Empty for all.
  bool watch = false;
  // Called on a thread of the watcher soon after a change. It must not block.
  std::function<void()> on_change;
};

// Any thread may call any method.
class FileTree {
 public:
  // Looks at none of the workspace yet. `root` has no links in it.
  FileTree(std::filesystem::path root, FileTreeOptions options);
  ~FileTree();

  // Holds every save that finished before this call. With a watcher that has kept up, the cost
  // grows with the change. Otherwise it looks at each file's stamp, and reads those that differ.
  Snapshot CatchUp(Progress& progress, const std::stop_token& stop);

  // Whether CatchUp() would now have little to do. Never waits.
  bool IsNearlyCurrent() const;
  // False if there were too few watches, or the file system gives no events.
  bool watching() const;
  // For people: folders that cannot be read, too few watches and the like.
  std::vector<std::string> problems() const;

  // Does nothing if nothing has changed.
  void Save();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace caret
