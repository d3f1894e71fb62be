// Remembers the tokens of a worktree's files and folders, so that a sync reads only what has
// changed.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "index/team/team_wire.h"
#include "index/tree/snapshot.h"

namespace caret {

class TokenCache {
 public:
  // Starts empty if the file is missing or damaged, or was saved with another `context`.
  TokenCache(std::filesystem::path path, std::string_view context);

  static Digest KeyOf(const FileNode& file);
  static Digest KeyOf(std::string_view path, const FolderNode& folder);

  std::optional<TeamToken> Find(const Digest& key) const;
  void Add(const Digest& key, const TeamToken& token);

  // Keeps the tokens of what is in `tree`. A failure only makes the next sync slower.
  void Save(const Snapshot& tree) const;

 private:
  const std::filesystem::path path_;
  const uint64_t seed_;
  std::unordered_map<Digest, TeamToken, DigestHash> tokens_;
  bool changed_ = false;
};

}  // namespace caret
