// A snapshot as the server sees it: a Merkle tree of tokens and encrypted names.
//
// A wide folder is split into parts by its encrypted names, so a change costs a few small nodes for
// each level however many files lie beside it. Only what is asked for is worked out.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/progress.h"
#include "index/team/team_client.h"
#include "index/team/team_keys.h"
#include "index/team/token_cache.h"

namespace caret {

struct SealedNode {
  SealedEntry entry;
  std::string path;  // A folder's ends in '/', and the root's is empty. A part has its folder's.
  const FolderNode* folder = nullptr;  // Null for a file or a part.
  std::vector<SealedNode> children;    // Of a part.
};

// How a tree stands to what the server has.
struct TreeComparison {
  TeamToken root;
  std::vector<SealedNode> known;  // The highest nodes that it has.
  std::vector<SealedNode> new_files;
  std::vector<std::vector<SealedEntry>> new_folders;  // Each before those that it holds.
};

class SealedTree {
 public:
  // Holds the indexed files of `tree`, less those `left_out` and those that have changed on disk.
  SealedTree(std::filesystem::path root, Snapshot tree, const TeamKeys& keys,
             std::set<std::string> left_out, Progress& progress);

  // From the root down, with one request for each level that differs.
  TreeComparison Compare(TeamClient& client);

  const std::set<std::string>& left_out() const { return left_out_; }

 private:
  std::optional<TeamToken> TokenOfFile(const std::string& path, const FileNode& file);
  std::optional<TeamToken> TokenOfFolder(const std::string& path, const FolderNode& folder);
  std::vector<SealedNode> ChildrenOf(const std::string& path, const FolderNode& folder);
  bool IsWhole(const std::string& folder_path) const;

  const std::filesystem::path root_;
  const Snapshot tree_;
  const TeamKeys& keys_;
  std::set<std::string> left_out_;
  Progress& progress_;
  std::stop_token stop_;
  uint64_t read_bytes_ = 0;
  TokenCache cache_;
  std::unordered_map<std::string, std::optional<TeamToken>> partial_folders_;
};

// Where a worktree keeps what makes its syncs quick. It may be deleted at any time.
std::filesystem::path TeamCacheFile(const std::filesystem::path& root, std::string_view extension);

}  // namespace caret
