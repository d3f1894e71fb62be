// The server's guards, with messages made by hand.
#include <random>
#include <set>

#include "base/file.h"
#include "serve/team/team_server.h"

namespace caret {
namespace {

constexpr VectorSpace kSpace{{1, 1}, 4};
constexpr TeamToken kTree{2, 2};
const std::string kEast("\x7f\0\0\0", 4);
const std::string kNorth("\0\x7f\0\0", 4);

Proof ChunkOf(std::string_view name) { return {ItemKind::kChunk, DigestOf(name, 1)}; }
Proof FileOf(std::string_view name) { return {ItemKind::kFile, DigestOf(name, 2)}; }

void PutFile(TeamClient& client, std::string_view name, const std::string& codes = kEast) {
  TeamWriter items;
  items.Put(ChunkOf(name))
      .Append(codes)
      .Put(FileOf(name))
      .PutList(std::vector{ChunkOf(name).token});
  client.Put(kSpace, kTree, items.bytes());
}

Proof PutFolder(TeamClient& client, const std::vector<SealedEntry>& entries) {
  client.Put(kSpace, kTree, TeamWriter().Put(ItemKind::kFolder).PutList(entries).bytes());
  return {ItemKind::kFolder, FolderToken(entries)};
}

// A tree of one folder, whose files have one chunk each.
Proof Share(TeamClient& client, std::initializer_list<const char*> names,
            const TeamToken& tree = kTree) {
  std::vector<SealedEntry> entries;
  for (const char* name : names) {
    PutFile(client, name);
    entries.push_back({FileOf(name), name});
  }
  const Proof root = PutFolder(client, entries);
  client.Commit(kSpace, tree, root.token);
  return root;
}

bool Knows(TeamClient& client, const Proof& proof, const VectorSpace& space = kSpace) {
  return client.Known(space, {&proof, 1})[0];
}

AuthoredCodes VectorOf(TeamClient& client, std::string_view name) {
  return client.Vectors(kSpace, std::vector{ChunkOf(name).token})[0];
}

std::vector<SealedHit> Hits(TeamClient& client, const std::vector<Proof>& proofs) {
  return client.Search(kSpace, kEast, 10, proofs);
}

int StatusOf(const Membership& member, const std::string& route, std::string_view body,
             std::vector<std::string> headers = {}) {
  ClientRequest request{.url = member.url + "/team/v1/" + route,
                        .headers = std::move(headers),
                        .bearer_token = member.key};
  return HttpClient().Post(request, body, [](std::string_view) { return true; }, {}).status;
}

class TeamApiTest : public testing::Test {
 protected:
  TeamServer server;
  TeamClient ann{server.Admit("ann"), {}};
  TeamClient bob{server.Admit("bob"), {}};
};

TEST_F(TeamApiTest, AKeyWorksUntilItIsRevokedAndIsStoredOnlyAsAHash) {
  EXPECT_EQ(ann.Hello().user, "ann");
  Membership wrong = ann.membership();
  wrong.key.back() ^= 1;
  EXPECT_EQ(StatusOf(wrong, "hello", ""), 401);
  wrong.key = "";
  EXPECT_EQ(StatusOf(wrong, "hello", ""), 401);

  AccessKeys keys(server.folder.path());
  keys.Revoke(keys.List()[0].id);
  EXPECT_TRUE(Fails([&] { ann.Hello(); }, Code::kNetwork, "wrong or revoked"));
  EXPECT_EQ(bob.Hello().user, "bob");
  const std::string random_part = bob.membership().key.substr(19);
  for (const auto& file : std::filesystem::directory_iterator(server.folder.path())) {
    EXPECT_EQ(ReadFile(file).find(random_part), std::string::npos);
    EXPECT_EQ(ReadFile(file).find(*BytesOfHex(random_part)), std::string::npos);
  }
  EXPECT_TRUE(Fails([&] { keys.Add("a b", "shop"); }, Code::kBadInput, "cannot name a user"));
}

TEST_F(TeamApiTest, AWebPageIsRefused) {
  const std::string hello(16, 'x');
  EXPECT_EQ(StatusOf(ann.membership(), "hello", hello), 200);
  EXPECT_EQ(StatusOf(ann.membership(), "hello", hello, {"Origin: https://page.invalid"}), 403);
  EXPECT_EQ(StatusOf(ann.membership(), "hello", hello, {"Host: page.invalid"}), 403);
}

TEST_F(TeamApiTest, TheFirstSecretHolds) {
  ann.Greet();
  bob.Greet();
  Membership stranger = server.Admit("cy");
  stranger.secret = NewTeamSecret();
  EXPECT_FALSE(TeamClient(stranger, {}).Claim().secret_matches);
  EXPECT_TRUE(Fails([&] { TeamClient(stranger, {}).Greet(); }, Code::kBadInput, "another secret"));
  EXPECT_TRUE(ann.Hello().secret_matches);
}

TEST_F(TeamApiTest, NothingCrossesRepositoriesSpacesOrKinds) {
  const Proof root = Share(ann, {"a"});
  EXPECT_TRUE(Knows(bob, root));
  TeamClient elsewhere(server.Admit("bob", "bank"), {});
  EXPECT_FALSE(Knows(elsewhere, root));
  EXPECT_EQ(VectorOf(elsewhere, "a").codes, "");
  EXPECT_TRUE(Hits(elsewhere, {root}).empty());
  EXPECT_FALSE(Knows(bob, root, {{9, 9}, 4}));
  EXPECT_FALSE(Knows(bob, root, {kSpace.tag, 5}));
  EXPECT_FALSE(Knows(bob, {ItemKind::kFile, root.token}));
}

TEST_F(TeamApiTest, HitsComeOnlyFromUnderWhatIsProved) {
  const Proof root = Share(ann, {"open", "closed"});
  const std::vector<SealedHit> all = Hits(bob, {root});
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(all[1].names, std::vector<std::string>{"closed"});
  const std::vector<SealedHit> some = Hits(bob, {FileOf("guess"), FileOf("open")});
  ASSERT_EQ(some.size(), 1);
  EXPECT_EQ(some[0].proof, 1);
  EXPECT_TRUE(some[0].names.empty());  // Not even where another member keeps it.
  EXPECT_TRUE(Hits(bob, {}).empty());
}

TEST_F(TeamApiTest, NoStoredBytesServeAsAProof) {
  const Proof root = Share(ann, {"a"});
  TeamStore(server.folder.path(), {}).database().ClearLog();
  const std::string stored = ReadFile(server.folder.path() / "index.sqlite");
  std::set<TeamToken> windows;
  for (size_t at = 0; at + sizeof(TeamToken) <= stored.size(); ++at) {
    windows.insert(TokenOfHash(std::string_view(stored).substr(at)));
  }
  std::vector<Proof> proofs = {root};
  for (const TeamToken& window : windows) {
    for (const ItemKind kind : {ItemKind::kChunk, ItemKind::kFile, ItemKind::kFolder}) {
      proofs.push_back({kind, window});
    }
  }
  const std::vector<bool> known = bob.Known(kSpace, proofs);
  EXPECT_TRUE(known[0]);
  EXPECT_EQ(std::count(known.begin(), known.end(), true), 1);
}

TEST_F(TeamApiTest, WhatIsStoredCannotBeReplaced) {
  Share(ann, {"a"});
  PutFile(bob, "a", kNorth);
  PutFile(bob, "b", kNorth);
  bob.Put(kSpace, kTree,
          TeamWriter().Put(FileOf("a")).PutList(std::vector{ChunkOf("b").token}).bytes());
  EXPECT_EQ(VectorOf(bob, "a").author + VectorOf(bob, "a").codes, "ann" + kEast);
  EXPECT_EQ(VectorOf(ann, "b").author + VectorOf(ann, "b").codes, "bob" + kNorth);
  EXPECT_NEAR(Hits(ann, {FileOf("a")}).at(0).cosine, 1, 1e-6);
}

TEST_F(TeamApiTest, AMemberChangesOnlyTheirOwnTrees) {
  const Proof root = Share(ann, {"hers", "both"});
  Share(bob, {"both"});
  bob.Leave(kTree);
  EXPECT_EQ(Hits(ann, {root}).size(), 2);
  Share(bob, {"both"});
  EXPECT_EQ(ann.Leave({kTree.high, 77}), 3);  // From another worktree of her clone.
  EXPECT_FALSE(Knows(bob, ChunkOf("hers")));
  EXPECT_TRUE(Knows(bob, ChunkOf("both")));
  bob.Leave(kTree);
  EXPECT_EQ(server.items() + server.Ask("SELECT sum(bytes) FROM members"), 0);
}

TEST_F(TeamApiTest, AnItemNeedsAllBeneathIt) {
  EXPECT_THROW(PutFolder(ann, {{FileOf("a"), "a"}}), ItemVanished);
  EXPECT_THROW(ann.Commit(kSpace, kTree, FolderToken({})), ItemVanished);
  EXPECT_EQ(server.items(), 0);
}

TEST_F(TeamApiTest, ABrokenSyncIsClearedByItsOwnerOrByTime) {
  PutFile(ann, "orphan");
  Share(bob, {});
  EXPECT_TRUE(Knows(ann, ChunkOf("orphan")));
  Share(ann, {});
  EXPECT_FALSE(Knows(ann, ChunkOf("orphan")));
  PutFile(ann, "orphan");
  server.Ask("UPDATE items SET sent_at = sent_at - 24 * 3600");
  Share(bob, {});
  EXPECT_FALSE(Knows(ann, ChunkOf("orphan")));
}

TEST_F(TeamApiTest, APurgeRemovesAllThatRestsOnAMember) {
  PutFile(bob, "poisoned", kNorth);
  const Proof root = Share(ann, {"poisoned", "sound"});
  TeamStore store(server.folder.path(), {});
  store.database().Write([&] { EXPECT_EQ(store.Purge({.user = "bob", .repository = "shop"}), 3); });
  EXPECT_FALSE(Knows(ann, root));
  EXPECT_TRUE(Knows(ann, FileOf("sound")));
  Share(ann, {"poisoned", "sound"});
  EXPECT_EQ(VectorOf(ann, "poisoned").codes, kEast);
  ann.Leave(kTree);
  EXPECT_EQ(server.items(), 0);
}

TEST_F(TeamApiTest, AFolderThatHoldsAnotherManyTimesIsSearchedOnce) {
  Proof folder = Share(ann, {"a"});
  for (int depth = 0; depth < 60; ++depth) folder = PutFolder(ann, {{folder, "x"}, {folder, "y"}});
  EXPECT_EQ(Hits(ann, {folder}).size(), 1);
}

TEST_F(TeamApiTest, ListsHaveLimits) {
  const auto known = [&](size_t count) {
    return StatusOf(ann.membership(), "known",
                    TeamWriter().Put(kSpace).PutList(std::vector<Proof>(count)).bytes());
  };
  EXPECT_EQ(known(kMaxProofsAsked), 200);
  EXPECT_EQ(known(kMaxProofsAsked + 1), 400);
  PutFile(ann, "a");
  std::vector<SealedEntry> entries(kMaxFolderEntries, {FileOf("a"), "a"});
  PutFolder(ann, entries);
  entries.push_back(entries[0]);
  EXPECT_TRUE(Fails([&] { PutFolder(ann, entries); }, Code::kNetwork, "over the limit of 32"));
}

TEST_F(TeamApiTest, AnyCutOrChangedMessageGetsAnAnswerOrARefusal) {
  const Proof root = Share(ann, {"a"});
  const auto start = [] { return TeamWriter().Put(kSpace); };
  const std::pair<const char*, TeamWriter> messages[] = {
      {"known", start().PutList(std::vector{root})},
      {"vectors", start().PutList(std::vector{ChunkOf("a").token})},
      {"search", start().Put(uint32_t{3}).Append(kEast).PutList(std::vector{root})},
      {"commit", start().Put(kTree).Put(root.token)},
      {"put", start()
                  .Put(kTree)
                  .Put(ChunkOf("b"))
                  .Append(kEast)
                  .Put(ItemKind::kFolder)
                  .PutList(std::vector<SealedEntry>{{root, "name"}})}};
  std::mt19937 random(11);
  for (const auto& [route, message] : messages) {
    for (size_t at = 0; at < message.bytes().size(); ++at) {
      std::string changed = message.bytes();
      changed[at] = static_cast<char>(random());
      for (const std::string& body : {changed, changed.substr(0, at)}) {
        const int status = StatusOf(bob.membership(), route, body);
        ASSERT_TRUE(status == 200 || status == 400 || status == 409) << route << ' ' << at;
      }
    }
  }
  EXPECT_EQ(Hits(ann, {root}).size(), 1);
}

TEST(TeamLimit, AQuotaStopsOneMemberAndKeepsWhatWasThere) {
  TeamServer server({.member_bytes = 400});
  TeamClient ann(server.Admit("ann"), {});
  TeamClient bob(server.Admit("bob"), {});
  const Proof root = Share(ann, {"a"});
  EXPECT_TRUE(Fails([&] { PutFile(ann, "b"); }, Code::kNetwork, "may store 400 B"));
  EXPECT_FALSE(Knows(ann, ChunkOf("b")));
  EXPECT_TRUE(Knows(ann, root));
  Share(bob, {"a", "b"});
}

TEST(TeamLimit, OneTreeTooManyPushesOutTheOldest) {
  TeamServer server({.member_trees = 2});
  TeamClient ann(server.Admit("ann"), {});
  const Proof first = Share(ann, {"a"}, {1, 1});
  const Proof second = Share(ann, {"b"}, {2, 1});
  Share(ann, {"a"}, {1, 1});
  EXPECT_TRUE(Knows(ann, second));
  Share(ann, {"c"}, {3, 1});
  EXPECT_TRUE(Knows(ann, first));
  EXPECT_FALSE(Knows(ann, second));
}

TEST(TeamLimit, RequestsAtOnceAreCounted) {
  for (const int most : {0, 1}) {
    const TeamServer server({.member_requests = most});
    const Membership ann = server.Admit("ann");
    EXPECT_EQ(StatusOf(ann, "hello", ""), most == 0 ? 429 : 400);
    EXPECT_EQ(StatusOf(ann, "hello", std::string(16, 'x')), most == 0 ? 429 : 200);
  }
}

TEST(TeamLimit, ASmallCacheChangesNoAnswer) {
  TeamServer server({.search_cache_bytes = 300});
  TeamClient ann(server.Admit("ann"), {});
  PutFile(ann, "a", kNorth);
  const Proof root = Share(ann, {"a", "b", "c"});
  for (int round = 0; round < 3; ++round) {
    const std::vector<SealedHit> hits = Hits(ann, {root});
    ASSERT_EQ(hits.size(), 3);
    EXPECT_EQ(hits[0].names[0] + hits[1].names[0] + hits[2].names[0], "bca");
    EXPECT_EQ(Hits(ann, {FileOf("c")}).size(), 1);
  }
}

}  // namespace
}  // namespace caret
