#include "serve/team/team_store.h"

#include <ctime>
#include <unordered_set>

#include "base/crypto.h"
#include "base/units.h"
#include "serve/http/http.h"

namespace caret {
namespace {

constexpr size_t kMaxChunksInFile = 500'000;

// An item's body is a chunk's codes, or the links of a file or folder. `holders` counts the links
// and trees that lead to it. Until there is one, it belongs to the sync of `tree`. An item is
// charged at its body and 100 bytes for the rest of its row.
constexpr int kVersion = 1;
constexpr const char* kSchema = R"(
  CREATE TABLE repositories(name TEXT PRIMARY KEY, secret_check BLOB NOT NULL);
  CREATE TABLE members(
    id INTEGER PRIMARY KEY, repository TEXT NOT NULL, user TEXT NOT NULL,
    bytes INTEGER NOT NULL DEFAULT 0, UNIQUE(repository, user));
  CREATE TABLE trees(
    id INTEGER PRIMARY KEY AUTOINCREMENT, member INTEGER NOT NULL, name BLOB NOT NULL,
    root INTEGER NOT NULL, UNIQUE(member, name));
  CREATE TABLE items(
    id INTEGER PRIMARY KEY AUTOINCREMENT, hash BLOB NOT NULL UNIQUE, kind INTEGER NOT NULL,
    author INTEGER NOT NULL, holders INTEGER NOT NULL, tree BLOB, sent_at INTEGER NOT NULL,
    body BLOB NOT NULL);
  CREATE INDEX unheld ON items(sent_at) WHERE holders = 0;
  CREATE TRIGGER charge AFTER INSERT ON items BEGIN
    UPDATE members SET bytes = bytes + length(new.body) + 100 WHERE id = new.author; END;
  CREATE TRIGGER refund AFTER DELETE ON items BEGIN
    UPDATE members SET bytes = bytes - length(old.body) - 100 WHERE id = old.author; END;
  CREATE TRIGGER plant AFTER INSERT ON trees BEGIN
    UPDATE items SET holders = holders + 1 WHERE id = new.root; END;
  CREATE TRIGGER fell AFTER DELETE ON trees BEGIN
    UPDATE items SET holders = holders - 1 WHERE id = old.root; END)";

SqlBlob BlobOf(const TeamToken& token) {
  return {{reinterpret_cast<const char*>(&token), sizeof token}};
}

// So one token means nothing in another repository or space, or as another kind of item.
TeamToken HashOf(const KeyHolder& holder, const VectorSpace& space, const Proof& proof) {
  return TokenOfHash(Sha256(TeamWriter().Put(holder.repository).Put(space).Put(proof).bytes()));
}

std::vector<ItemLink> LinksIn(ItemKind kind, std::string_view body) {
  std::vector<ItemLink> links;
  for (TeamReader reader(body); kind != ItemKind::kChunk && !reader.done();) {
    ItemLink& link = links.emplace_back(ItemLink{.id = reader.Get<ItemId>()});
    if (kind != ItemKind::kFolder) continue;
    link.kind = reader.Get<ItemKind>();
    link.name = reader.Get<std::string>();
  }
  return links;
}

void AppendIds(SqlRows rows, std::vector<ItemId>& ids) {
  while (rows.Next()) ids.push_back(rows.Integer(0));
}

}  // namespace

TeamStore::TeamStore(const std::filesystem::path& folder, const TeamLimits& limits)
    : database_(folder / "index.sqlite", kVersion, kSchema), limits_(limits) {
  // A power cut may cost the last syncs, which their clients then repeat.
  database_.Run("PRAGMA synchronous = NORMAL");
  database_.Run("PRAGMA cache_size = -32000");
  database_.Run("PRAGMA temp_store = MEMORY");
}

int64_t TeamStore::MemberId(const KeyHolder& holder) {
  database_.Run("INSERT OR IGNORE INTO members(repository, user) VALUES (?, ?)",
                {holder.repository, holder.user});
  return database_.Run("SELECT id FROM members WHERE repository = ? AND user = ?",
                       {holder.repository, holder.user});
}

void TeamStore::ClaimSecret(const KeyHolder& holder, const TeamToken& check) {
  database_.Run("INSERT OR IGNORE INTO repositories VALUES (?, ?)",
                {holder.repository, SqlBlob{Sha256(BlobOf(check).bytes)}});
}

// The last copy of the secret may be gone. A member who still has it claims it again.
void TeamStore::ReleaseUnusedSecret(const KeyHolder& holder) {
  database_.Run(R"(DELETE FROM repositories WHERE name = ?1 AND NOT EXISTS (
                     SELECT 1 FROM trees JOIN members ON members.id = member WHERE repository = ?1))",
                {holder.repository});
}

TeamStanding TeamStore::Standing(const KeyHolder& holder, const TeamToken& check) {
  SqlRows row = database_.Query(
      R"(SELECT (SELECT secret_check FROM repositories WHERE name = ?1),
           (SELECT count(*) FROM trees JOIN members ON members.id = member WHERE repository = ?1),
           (SELECT bytes FROM members WHERE repository = ?1 AND user = ?2))",
      {holder.repository, holder.user});
  row.Next();
  return {.user = holder.user,
          .repository = holder.repository,
          .secret_is_set = !row.Bytes(0).empty(),
          .secret_matches = EqualInConstantTime(row.Bytes(0), Sha256(BlobOf(check).bytes)),
          .trees = static_cast<uint64_t>(row.Integer(1)),
          .used_bytes = static_cast<uint64_t>(row.Integer(2)),
          .quota_bytes = limits_.member_bytes};
}

ItemId TeamStore::Find(const KeyHolder& holder, const VectorSpace& space, const Proof& proof) {
  return database_.Run("SELECT id FROM items WHERE hash = ?",
                       {BlobOf(HashOf(holder, space, proof))});
}

AuthoredCodes TeamStore::Vector(ItemId chunk) {
  SqlRows row = database_.Query(
      "SELECT user, body FROM items JOIN members ON members.id = author WHERE items.id = ?",
      {chunk});
  if (!row.Next()) return {};
  return {std::string(row.Bytes(0)), std::string(row.Bytes(1))};
}

std::string TeamStore::Codes(ItemId chunk) {
  SqlRows row = database_.Query("SELECT body FROM items WHERE id = ?", {chunk});
  return std::string(row.Next() ? row.Bytes(0) : "");
}

std::vector<ItemLink> TeamStore::Links(ItemId file_or_folder) {
  SqlRows row = database_.Query("SELECT kind, body FROM items WHERE id = ?", {file_or_folder});
  if (!row.Next()) return {};
  return LinksIn(static_cast<ItemKind>(row.Integer(0)), row.Bytes(1));
}

void TeamStore::Put(const KeyHolder& holder, const VectorSpace& space, const TeamToken& tree,
                    TeamReader& message) {
  const int64_t member = MemberId(holder);
  while (!message.done()) {
    Proof proof{.kind = message.Get<ItemKind>()};
    TeamWriter body;
    std::vector<SealedEntry> entries;
    if (proof.kind == ItemKind::kFolder) {
      entries = message.GetList<SealedEntry>(kMaxFolderEntries);
      proof.token = FolderToken(entries);
    } else if (proof.token = message.Get<TeamToken>(); proof.kind == ItemKind::kFile) {
      for (const TeamToken& chunk : message.GetList<TeamToken>(kMaxChunksInFile)) {
        entries.push_back({.proof = {ItemKind::kChunk, chunk}});
      }
    } else {
      body.Append(message.Take(space.dimensions));
    }
    if (Find(holder, space, proof) != 0) continue;
    for (const SealedEntry& entry : entries) {
      const ItemId id = Find(holder, space, entry.proof);
      if (id == 0) throw HttpError(409, "an item needs another that is not here", "missing_item");
      database_.Run("UPDATE items SET holders = holders + 1, tree = NULL WHERE id = ?", {id});
      body.Put(id);
      if (proof.kind == ItemKind::kFolder) body.Put(entry.proof.kind).Put(entry.name);
    }
    database_.Run("INSERT INTO items VALUES (NULL, ?, ?, ?, 0, ?, ?, ?)",
                  {BlobOf(HashOf(holder, space, proof)), static_cast<int64_t>(proof.kind), member,
                   BlobOf(tree), std::time(nullptr), SqlBlob{body.bytes()}});
  }
  if (std::cmp_greater(database_.Run("SELECT bytes FROM members WHERE id = ?", {member}),
                       limits_.member_bytes)) {
    throw HttpError(507,
                    fmt::format("{} may store {} in {}; leave in clones that you no longer use, or "
                                "ask for a larger --index-quota-mb",
                                holder.user, FormatBytes(limits_.member_bytes), holder.repository),
                    "over_quota");
  }
}

std::vector<ItemId> TeamStore::Remove(ItemId item) {
  std::vector<ItemId> released;
  for (const ItemLink& link : Links(item)) {
    database_.Run("UPDATE items SET holders = holders - 1 WHERE id = ?", {link.id});
    released.push_back(link.id);
  }
  database_.Run("DELETE FROM items WHERE id = ?", {item});
  return released;
}

uint64_t TeamStore::Collect(std::vector<ItemId> suspects) {
  uint64_t removed = 0;
  while (!suspects.empty()) {
    const ItemId item = suspects.back();
    suspects.pop_back();
    if (database_.Run("SELECT holders = 0 FROM items WHERE id = ?", {item}) == 0) continue;
    for (const ItemId released : Remove(item)) suspects.push_back(released);
    ++removed;
  }
  return removed;
}

// Returns their roots, and what broken syncs have left.
std::vector<ItemId> TeamStore::DropTrees(int64_t member, std::string_view name_start) {
  std::vector<ItemId> suspects;
  AppendIds(database_.Query(R"(DELETE FROM trees
                               WHERE member = ?1 AND substr(name, 1, length(?2)) = ?2
                               RETURNING root)",
                            {member, SqlBlob{name_start}}),
            suspects);
  AppendIds(database_.Query(
                R"(SELECT id FROM items INDEXED BY unheld WHERE holders = 0 AND
                     (sent_at <= ?3 OR (author = ?1 AND substr(tree, 1, length(?2)) = ?2)))",
                {member, SqlBlob{name_start}, std::time(nullptr) - limits_.unclaimed_seconds}),
            suspects);
  return suspects;
}

uint64_t TeamStore::SetTree(const KeyHolder& holder, const TeamToken& tree, ItemId root) {
  const int64_t member = MemberId(holder);
  std::vector<ItemId> suspects = DropTrees(member, BlobOf(tree).bytes);
  database_.Run("INSERT INTO trees VALUES (NULL, ?, ?, ?)", {member, BlobOf(tree), root});
  AppendIds(database_.Query(R"(DELETE FROM trees WHERE id IN (
                                 SELECT id FROM trees WHERE member = ?
                                 ORDER BY id DESC LIMIT -1 OFFSET ?)
                               RETURNING root)",
                            {member, limits_.member_trees}),
            suspects);
  return Collect(std::move(suspects));
}

uint64_t TeamStore::Leave(const KeyHolder& holder, const TeamToken& tree) {
  const uint64_t removed =
      Collect(DropTrees(MemberId(holder), BlobOf(tree).bytes.substr(0, sizeof tree.high)));
  ReleaseUnusedSecret(holder);
  return removed;
}

uint64_t TeamStore::Purge(const KeyHolder& holder) {
  const int64_t member = MemberId(holder);
  uint64_t removed = Collect(DropTrees(member, ""));
  std::unordered_set<ItemId> tainted;
  for (SqlRows rows = database_.Query("SELECT id, author, kind, body FROM items ORDER BY id");
       rows.Next();) {
    bool is_tainted = rows.Integer(1) == member;
    for (const ItemLink& link : LinksIn(static_cast<ItemKind>(rows.Integer(2)), rows.Bytes(3))) {
      is_tainted = is_tainted || tainted.contains(link.id);
    }
    if (is_tainted) tainted.insert(rows.Integer(0));
  }
  for (const ItemId item : tainted) {
    // What it held waits for its authors to sync again.
    for (const ItemId released : Remove(item)) {
      database_.Run("UPDATE items SET sent_at = ?, tree = NULL WHERE id = ?",
                    {std::time(nullptr), released});
    }
    ++removed;
  }
  database_.Run("DELETE FROM trees WHERE NOT EXISTS (SELECT 1 FROM items WHERE id = root)");
  ReleaseUnusedSecret(holder);
  return removed;
}

}  // namespace caret
