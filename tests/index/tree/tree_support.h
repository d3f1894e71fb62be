#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "index/tree/file_tree.h"
#include "support/user_folder.h"

namespace caret {

inline Snapshot CaughtUp(FileTree& tree) {
  Progress silent;
  return tree.CatchUp(silent, {});
}

inline Snapshot FirstScan(const std::filesystem::path& root, const PathList& only_folders = {}) {
  FileTree tree(root, {.only_folders = only_folders});
  return CaughtUp(tree);
}

// Those that ripgrep searches by default, sorted.
inline PathList SearchedPaths(const Snapshot& tree) {
  PathList paths;
  ForEachFile(tree, [&](const std::string& path, const FileNode& file) {
    if (file.standing != FileStanding::kSkipped) paths.push_back(path);
  });
  std::ranges::sort(paths);
  return paths;
}

inline testing::AssertionResult SameTree(const Snapshot& tree, const Snapshot& expected) {
  if (tree->digest == expected->digest) return testing::AssertionSuccess();
  std::string changes;
  ForEachChange(tree, expected,
                [&](const std::string& path, const FileNode* is, const FileNode* due) {
                  changes += fmt::format(" {} {};", path,
                                         !is    ? "is missing"
                                         : !due ? "is left over"
                                                : "differs");
                });
  return testing::AssertionFailure() << (changes.empty() ? "the folders differ" : changes);
}

// Tells how much a catch-up had to read.
struct ReadMeter : Progress {
  void Advance(std::string_view /*task*/, uint64_t /*done_bytes*/, uint64_t total_bytes) override {
    bytes = total_bytes;
  }

  uint64_t bytes = 0;
};

}  // namespace caret
