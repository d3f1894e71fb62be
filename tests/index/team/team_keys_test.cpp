#include "index/team/team_keys.h"

#include <numeric>
#include <random>

#include "base/file.h"
#include "index/team/membership.h"
#include "index/team/token_cache.h"
#include "support/support.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

float Dot(const std::vector<float>& one, const std::vector<float>& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.F);
}

TEST(SecretRotation, KeepsDotProductsAndCanBeUndone) {
  std::mt19937 random(5);
  for (const size_t dimensions : {1, 3, 64, 100, 127, 384}) {
    std::vector<float> one(dimensions);
    std::vector<float> other(dimensions);
    for (float& value : one) value = std::normal_distribution<float>()(random);
    for (float& value : other) value = std::normal_distribution<float>()(random);
    const SecretRotation rotation("key", dimensions);
    EXPECT_NEAR(Dot(rotation.Apply(one), rotation.Apply(other)), Dot(one, other), 1e-3);
    const std::vector<float> back = rotation.Undo(rotation.Apply(one));
    for (size_t i = 0; i < dimensions; ++i) ASSERT_NEAR(back[i], one[i], 1e-5);
  }
}

// A mere shuffle would keep a vector's sorted values, by which a public text could be recognised.
TEST(SecretRotation, SpreadsEachCoordinateOverAll) {
  const SecretRotation rotation("key", 384);
  const SecretRotation another("another", 384);
  for (int axis = 0; axis < 384; ++axis) {
    std::vector<float> unit(384);
    unit[axis] = 1;
    const std::vector<float> turned = rotation.Apply(unit);
    for (const float value : turned) ASSERT_LT(std::abs(value), 0.3);
    EXPECT_LT(std::abs(Dot(turned, another.Apply(unit))), 0.3);
  }
}

TEST(TeamKeys, TokensDependOnTheSecretAndTheEmbedder) {
  const std::string secret = NewTeamSecret();
  const TeamKeys keys(secret, "model", 8);
  EXPECT_EQ(keys.ChunkToken("text"), TeamKeys(secret, "model", 8).ChunkToken("text"));
  for (const TeamKeys& other : {TeamKeys(NewTeamSecret(), "model", 8), TeamKeys(secret, "other", 8),
                                TeamKeys(secret, "model", 9)}) {
    EXPECT_NE(keys.space().tag, other.space().tag);
    EXPECT_NE(keys.ChunkToken("text"), other.ChunkToken("text"));
    EXPECT_NE(keys.FileToken("", "text"), other.FileToken("", "text"));
    EXPECT_FALSE(other.UnsealName("src/", keys.SealName("src/", "a.c")));
  }
}

TEST(TeamKeys, ANameShowsNeitherItsLengthNorItsNamesakes) {
  const TeamKeys keys(NewTeamSecret(), "model", 8);
  EXPECT_EQ(keys.SealName("", "a").size(), keys.SealName("", std::string(31, 'a')).size());
  EXPECT_NE(keys.SealName("", "Makefile"), keys.SealName("src/", "Makefile"));
  for (const std::string& name :
       {std::string("new\nline \xff"), std::string(32, 'x'), std::string(255, 'x')}) {
    EXPECT_EQ(keys.UnsealName("", keys.SealName("", name)), name);
  }
}

TEST(TeamKeys, APasswordIsNoSecret) {
  const std::string secret = NewTeamSecret();
  EXPECT_NE(SecretCheck(secret), SecretCheck(NewTeamSecret()));
  for (const std::string& bad : {std::string("hunter2"), secret.substr(0, 40), secret + "00"}) {
    EXPECT_TRUE(Fails([&] { SecretCheck(bad); }, Code::kBadInput, "caret team secret"));
  }
}

TEST(TokenCache, IsEmptyIfCutOrForOtherKeys) {
  const TempFolder folder;
  const fs::path path = folder.path() / "tokens";
  const Snapshot tree = SealFolder({.files = {{.name = "a.c", .digest = {1, 2}}}});
  const Digest key = TokenCache::KeyOf(tree->files[0]);
  TokenCache cache(path, "keys");
  cache.Add(key, {3, 4});
  cache.Add({5, 6}, {7, 8});
  cache.Save(tree);
  EXPECT_EQ(TokenCache(path, "keys").Find(key), (Digest{3, 4}));
  EXPECT_FALSE(TokenCache(path, "keys").Find({5, 6}));
  EXPECT_FALSE(TokenCache(path, "other keys").Find(key));
  for (size_t size = fs::file_size(path); size-- > 0;) {
    fs::resize_file(path, size);
    EXPECT_FALSE(TokenCache(path, "keys").Find(key));
  }
}

// No connection is tried.
TEST(Membership, AKeyGoesInTheClearOnlyToThisMachineOrByLeave) {
  for (const char* url : {"http://localhost:1", "http://127.0.0.1/", "http://[::1]:2",
                          "https://team.invalid/index"}) {
    EXPECT_NO_THROW(CheckTeamAddress({.url = url})) << url;
  }
  for (const char* url :
       {"http://team.invalid", "HTTP://localhost.invalid", "http://127.0.0.1.invalid"}) {
    EXPECT_TRUE(
        Fails([&] { CheckTeamAddress({.url = url}); }, Code::kBadInput, "--allow-plain-http"));
    EXPECT_NO_THROW(CheckTeamAddress({.url = url, .allow_plain_http = true}));
  }
  for (const char* url :
       {"", "team.invalid", "ftp://localhost", "https://", "https://me:pw@localhost",
        "https://localhost/?a", "https://localhost/ b"}) {
    EXPECT_TRUE(Fails([&] { CheckTeamAddress({.url = url}); }, Code::kBadInput, "is like")) << url;
  }
}

TEST(Membership, IsKeptForTheUserAlone) {
  const TempFolder home;
  const TempFolder root;
  const ScopedEnv env("CARET_HOME", home.path().c_str());
  EXPECT_FALSE(LoadMembership(root.path()));
  SaveMembership(root.path(), {.url = "http://localhost", .secret = "hush"});
  EXPECT_EQ(LoadMembership(root.path())->secret, "hush");
  EXPECT_TRUE(fs::is_empty(root.path()));

  const fs::path file = MembershipFile(root.path());
  EXPECT_EQ(fs::status(file).permissions(), static_cast<fs::perms>(0600));
  fs::permissions(file, fs::perms::group_read, fs::perm_options::add);
  EXPECT_TRUE(Fails([&] { LoadMembership(root.path()); }, Code::kBadInput, "chmod 600"));
  fs::permissions(file, fs::perms::group_read, fs::perm_options::remove);
  for (size_t size = fs::file_size(file) - 1; size-- > 0;) {
    fs::resize_file(file, size);
    EXPECT_TRUE(Fails([&] { LoadMembership(root.path()); }, Code::kBadInput, "is damaged"));
  }
}

}  // namespace
}  // namespace caret
