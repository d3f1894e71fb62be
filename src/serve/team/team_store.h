// serve/team/: the index that a team shares, as docs/team-index.md describes it.
//
// Invariants: an item never changes once it is stored, and is there only if all beneath it is. It
// is found only by its token, of which we keep a hash. It goes when no tree leads to it. Held by
// the tests in tests/serve/team/.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/sqlite.h"
#include "index/team/team_wire.h"
#include "serve/keys/access_keys.h"

namespace caret {

struct TeamLimits {
  uint64_t member_bytes = 4'000'000'000;  // Of the items that one member was the first to send.
  int member_trees = 64;                  // One more pushes out the member's oldest.
  int member_requests = 8;                // At once.
  int64_t unclaimed_seconds = 24 * 3600;  // How long the items of a broken sync wait for the rest.
  uint64_t search_cache_bytes = 1'000'000'000;
};

using ItemId = int64_t;  // Never used twice, and higher than those beneath it. 0 is none.

// One of the things that a file or a folder holds.
struct ItemLink {
  ItemId id = 0;
  ItemKind kind = ItemKind::kChunk;
  std::string name;
};

// One connection to the database. One thread at a time, within Read() or Write() of database().
class TeamStore {
 public:
  TeamStore(const std::filesystem::path& folder, const TeamLimits& limits);

  Database& database() { return database_; }

  // Keeps `check` unless the repository has one already.
  void ClaimSecret(const KeyHolder& holder, const TeamToken& check);
  TeamStanding Standing(const KeyHolder& holder, const TeamToken& check);

  ItemId Find(const KeyHolder& holder, const VectorSpace& space, const Proof& proof);
  AuthoredCodes Vector(ItemId chunk);
  std::string Codes(ItemId chunk);
  std::vector<ItemLink> Links(ItemId file_or_folder);

  // Stores the items in `message` that are new, for a tree that is yet to be set.
  // Throws a 409 if one needs an item that is not here, and a 507 past the quota.
  void Put(const KeyHolder& holder, const VectorSpace& space, const TeamToken& tree,
           TeamReader& message);

  // Each of the next three returns how many items went as a result. The last two also drop the
  // secret's check if the repository is left with no tree.

  // Sets the member's tree of that name.
  uint64_t SetTree(const KeyHolder& holder, const TeamToken& tree, ItemId root);
  // Removes the member's trees of one clone: those whose names have the same first half.
  uint64_t Leave(const KeyHolder& holder, const TeamToken& tree);

  // Removes the member's trees, all that the member sent, and all that is built on that. Other
  // members' next syncs send what they miss.
  uint64_t Purge(const KeyHolder& holder);

 private:
  int64_t MemberId(const KeyHolder& holder);
  void ReleaseUnusedSecret(const KeyHolder& holder);
  std::vector<ItemId> DropTrees(int64_t member, std::string_view name_start);
  std::vector<ItemId> Remove(ItemId item);
  uint64_t Collect(std::vector<ItemId> suspects);

  Database database_;
  const TeamLimits limits_;
};

}  // namespace caret
