// Members with real files and indexes, against a real server. The embedder counts words.
#include <cmath>
#include <random>
#include <sstream>

#include "index/local_index.h"
#include "index/search/word_index.h"
#include "index/team/team_index.h"
#include "serve/team/team_server.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

using Files = std::map<std::string, std::string>;

struct CountingEmbedder : Embedder {
  static constexpr int kDimensions = 96;

  std::string name() const override { return model; }
  std::string identity() const override { return model; }
  Embeddings Embed(std::span<const std::string_view> texts, TextUse use,
                   const std::stop_token& /*stop*/) override {
    if (use == TextUse::kPassage) passages += texts.size();
    Embeddings result{.dimensions = kDimensions};
    for (const std::string_view text : texts) {
      std::vector<float> row(kDimensions);
      std::string words(text);
      std::ranges::replace_if(words, [](uint8_t c) { return std::isalnum(c) == 0; }, ' ');
      std::istringstream stream(words);
      for (std::string word; stream >> word;) ++row[DigestOf(word, seed).low % kDimensions];
      float squares = 0;
      for (const float value : row) squares += value * value;
      for (const float value : row)
        result.values.push_back(value / std::sqrt(std::max(squares, 1.F)));
    }
    return result;
  }

  std::string model = "counting";
  uint64_t seed = 0;
  size_t passages = 0;
};

// A Python function that is long enough to be a chunk of its own.
std::string Function(const std::string& name) {
  std::string text = fmt::format("def {}(items):\n", name);
  for (int line = 0; line < 12; ++line) {
    text += fmt::format("    items = {0}_step(items, {0}_limit + {1})\n", name, line);
  }
  return text + "    return items\n\n\n";
}

const Files kShop = {{"cart/total.py", Function("subtotal") + Function("discount")},
                     {"cart/tax.py", Function("levy")},
                     {"pay/card/charge.py", Function("authorize")},
                     {"pay/odd\nname \xff.py", Function("refund")},
                     {"pay/empty.py", ""}};

// One user's machine.
class Clone {
 public:
  Clone(const TeamServer& server, const char* user, const Files& files)
      : client(server.Admit(user), {}) {
    for (const auto& [path, text] : files) folder.Write(path, text);
  }

  // Calls `work` with this user's state.
  template <class Work>
  auto Run(const Work& work) {
    const ScopedEnv env("CARET_HOME", home_.path().c_str());
    return work(TeamTask{fs::canonical(folder.path()), client, embedder, progress_});
  }

  void Embed() {
    Run([&](const TeamTask& task) {
      RepositoryIndex(IndexFolderFor(task.root), RepositoryIndex::Lifetime::kOneCommand)
          .WithChunks(task.root, embedder.model, progress_, {},
                      [&](const Coverage& words, VectorStore& vectors) {
                        for (const auto& covered : words.segments()) Embed(task, *covered, vectors);
                      });
    });
  }

  PublishReport Publish() {
    return Run([](const TeamTask& task) { return PublishTree(task); });
  }

  PublishReport Sync() {
    fetched =
        Run([](const TeamTask& task) { return FetchVectors(task, {.trees = 1, .used_bytes = 1}); });
    Embed();
    return Publish();
  }

  void Leave() { client.Leave(client.membership().TreeName(folder.path())); }

  uint64_t BytesOfSync() {
    const uint64_t before = client.sent_bytes() + client.received_bytes();
    Sync();
    return client.sent_bytes() + client.received_bytes() - before;
  }

  TeamSearchResult Search(const char* query) {
    return Run([&](const TeamTask& task) { return SearchTeam(task, query, 100); });
  }

  std::set<std::string> PathsFound() {
    std::set<std::string> paths;
    for (const SearchHit& hit : Search("items").hits) paths.insert(hit.path);
    return paths;
  }

  const TempFolder folder;
  TeamClient client;
  CountingEmbedder embedder;
  uint64_t fetched = 0;

 private:
  void Embed(const TeamTask& task, const CoveredSegment& covered, VectorStore& vectors) {
    for (uint32_t ordinal = 0; ordinal < covered.paths.size(); ++ordinal) {
      for (const std::string& text :
           task.TextsOf(covered, ordinal).value_or(std::vector<std::string>())) {
        const Digest key = DigestOf(text);
        const std::string_view view = text;
        VectorRow row = kNoVector;
        vectors.Find({&key, 1}, {&row, 1});
        if (row != kNoVector) continue;
        vectors.Add({&key, 1}, embedder.Embed({&view, 1}, TextUse::kPassage, {}).values);
      }
    }
  }

  const TempFolder home_;
  Progress progress_;
};

class TeamSyncTest : public testing::Test {
 protected:
  int64_t StoredVectors() const { return server.Ask("SELECT count(*) FROM items WHERE kind = 0"); }

  TeamServer server;
  Clone ann{server, "ann", kShop};
  Clone bob{server, "bob", kShop};
};

TEST_F(TeamSyncTest, AFreshCloneEmbedsOnlyWhatIsNew) {
  EXPECT_EQ(ann.Sync().sent_vectors, 5);
  EXPECT_EQ(ann.embedder.passages, 5);
  bob.folder.Write("cart/total.py", Function("coupon") + kShop.at("cart/total.py"));
  EXPECT_EQ(bob.Sync().sent_vectors, 1);
  EXPECT_EQ(bob.fetched, 5);
  EXPECT_EQ(bob.embedder.passages, 1);
}

TEST_F(TeamSyncTest, FetchedVectorsAreAsGoodAsOnesOwn) {
  ann.Sync();
  bob.Sync();
  ann.Leave();
  bob.Leave();
  ASSERT_EQ(server.items(), 0);
  bob.Sync();
  const auto audits = ann.Run([](const TeamTask& task) { return AuditVectors(task, 100); });
  EXPECT_EQ(audits.at("bob").checked, 5);
  EXPECT_EQ(audits.at("bob").wrong, 0);
}

TEST_F(TeamSyncTest, AnAuditNamesWhoSentWrongVectors) {
  ann.Sync();
  bob.embedder.seed = 1;
  for (Clone* each : {&ann, &bob}) each->folder.Write("new.py", Function("novel"));
  bob.Sync();
  const auto audits = ann.Run([](const TeamTask& task) { return AuditVectors(task, 100); });
  EXPECT_EQ(audits.at("ann").wrong, 0);
  EXPECT_EQ(audits.at("bob").wrong, 1);
}

TEST_F(TeamSyncTest, AFreshCloneSearchesAtOnce) {
  ann.Sync();
  const TeamSearchResult result = bob.Search("discount");
  ASSERT_EQ(result.hits.size(), 5);
  const SearchHit& best = result.hits[0];
  EXPECT_EQ(fmt::format("{}:{}-{} {}", best.path, best.start_line, best.end_line, best.name),
            "cart/total.py:17-30 discount");
  EXPECT_EQ(result.unknown_files + bob.embedder.passages, 0);
  EXPECT_EQ(bob.Search("refund").hits[0].path, "pay/odd\nname \xff.py");
}

TEST_F(TeamSyncTest, AMemberWithoutAFileGetsNothingOfIt) {
  ann.Sync();
  fs::remove(bob.folder.path() / "cart/tax.py");
  bob.folder.Write("pay/card/charge.py", Function("capture"));
  fs::rename(bob.folder.path() / "cart/total.py", bob.folder.path() / "sum.py");
  EXPECT_EQ(bob.PathsFound(), (std::set<std::string>{"sum.py", "pay/odd\nname \xff.py"}));
  EXPECT_EQ(bob.Search("levy").unknown_files, 1);
  bob.Sync();
  EXPECT_EQ(bob.fetched, 3);
}

TEST_F(TeamSyncTest, VectorsOfTwoEmbeddersNeverMix) {
  ann.Sync();
  bob.embedder.model = "another";
  EXPECT_TRUE(bob.PathsFound().empty());
  EXPECT_EQ(bob.Sync().sent_vectors, 5);
  EXPECT_EQ(bob.fetched, 0);
}

TEST_F(TeamSyncTest, APrivateFileIsNeverSentAndLeavesWhenItIsListed) {
  ann.folder.Write(".env", "TOKEN=abcdefgh\n");
  ann.folder.Write("deploy/id_rsa", "not really a key\n");
  EXPECT_EQ(ann.Sync().files, 5);
  EXPECT_EQ(StoredVectors(), 5);
  EXPECT_TRUE(bob.PathsFound().contains("pay/card/charge.py"));
  ann.folder.Write(".caretignore", "card/\n");
  EXPECT_EQ(ann.Sync().files, 4);
  EXPECT_EQ(StoredVectors(), 4);
  EXPECT_FALSE(bob.PathsFound().contains("pay/card/charge.py"));
}

TEST_F(TeamSyncTest, AFileWaitsForItsVectors) {
  ann.Sync();
  ann.folder.Write("cart/new.py", Function("novel"));
  EXPECT_EQ(ann.Publish().files_left_out, 1);
  EXPECT_FALSE(ann.PathsFound().contains("cart/new.py"));
  EXPECT_EQ(ann.Sync().files_left_out, 0);
  EXPECT_TRUE(ann.PathsFound().contains("cart/new.py"));
}

TEST_F(TeamSyncTest, AFileThatChangesDuringASyncIsLeftOut) {
  ann.Embed();
  server.intercept = [&](HttpExchange&) {
    ann.folder.Write("cart/tax.py", Function("duty"));
    return false;
  };
  EXPECT_EQ(ann.Publish().files_left_out, 1);
  EXPECT_EQ(StoredVectors(), 4);
}

TEST_F(TeamSyncTest, ASyncStartsAgainIfItemsGoMeanwhile) {
  ann.Sync();
  bob.folder.Write("new.py", Function("novel"));
  server.intercept = [&, done = false](HttpExchange& exchange) mutable {
    if (exchange.request().path.ends_with("put") && !std::exchange(done, true)) {
      ann.Leave();
    }
    return false;
  };
  bob.Sync();
  EXPECT_EQ(bob.PathsFound().size(), 5);
}

TEST_F(TeamSyncTest, NonsenseFromTheServerIsAnErrorOrIsIgnored) {
  ann.Sync();
  std::string reply;
  server.intercept = [&](HttpExchange& exchange) {
    if (!exchange.request().path.ends_with("search")) return false;
    exchange.Send({.body = reply, .content_type = "application/octet-stream"});
    return true;
  };
  reply = TeamWriter()
              .PutList(std::vector<SealedHit>{{.proof = 9}, {.names = {"../../etc"}}, {}})
              .bytes();
  EXPECT_TRUE(bob.PathsFound().empty());
  reply.pop_back();
  EXPECT_TRUE(Fails([&] { bob.PathsFound(); }, Code::kBadInput, "cut short"));
}

TEST(TeamTraffic, GrowsWithTheChangeAndNotWithTheRepository) {
  std::map<int, uint64_t> idle_bytes;
  std::map<int, uint64_t> change_bytes;
  for (const int count : {20, 2000}) {
    Files files;
    for (int i = 0; i < count; ++i) {
      files[fmt::format("wide/{}.txt", i)] = fmt::format("note about topic{0}x and item{0}y\n", i);
    }
    const TeamServer server;
    Clone clone(server, "ann", files);
    const uint64_t first_bytes = clone.BytesOfSync();
    idle_bytes[count] = clone.BytesOfSync();
    clone.folder.Write("wide/7.txt", "something else altogether\n");
    change_bytes[count] = clone.BytesOfSync();
    fmt::print("{} files: {} bytes at first, {} for no change, {} for one file\n", count,
               first_bytes, idle_bytes[count], change_bytes[count]);
    EXPECT_EQ(clone.Search("something else altogether").hits.at(0).path, "wide/7.txt");
  }
  EXPECT_EQ(idle_bytes[20], idle_bytes[2000]);
  EXPECT_LT(idle_bytes[2000], 200);
  EXPECT_LT(change_bytes[2000], 2 * change_bytes[20]);
}

TEST(TeamSyncProperty, AfterAnyEditsTheServerHoldsWhatAFirstSyncWouldSend) {
  std::mt19937 random(3);
  const TeamServer server;
  Files files;
  Clone clone(server, "ann", files);
  for (int round = 0; round < 8; ++round) {
    for (int edit = 0; edit < 25; ++edit) {
      const std::string path =
          fmt::format("{}{}.py", random() % 4 == 0 ? "a/b/" : "", random() % 50);
      if (random() % 4 == 0) {
        files.erase(path);
        fs::remove(clone.folder.path() / path);
      } else {
        files[path] = Function(fmt::format("job{}x", random() % 60));
        clone.folder.Write(path, files[path]);
      }
    }
    EXPECT_EQ(clone.Sync().files, files.size());
    EXPECT_EQ(clone.Search("items").unknown_files, 0);
  }
  const int64_t items = server.items();
  clone.Leave();
  EXPECT_EQ(server.items(), 0);
  Clone(server, "bob", files).Sync();
  EXPECT_EQ(server.items(), items);
}

}  // namespace
}  // namespace caret
