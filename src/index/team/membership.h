// What a clone that has joined a team index remembers. It is kept in the user's state folder, for
// the user alone, so nothing in a repository can make Caret send anything.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "index/team/team_wire.h"

namespace caret {

struct Membership {
  std::string url;
  std::string key;
  std::string secret;
  std::string authorities_file;  // Absolute. Empty trusts the system's.
  bool allow_plain_http = false;
  std::string clone_id;    // Random, and never sent.
  std::string repository;  // As the server names it. The secret belongs to that name.

  // Its first half is the same for all worktrees of the clone.
  TeamToken TreeName(const std::filesystem::path& root) const;
};

// All worktrees of a repository share it.
std::filesystem::path MembershipFile(const std::filesystem::path& root);

// Nullopt if the repository has not joined. Throws if the file is damaged or others may read it.
std::optional<Membership> LoadMembership(const std::filesystem::path& root);
void SaveMembership(const std::filesystem::path& root, const Membership& membership);
void ForgetMembership(const std::filesystem::path& root);

// Throws kBadInput for a URL that is not a server's, or that would carry the key in the clear to
// another machine without the user's leave.
void CheckTeamAddress(const Membership& membership);

}  // namespace caret
