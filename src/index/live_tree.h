// A worktree's FileTree under the user's present settings, and its newest snapshot.
// Any thread may call any method.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>

#include "base/file_stamp.h"
#include "index/effort.h"
#include "index/tree/file_tree.h"

namespace caret {

class LiveTree {
 public:
  // `options.only_folders` is taken from config.toml, and follows it.
  LiveTree(std::filesystem::path root, FileTreeOptions options);

  // Afterwards latest() holds every save that finished before the call.
  void CatchUp(const Effort& effort);
  // Null until a CatchUp() has ended.
  Snapshot latest() const;

  std::shared_ptr<FileTree> files();

  // Changes when the user's list of private files does, or one above the root or in latest().
  Digest PrivacyFingerprint() const;

 private:
  std::filesystem::path root_;
  FileTreeOptions options_;

  mutable std::mutex mutex_;
  std::optional<FileStamp> settings_stamp_;
  std::shared_ptr<FileTree> files_;
  uint64_t calls_begun_ = 0;
  uint64_t call_of_latest_ = 0;
  Snapshot latest_;
};

}  // namespace caret
