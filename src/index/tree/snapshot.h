// A workspace's files at one moment, as a Merkle tree.
//
// Nodes never change, and successive snapshots share the folders that did not. So a snapshot is
// cheap to keep and safe on any thread, and two are compared in time that grows with the change.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "base/file_stamp.h"

namespace caret {

// Larger files are listed, and so grep scans them, but are neither read nor indexed.
inline constexpr uint64_t kMaxIndexedFileBytes = uint64_t{32} << 20;

enum class FileStanding : uint8_t {
  kIndexed,  // ripgrep searches it by default, and `digest` is that of its bytes.
  kUnread,   // ripgrep searches it by default, but it is too large, unreadable or not chosen.
  kBinary,   // ripgrep opens it by default, and finds a NUL near its start.
  kSkipped,  // Hidden or ignored, in a folder that is neither. A glob or a type may ask for it.
};

struct FileNode {
  std::string name;
  FileStanding standing = FileStanding::kIndexed;
  Digest digest;
  FileStamp stamp;
  bool racy = false;  // It was read so soon after a change that its stamp proves nothing.

  bool operator==(const FileNode&) const = default;
};

struct FolderNode;
using Snapshot = std::shared_ptr<const FolderNode>;  // The root. Null is an empty tree.

// Secret files, and those in .caretignore or .cursorignore, are not in the tree at all.
struct FolderNode {
  std::string name;
  // Of the names, standings and digests of all beneath it, but not of their stamps.
  Digest digest;
  std::vector<FileNode> files;    // By name, as bytes.
  std::vector<Snapshot> folders;  // Likewise.
  // Hidden, ignored or outside the folders that the user chose, and so not entered. By name.
  std::vector<std::string> skipped_folders;
  // Those of them that ripgrep enters by default: they were not chosen, or cannot be read.
  std::vector<std::string> unread_folders;
  uint64_t indexed_files = 0;  // In all beneath it.
  uint64_t indexed_bytes = 0;
  bool has_unread_folders = false;
};

// Sorts the entries, and works out the digest and the totals.
Snapshot SealFolder(FolderNode folder);

// Null if there is none. The result lives as long as `tree`. The root's path is empty.
const FileNode* FindFile(const Snapshot& tree, std::string_view path);
const FolderNode* FindFolder(const Snapshot& tree, std::string_view path);

// Among entries that are sorted by name.
const FileNode* FileNamed(const std::vector<FileNode>& files, std::string_view name);
Snapshot FolderNamed(const std::vector<Snapshot>& folders, std::string_view name);

void ForEachFile(const Snapshot& tree,
                 const std::function<void(const std::string& path, const FileNode& file)>& visit);

// Visits each file that was added or removed, or whose standing or digest differs. One of `before`
// and `after` may be null.
void ForEachChange(const Snapshot& old_tree, const Snapshot& new_tree,
                   const std::function<void(const std::string& path, const FileNode* before,
                                            const FileNode* after)>& visit);

}  // namespace caret
