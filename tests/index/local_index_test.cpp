#include "index/local_index.h"

#include <gmock/gmock.h>

#include <fstream>
#include <random>
#include <thread>

#include "base/folder.h"
#include "base/os/machine.h"
#include "index/store/compaction.h"
#include "support/support.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Lifetime = RepositoryIndex::Lifetime;

// Scripted: "feline" and "cat" point one way, and all else another.
class CatEmbedder : public Embedder {
 public:
  std::string name() const override { return "cats"; }
  std::string identity() const override { return "cats"; }
  Embeddings Embed(std::span<const std::string_view> texts, TextUse use,
                   const std::stop_token&) override {
    if (broken) throw Error(Code::kNetwork, "the model is away");
    Embeddings result{32, std::vector<float>(32 * texts.size())};
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < texts.size(); ++i) {
      const bool cat = texts[i].find("feline") != std::string_view::npos ||
                       texts[i].find("cat") != std::string_view::npos;
      result.values[32 * i + (cat ? 0 : 1)] = 1;
      if (use != TextUse::kPassage) continue;
      passages_.emplace_back(texts[i]);
      policy = sched_getscheduler(0);
    }
    if (after_batch) after_batch();
    return result;
  }
  std::vector<std::string> passages() {
    const std::lock_guard lock(mutex_);
    return passages_;
  }

  std::function<void()> after_batch;
  std::atomic<bool> broken = false;
  std::atomic<int> policy = -1;

 private:
  std::mutex mutex_;
  std::vector<std::string> passages_;
};

std::string Function(const std::string& name) {
  return fmt::format("def {}(value):\n    return value + len('{}')\n", name, name);
}

struct Indexing : testing::Test {
  Index& Open(Lifetime lifetime = Lifetime::kOneCommand) {
    repository.reset();
    repository.emplace(Folder(), lifetime,
                       IndexSurroundings{[this](const EmbedderChoice&) { return embedder; },
                                         [this] { return on_battery.load(); }});
    return index();
  }
  Index& index() { return *repository->Worktree(root.path()); }
  fs::path Folder() const { return home.path() / "index/this"; }
  IndexStatus Update(const EmbedderChoice& choice = {}) {
    return index().Update({choice}, silent, {});
  }
  SearchResult Search(const std::string& text, const EmbedderChoice& choice = {}) {
    return index().Search({.text = text, .embedder = choice}, silent, {});
  }
  std::vector<std::string> Found(const std::string& text) {
    std::vector<std::string> paths;
    for (const SearchHit& hit : Search(text).hits) paths.push_back(hit.path);
    return paths;
  }
  void WriteFunctions(const std::string& prefix, int count) const {
    for (int i = 0; i < count; ++i) {
      root.Write(fmt::format("{}{}.py", prefix, i), Function(fmt::format("{}_{}", prefix, i)));
    }
  }
  // It does not spin, which would starve threads of idle priority.
  void Settle() {
    while (repository->busy()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  std::vector<fs::path> Stored(std::string_view extension = "") const {
    std::vector<fs::path> files;
    for (const auto& entry : fs::recursive_directory_iterator(Folder())) {
      if (entry.is_regular_file() && entry.path().native().ends_with(extension)) {
        files.push_back(entry.path());
      }
    }
    return files;
  }
  bool IsStored(std::string_view text) const {
    return std::ranges::any_of(
        Stored(), [&](auto& path) { return ReadFile(path).find(text) != std::string::npos; });
  }

  TempFolder root;
  TempFolder home;
  ScopedEnv home_variable{"CARET_HOME", home.path().c_str()};
  Progress silent;
  const EmbedderChoice cats{.name = "cats"};
  std::shared_ptr<CatEmbedder> embedder = std::make_shared<CatEmbedder>();
  std::atomic<bool> on_battery = false;
  std::optional<RepositoryIndex> repository;
};
using Embedding = Indexing;

TEST_F(Indexing, ASaveIsFoundAtOnce) {
  for (const Lifetime lifetime : {Lifetime::kOneCommand, Lifetime::kResident}) {
    Open(lifetime);
    root.Write("a.py", Function("walrus"));
    EXPECT_THAT(Found("walrus"), ElementsAre("a.py"));
    root.Write("a.py", Function("pelican"));
    EXPECT_THAT(Found("walrus"), IsEmpty());
    EXPECT_THAT(index().Definitions({{"pelican"}}, silent, {}), testing::SizeIs(1));
    fs::remove(root.path() / "a.py");
    EXPECT_THAT(Found("pelican"), IsEmpty());
  }
}

TEST_F(Indexing, DamageAnywhereIsMendedByTheNextQuestion) {
  WriteFunctions("other", 40);
  root.Write("a.py", Function("walrus"));
  std::mt19937 random(3);
  for (int round = 0; round < 20; ++round) {
    Open(round % 2 == 0 ? Lifetime::kResident : Lifetime::kOneCommand);
    Update(cats);
    const double score = Search("walrus", cats).hits.at(0).score;
    Settle();
    for (const fs::path& path : Stored()) {
      const uintmax_t size = fs::file_size(path);
      if (size == 0 || random() % 2 == 0) continue;
      if (random() % 3 == 0) {
        fs::resize_file(path, random() % size);
      } else {
        std::fstream(path, std::ios::in | std::ios::out).seekp(random() % size) << "\x55\xAA";
      }
    }
    if (round % 4 < 2) Open();
    const SearchResult result = Search("walrus", cats);
    ASSERT_FALSE(result.hits.empty()) << round;
    EXPECT_EQ(result.hits[0].path, "a.py") << round;
    EXPECT_NEAR(result.hits[0].score, score, 1e-6) << round;
    const auto candidates = index().Candidates({{"walrus"}}, {}, {});
    EXPECT_TRUE(!candidates || std::ranges::count(*candidates, "a.py") == 1) << round;
  }
}

TEST_F(Indexing, SurvivesTheDeletionOfItsFolder) {
  root.Write("a.py", Function("walrus"));
  Open(Lifetime::kResident);
  Update(cats);
  Settle();
  fs::remove_all(Folder());
  EXPECT_THAT(Found("walrus"), ElementsAre("a.py"));
  Update(cats);
  EXPECT_EQ(Stored(".vectors").size(), 1);
  EXPECT_EQ(Stored("tree").size(), 1);
}

TEST_F(Indexing, ManySavesLeaveFewSegments) {
  for (int i = 0; i < 60; ++i) {
    root.Write(fmt::format("f{}.py", i), Function("walrus" + std::string(i, 'x')));
    Open().Update({}, silent, {});
  }
  EXPECT_LE(Stored(".segment").size(), 2 * kMaxSmallSegments);
  EXPECT_EQ(index().Status(cats, {}).files_without_words, 0);
  EXPECT_EQ(index().Definitions({{"walrus"}}, silent, {}).size(), 1);
}

TEST_F(Indexing, AFileThatIsListedLaterLeavesTheDiskInAllItsVersions) {
  root.Write("a.py", Function("walrus"));
  Open();
  for (const char* name : {"firstsecretname", "secondsecretname"}) {
    root.Write("payroll.py", Function(name));
    Update();
    ASSERT_TRUE(IsStored(name));
  }
  root.Write(".caretignore", "payroll.py\n");
  EXPECT_THAT(Found("secondsecretname"), IsEmpty());
  repository.reset();
  for (const char* text : {"firstsecretname", "secondsecretname", "payroll"}) {
    EXPECT_FALSE(IsStored(text)) << text;
  }
  EXPECT_TRUE(IsStored("walrus"));
}

TEST_F(Indexing, TheUsersOwnListAlsoClearsTheDisk) {
  root.Write("payroll.py", Function("secretname"));
  Open();
  Update();
  ASSERT_TRUE(IsStored("secretname"));
  home.Write("caretignore", "payroll.py\n");
  Update();
  EXPECT_FALSE(IsStored("secretname"));
}

TEST_F(Indexing, ANewWorktreeWithTheSameListsRebuildsNothing) {
  const TempFolder other;
  for (const TempFolder* folder : {&std::as_const(root), &other})
    folder->Write(".cursorignore", "x\n");
  Open();
  for (const char* name : {"old", "new"}) {
    root.Write("a.py", Function(name));
    Update();
  }
  const std::vector<fs::path> segments = Stored(".segment");
  repository->Worktree(other.path())->Update({}, silent, {});
  EXPECT_EQ(Stored(".segment"), segments);
}

TEST_F(Indexing, LetsGoOfAWorktreeThatIsRemoved) {
  Open(Lifetime::kResident);
  const fs::path job = home.Write("job/a.py", Function("walrus")).parent_path();
  const std::weak_ptr<Index> worktree = repository->Worktree(job);
  Settle();
  fs::remove_all(job);
  Update();
  Settle();
  EXPECT_TRUE(worktree.expired());
}

TEST_F(Indexing, FindsADefinitionAndANewSaveBeforeALargeTreeIsRead) {
  for (int i = 0; i < 1000; ++i) {
    root.Write(fmt::format("{}.txt", i), std::string(64'000 + i, 'a'));
  }
  root.Write("zz.py", Function("walrus"));
  Open(Lifetime::kResident);
  EXPECT_EQ(index().Definitions({{"walrus"}}, silent, {}).size(), 1);
  root.Write("zzz.py", Function("pelican"));
  EXPECT_THAT(Found("pelican"), ElementsAre("zzz.py"));
}

TEST_F(Indexing, FollowsTheFoldersOfTheSettings) {
  root.Write("pay/a.py", Function("walrus"));
  root.Write("shop/b.py", Function("walrus_too"));
  Open(Lifetime::kResident);
  EXPECT_EQ(Found("walrus").size(), 2);
  const std::string table = fmt::format("[workspaces.'{}']\n", root.path().native());
  home.Write("config.toml", table + "index_folders = ['./pay/']\n");
  EXPECT_THAT(Found("walrus"), ElementsAre("pay/a.py"));
  home.Write("config.toml", table + "index_folders = ['../pay']\n");
  EXPECT_TRUE(Fails([&] { Found("walrus"); }, Code::kBadInput, "config.toml:2"));
}

TEST_F(Indexing, WorktreesShareWhatTheyHaveInCommon) {
  const TempFolder other;
  root.Write("a.py", Function("walrus"));
  other.Write("moved/a.py", Function("walrus"));
  Open();
  Update(cats);
  const size_t segments = Stored(".segment").size();
  EXPECT_EQ(repository->Worktree(other.path())->Update({cats}, silent, {}).embedded_chunks, 1);
  EXPECT_EQ(Stored(".segment").size(), segments);
  EXPECT_EQ(embedder->passages().size(), 1);
}

TEST_F(Indexing, SweepsOnlyTheIndexesOfWorktreesThatAreLongGone) {
  const auto claim = [&](const char* name, const fs::path& worktree, int days) {
    const fs::path folder = home.path() / "index" / name;
    ClaimIndexFolder(folder, worktree);
    fs::last_write_time(WorktreeFile(folder, worktree, "root"),
                        fs::file_time_type::clock::now() - std::chrono::days(days));
    return folder;
  };
  claim("gone", root.path() / "missing", 8);
  const fs::path old = claim("old", root.path(), 8);
  const fs::path unplugged = claim("unplugged", root.path() / "missing", 6);
  SweepIndexFolders(Folder());
  EXPECT_THAT(ListFolder(home.path() / "index"), ElementsAre(old, unplugged));
}

TEST_F(Embedding, SwitchingBranchesEmbedsNothingTwice) {
  for (const char* branch : {"main", "topic", "main", "topic"}) {
    root.Write("a.py", Function(branch));
    root.Write("copy.py", Function(branch) + "\n");
    Open();
    const IndexStatus status = Update(cats);
    EXPECT_EQ(status.embedded_chunks, 2);
    for (const fs::path& segment : Stored(".segment")) fs::remove(segment);
  }
  EXPECT_EQ(embedder->passages().size(), 2);
}

TEST_F(Embedding, TheVectorsOfAFileThatIsListedLaterAreDropped) {
  root.Write("a.py", Function("walrus"));
  root.Write("payroll.py", Function("salary"));
  Open();
  Update(cats);
  root.Write(".caretignore", "payroll.py\n");
  Update(cats);
  EXPECT_EQ(VectorStore(Folder() / "vectors", "cats").rows(), 1);
  EXPECT_EQ(embedder->passages().size(), 2);
}

TEST_F(Embedding, AFileThatIsListedMeanwhileDoesNotReachTheModel) {
  WriteFunctions("other", 64 * (DefaultThreadCount() + 2));
  root.Write("zz.py", Function("salary"));
  embedder->after_batch = [&] {
    if (!fs::exists(root.path() / ".caretignore")) root.Write(".caretignore", "zz.py\n");
  };
  Open();
  Update(cats);
  EXPECT_THAT(embedder->passages(), testing::Each(testing::Not(HasSubstr("salary"))));
}

TEST_F(Embedding, OnlyAnIndexSendsLaterSavesToAServer) {
  const EmbedderChoice server{.name = "cats", .url = "scripted"};
  const auto save_reaches_the_model = [&](const std::string& name) {
    Settle();
    root.Write(name + ".py", Function(name));
    index().Definitions({{name}}, silent, {});
    Settle();
    return testing::Value(embedder->passages(), testing::Contains(HasSubstr(name)));
  };
  WriteFunctions("other", 100);
  Open(Lifetime::kResident);
  Search("other", server);
  EXPECT_FALSE(save_reaches_the_model("walrus"));
  Update(server);
  EXPECT_TRUE(save_reaches_the_model("pelican"));
  const TempFolder other;
  repository->Worktree(other.path())->Update({}, silent, {});
  EXPECT_FALSE(save_reaches_the_model("ocelot"));
}

TEST_F(Embedding, AServerThatFailedIsNotAskedAgainAtOnce) {
  const EmbedderChoice server{.name = "cats", .url = "scripted"};
  root.Write("a.py", Function("walrus"));
  Open();
  embedder->broken = true;
  Search("walrus", server);
  embedder->broken = false;
  EXPECT_THAT(Search("walrus", server).embedding_problem, HasSubstr("away"));
  EXPECT_THAT(embedder->passages(), IsEmpty());
}

TEST_F(Embedding, FindsByMeaningWhatWordsCannot) {
  WriteFunctions("other", 20);
  Open();
  Update(cats);
  root.Write("pets.py", Function("feed_cat"));
  EXPECT_THAT(Found("feline"), IsEmpty());
  EXPECT_EQ(Search("feline", cats).hits.at(0).path, "pets.py");
}

TEST_F(Embedding, AModelThatFailsLeavesTheWords) {
  root.Write("a.py", Function("walrus"));
  Open();
  embedder->broken = true;
  const SearchResult result = Search("walrus", cats);
  EXPECT_EQ(result.hits.size(), 1);
  EXPECT_THAT(result.embedding_problem, HasSubstr("away"));
  EXPECT_TRUE(Fails([&] { Update(cats); }, Code::kNetwork, "away"));
}

TEST_F(Embedding, PausesOnBatteryAndOtherwiseRunsAtIdlePriority) {
  WriteFunctions("other", 100);
  on_battery = true;
  Open(Lifetime::kResident);
  const SearchResult early = Search("other", cats);
  EXPECT_FALSE(early.hits.empty());
  EXPECT_EQ(early.chunks, 100);
  Settle();
  EXPECT_THAT(embedder->passages(), IsEmpty());
  EXPECT_TRUE(index().Status(cats, {}).paused_on_battery);

  on_battery = false;
  Search("other", cats);
  Settle();
  EXPECT_EQ(index().Status(cats, {}).embedded_chunks, 100);
  EXPECT_EQ(embedder->policy, SCHED_IDLE);
}

TEST_F(Embedding, BeginsNearTheUser) {
  for (const char* folder : {"aa", "mm", "zz"}) {
    for (int i = 0; i < 400; ++i) {
      root.Write(fmt::format("{}/{}.py", folder, i), Function(fmt::format("in_{}_{}", folder, i)));
    }
  }
  Open().Update({cats, "mm"}, silent, {});
  const std::vector<std::string> passages = embedder->passages();
  EXPECT_TRUE(std::ranges::any_of(std::span(passages).first(64), [](const std::string& text) {
    return text.find("mm") != std::string::npos;
  }));
}

TEST_F(Indexing, AnswersRightWhileManyAskAndSave) {
  Open(Lifetime::kResident);
  std::vector<std::jthread> users;
  for (int user = 0; user < 4; ++user) {
    users.emplace_back([&, user] {
      Progress own;
      for (int i = 0; i < 30; ++i) {
        const std::string name = fmt::format("user{}_save{}", user, i);
        const std::string path = fmt::format("{}.py", user);
        root.Write(path, Function(name));
        if (i % 10 == user) index().Update({cats}, own, {});
        EXPECT_EQ(index().Definitions({{name}}, own, {}).size(), 1) << name;
        const auto candidates = index().Candidates({{name}}, {}, {});
        EXPECT_TRUE(!candidates || std::ranges::count(*candidates, path) == 1) << name;
      }
    });
  }
}

}  // namespace
}  // namespace caret
