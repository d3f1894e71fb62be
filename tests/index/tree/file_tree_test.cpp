#include <sched.h>

#include <future>
#include <thread>

#include "base/file.h"
#include "index/tree/saved_tree.h"
#include "tree_support.h"

namespace caret {
namespace {

using namespace std::string_literals;

class Scanning : public testing::Test, public UserFolder {
 protected:
  std::filesystem::path saved() const { return root().parent_path() / "index/tree"; }

  // Saves the tree with one file's node changed, and every other stamp as good as old.
  void SaveWith(const std::function<void(FileNode&)>& change) const {
    FolderNode tree = *FirstScan(root());
    for (FileNode& file : tree.files) file.racy = false;
    change(tree.files.front());
    Write("../index/tree", EncodeTree(tree));
  }
};

// Does something when the first files have been read.
struct Midway : Progress {
  explicit Midway(std::function<void()> what) : action(std::move(what)) {}

  void Advance(std::string_view /*task*/, uint64_t /*done*/, uint64_t /*total*/) override {
    if (action) std::exchange(action, nullptr)();
  }

  std::function<void()> action;
};

// With one CPU a pass has one thread, and so is still under way at its first report.
void KeepToOneCpu() {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
}

TEST_F(Scanning, GivesEachFileItsStanding) {
  WriteEach({"text", "new\nline\xFF", ".hidden", ".env", "out/a"});
  Write(".ignore", "out\n");
  Write("empty", "");
  Write("binary", "ELF\0"s);
  Write("utf16", "\xFF\xFEh\0i\0"s);
  Write("late", std::string(70000, 'a') + '\0');
  Shell("truncate -s 33M huge; mkfifo pipe; ln -s . loop");
  const Snapshot tree = FirstScan(root());
  EXPECT_EQ(SearchedPaths(tree),
            (PathList{"binary", "empty", "huge", "late", "new\nline\xFF", "text", "utf16"}));
  EXPECT_EQ(FindFile(tree, "binary")->standing, FileStanding::kBinary);
  EXPECT_EQ(FindFile(tree, "huge")->standing, FileStanding::kUnread);
  EXPECT_EQ(FindFile(tree, ".hidden")->standing, FileStanding::kSkipped);
  EXPECT_EQ(FindFile(tree, ".env"), nullptr);
  EXPECT_EQ(FindFile(tree, "late")->digest, DigestOf(ReadFile(root() / "late")));
  EXPECT_EQ(tree->indexed_files, 5);
  EXPECT_EQ(tree->skipped_folders, PathList{"out"});
}

TEST_F(Scanning, RipgrepPrintsNothingForABinaryFile) {
  int count = 0;
  for (const char* start : {"", "a", "a\n", "aa\n", "aaa\n", "\n\n\na\n", "\xEF\xBB\xBFz\n"}) {
    for (const size_t gap : {0, 1, 100, 7990, 9000, 70000}) {
      Write(std::to_string(count++), start + std::string(gap, 'a') + "\0a\n"s);
    }
  }
  const Snapshot tree = FirstScan(root());
  EXPECT_LT(tree->indexed_files, count - 8);
  for (const std::string& path : ShellPaths("rg -l0 '' .")) {
    EXPECT_EQ(FindFile(tree, path.substr(2))->standing, FileStanding::kIndexed) << path;
  }
}

TEST_F(Scanning, ReadsOnlyTheChosenFolders) {
  WriteEach({"top", "a/b/c/in", "a/beside", "a/bb/out", "z/out"});
  FileTree tree(root(), {.only_folders = {"./a/b/", "typo"}});
  const Snapshot now = CaughtUp(tree);
  EXPECT_EQ(now->indexed_files, 1);
  EXPECT_EQ(FindFile(now, "a/b/c/in")->standing, FileStanding::kIndexed);
  EXPECT_EQ(FindFile(now, "a/beside")->standing, FileStanding::kUnread);
  EXPECT_EQ(FindFolder(now, "a")->unread_folders, PathList{"bb"});
  EXPECT_EQ(now->skipped_folders, PathList{"z"});
  ASSERT_EQ(tree.problems().size(), 1);
  EXPECT_NE(tree.problems()[0].find("typo"), std::string::npos);
  EXPECT_EQ(FirstScan(root(), {"."})->indexed_files, 5);
}

TEST_F(Scanning, TrustsASavedStampUnlessItIsRacy) {
  WriteEach({"a", "b"});
  for (const bool racy : {false, true}) {
    SaveWith([&](FileNode& file) {
      file.digest = DigestOf("older");
      file.racy = racy;
    });
    FileTree tree(root(), {.saved_tree = saved()});
    ReadMeter meter;
    EXPECT_EQ(FindFile(tree.CatchUp(meter, {}), "a")->digest, DigestOf(racy ? "text\n" : "older"));
    EXPECT_EQ(meter.bytes, racy ? 5 : 0);
  }
}

TEST_F(Scanning, SeesAChangeThatKeepsTheSizeAndTheDate) {
  Write("a", "one");
  FileTree tree(root(), {});
  CaughtUp(tree);
  const auto date = std::filesystem::last_write_time(root() / "a");
  Write("a", "two");
  std::filesystem::last_write_time(root() / "a", date);
  EXPECT_EQ(FindFile(CaughtUp(tree), "a")->digest, DigestOf("two"));
}

TEST_F(Scanning, SavesOnlyWhatIsNewAndOutlivesADamagedFile) {
  Write("a");
  Write("../index/tree", "rubbish");
  FileTree tree(root(), {.saved_tree = saved()});
  const Snapshot now = CaughtUp(tree);
  tree.Save();
  EXPECT_TRUE(SameTree(DecodeTree(ReadFile(saved())), now));
  Write("../index/tree", "untouched");
  tree.Save();
  EXPECT_EQ(ReadFile(saved()), "untouched");
  std::filesystem::remove(saved());
  tree.Save();
  EXPECT_TRUE(SameTree(DecodeTree(ReadFile(saved())), now));
}

TEST_F(Scanning, ASavedFileThatIsNowPrivateLeaves) {
  WriteEach({"a", "b"});
  SaveWith([](FileNode&) {});
  Write(".cursorignore", "a\n");
  FileTree tree(root(), {.saved_tree = saved()});
  EXPECT_EQ(FindFile(CaughtUp(tree), "a"), nullptr);
}

TEST_F(Scanning, StopsAtTheLongestPath) {
  std::string deep;
  for (int i = 0; i < 1500; ++i) deep += "d/";
  Shell("mkdir -p " + deep + " e/" + deep + "; echo >" + deep + "a; mv e " + deep);
  FileTree tree(root(), {.saved_tree = saved(), .watch = true});
  EXPECT_EQ(SearchedPaths(CaughtUp(tree)), PathList{deep + "a"});
  EXPECT_NE(tree.problems().at(0).find("too long"), std::string::npos);
  tree.Save();
  EXPECT_TRUE(SameTree(DecodeTree(ReadFile(saved())), CaughtUp(tree)));
  Shell("rm -rf d");
}

TEST_F(Scanning, FilesMayVanishMidway) {
  for (int i = 0; i < 300; ++i) Write(fmt::format("d/{}", i));
  FileTree tree(root(), {.watch = true});
  std::jthread([&] {
    KeepToOneCpu();
    Midway midway([&] { Shell("rm d/*; mkfifo d/0; mkdir d/1"); });
    EXPECT_LT(SearchedPaths(tree.CatchUp(midway, {})).size(), 300);
  }).join();
  EXPECT_TRUE(SameTree(CaughtUp(tree), FirstScan(root())));
}

TEST_F(Scanning, GoesOnFromWhereItWasStopped) {
  for (int i = 0; i < 300; ++i) Write(fmt::format("{}/{}", i % 7, i), "x");
  FileTree tree(root(), {.watch = true});
  std::jthread([&] {
    KeepToOneCpu();
    std::stop_source stop;
    Midway midway([&] { stop.request_stop(); });
    EXPECT_TRUE(Fails([&] { tree.CatchUp(midway, stop.get_token()); }, Code::kInterrupted, ""));
  }).join();
  ReadMeter meter;
  EXPECT_TRUE(SameTree(tree.CatchUp(meter, {}), FirstScan(root())));
  EXPECT_GT(meter.bytes, 0);
  EXPECT_LT(meter.bytes, 300);
}

TEST_F(Scanning, ALongScanHoldsUpNoQuestionAndNoStop) {
  Write("a");
  FileTree tree(root(), {.saved_tree = saved(), .watch = true});
  Midway midway([&] {
    std::jthread([&] {
      EXPECT_FALSE(tree.IsNearlyCurrent());
      EXPECT_TRUE(tree.watching());
      EXPECT_EQ(tree.problems(), PathList{});
      tree.Save();
    }).join();
    // Its destructor asks it to stop.
    const std::jthread waiter([&](const std::stop_token& stop) {
      Progress silent;
      EXPECT_TRUE(Fails([&] { tree.CatchUp(silent, stop); }, Code::kInterrupted, ""));
    });
  });
  tree.CatchUp(midway, {});
  EXPECT_TRUE(tree.IsNearlyCurrent());
}

TEST_F(Scanning, AnIdleCallerAndAnUrgentOneBothGetTheWholeTree) {
  for (int i = 0; i < 600; ++i) Write(fmt::format("{}/{}", i % 7, i));
  FileTree tree(root(), {.watch = true});
  std::promise<void> begun;
  std::future<Snapshot> idle = std::async(std::launch::async, [&] {
    const sched_param none{};
    sched_setscheduler(0, SCHED_IDLE, &none);
    Midway midway([&] { begun.set_value(); });
    return tree.CatchUp(midway, {});
  });
  begun.get_future().wait();
  EXPECT_EQ(CaughtUp(tree)->indexed_files, 600);
  EXPECT_EQ(idle.get()->indexed_files, 600);
}

}  // namespace
}  // namespace caret
