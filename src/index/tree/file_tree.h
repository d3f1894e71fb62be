// Keeps a snapshot of one worktree current.
//
// Invariant: however it came about, a snapshot equals that of a first scan of the same files.
// Held by FileTreeProperty.*.
#pragma once

#include <cstddef>
#include <cstdint>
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
  // Half of the user's inotify watches at the most, whatever this says.
  size_t max_watches = SIZE_MAX;
  // With more events than this between two calls of CatchUp(), it looks at every stamp instead.
  size_t max_events = size_t{1} << 17;
};

// Any thread may call any method.
class FileTree {
 public:
  // Looks at none of the workspace yet. `root` has no links in it.
  FileTree(std::filesystem::path root, FileTreeOptions options);
  ~FileTree();

  // Holds every save that finished before this call. With a watcher that has kept up, the cost
  // grows with the change. Otherwise it looks at each file's stamp, and reads those that differ.
  // If nothing has changed, it is the same pointer as before.
  //
  // Throws kInterrupted once `stop` is set; the next call goes on from there. Callers take turns,
  // and one of idle priority hands its work over to one that is not.
  Snapshot CatchUp(Progress& progress, const std::stop_token& stop);

  // Whether CatchUp() would now have little to do. Never waits.
  bool IsNearlyCurrent() const;
  // False if there were too few watches, or the file system gives no events.
  bool watching() const;
  // For people: folders that cannot be read, too few watches and the like.
  std::vector<std::string> problems() const;

  // Keeps what CatchUp() last returned. Does nothing if that is kept already.
  void Save();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace caret
