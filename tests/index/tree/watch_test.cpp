#include <fcntl.h>

#include <fstream>
#include <future>
#include <semaphore>

#include "base/file.h"
#include "base/os/watcher.h"
#include "tree_support.h"

namespace caret {
namespace {

class Watching : public testing::Test, public UserFolder {
 protected:
  void SetUp() override { WriteEach({"a", "d/b", "d/e/c", "f/g", ".git/HEAD"}); }

  void Start(FileTreeOptions options = {}) {
    options.watch = true;
    tree_.emplace(root(), std::move(options));
    CaughtUp(*tree_);
  }

  FileTree& tree() { return *tree_; }

  testing::AssertionResult IsCurrent() { return SameTree(CaughtUp(*tree_), FirstScan(root())); }

  // Each script must change the tree.
  void ExpectFollows(const PathList& scripts) {
    for (const std::string& script : scripts) {
      const Snapshot before = CaughtUp(*tree_);
      Shell(script);
      EXPECT_TRUE(IsCurrent()) << script;
      EXPECT_NE(CaughtUp(*tree_)->digest, before->digest) << script;
    }
  }

  bool HasProblem(std::string_view words) {
    return std::ranges::any_of(tree_->problems(), [&](const std::string& problem) {
      return problem.find(words) != std::string::npos;
    });
  }

  static size_t WatchesInUse() {
    size_t count = 0;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fdinfo")) {
      std::ifstream info(entry.path());
      for (std::string line; std::getline(info, line);) count += line.starts_with("inotify wd:");
    }
    return count;
  }

 private:
  std::optional<FileTree> tree_;
};

TEST_F(Watching, ReadsOnlyWhatWasSaved) {
  Start();
  const Snapshot before = CaughtUp(tree());
  EXPECT_EQ(CaughtUp(tree()), before);
  Write("d/b", "abc");
  ReadMeter meter;
  const Snapshot after = tree().CatchUp(meter, {});
  EXPECT_EQ(meter.bytes, 3);
  EXPECT_EQ(FindFolder(after, "f"), FindFolder(before, "f"));
  EXPECT_EQ(FindFolder(after, "d/e"), FindFolder(before, "d/e"));
  EXPECT_TRUE(tree().watching());
  EXPECT_EQ(tree().problems(), PathList{});
}

TEST_F(Watching, FollowsFilesAndFolders) {
  Start();
  ExpectFollows({"echo 1 >a.tmp; mv a.tmp a", "mv d moved", "echo 2 >moved/e/c",
                 "mkdir -p n/o/p; echo 3 >n/o/p/q", "echo 4 >n/o/p/q", "rm -r f; echo 5 >f",
                 "rm f; mkdir f; echo 6 >f/g", "mv f x; mv n f; mv x n", "echo 7 >f/o/p/q",
                 "mv f ../out", "echo 8 >../out/new; mv ../out moved/in", "echo 9 >moved/in/o/r",
                 "rm -r moved; ln -s n moved", "mv a .env"});
  EXPECT_EQ(WatchesInUse(), 2);
}

TEST_F(Watching, SeesAppendsToAFileThatStaysOpen) {
  Start();
  const Descriptor log = OpenFile(root() / "d/b", O_WRONLY | O_APPEND);
  for (int i = 0; i < 3; ++i) {
    WriteAll(log, "more", "d/b");
    EXPECT_TRUE(IsCurrent());
  }
}

TEST_F(Watching, ARenamedFolderIsNotReadAgain) {
  Start();
  // Only a tree that was read well after the last write has stamps to go by.
  while (FindFile(CaughtUp(tree()), "d/e/c")->racy) Shell("touch d");
  Shell("mv d f/moved");
  ReadMeter meter;
  EXPECT_TRUE(SameTree(tree().CatchUp(meter, {}), FirstScan(root())));
  EXPECT_EQ(meter.bytes, 0);
}

TEST_F(Watching, FollowsEveryIgnoreFile) {
  Start();
  ExpectFollows({"echo e >.gitignore", ": >.gitignore", "echo 1 >d/e/c",
                 "mkdir .git/info; echo b >.git/info/exclude",
                 "mkdir -p ~/.config/git; echo g >~/.config/git/ignore",
                 "echo c >~/list; git config --global core.excludesFile '~/list'", "echo a >~/list",
                 "echo f >../.ignore", "rm -r .git",
                 "echo b >../linked; ln -s ../../linked d/.ignore", "echo c >../linked"});
}

TEST_F(Watching, AFileThatIsListedLaterLeavesTheTree) {
  Start();
  Write("d/.cursorignore", "e/\n");
  Write("../home/caret/caretignore", "g\n");
  EXPECT_EQ(SearchedPaths(CaughtUp(tree())), (PathList{"a", "d/b"}));
  EXPECT_EQ(FindFolder(CaughtUp(tree()), "d")->skipped_folders, PathList{});
  Write("../.caretignore", "work\n");
  EXPECT_EQ(SearchedPaths(CaughtUp(tree())), PathList{});
  EXPECT_TRUE(HasProblem("private as a whole"));
  ExpectFollows({"rm ../.caretignore", "rm d/.cursorignore"});
}

TEST_F(Watching, FollowsGit) {
  Shell(
      "rm -r .git; git init -q; git add .; git commit -qm one; git branch one; git rm -rq d;"
      "echo 1 >d; echo g >.gitignore; git add .; git commit -qm two; git branch two");
  Start();
  ExpectFollows({"git checkout -q one", "git checkout -q two", "git worktree add -q w one",
                 "mkdir -p .git/info; echo b >.git/info/exclude"});
}

TEST_F(Watching, FollowsModes) {
  Start();
  Shell("chmod 0 a d");
  {
    const ObeyModes obey;
    const Snapshot shut = CaughtUp(tree());
    EXPECT_EQ(FindFile(shut, "a")->standing, FileStanding::kUnread);
    EXPECT_EQ(shut->unread_folders, PathList{"d"});
    EXPECT_TRUE(HasProblem("Permission denied"));
  }
  Shell("chmod 755 a d");
  EXPECT_EQ(CaughtUp(tree())->indexed_files, 4);
  EXPECT_EQ(tree().problems(), PathList{});
}

TEST_F(Watching, SeesWritesThroughHardLinks) {
  Shell("ln a ../outside");
  Start();
  ExpectFollows({"echo 1 >>../outside", "ln d/b f/twin; echo 2 >>f/twin", "echo 3 >>f/twin"});
}

TEST_F(Watching, OutlivesItsRoot) {
  Start();
  const std::filesystem::path away = root().parent_path() / "away";
  std::filesystem::rename(root(), away);
  EXPECT_EQ(SearchedPaths(CaughtUp(tree())), PathList{});
  EXPECT_TRUE(HasProblem("No such file"));
  EXPECT_FALSE(tree().watching());
  EXPECT_EQ(WatchesInUse(), 0);
  std::filesystem::rename(away, root());
  ExpectFollows({"echo 1 >d/b", "cd ..; rm -r work; mkdir work; echo 2 >work/new", "echo 3 >new"});
  EXPECT_TRUE(tree().watching());
}

TEST_F(Watching, NoticesThatAFolderAboveTheRootWasReplaced) {
  FileTree inner(root() / "d/e", {.watch = true});
  CaughtUp(inner);
  Shell("mv d old; mkdir -p d/e; echo >d/e/new");
  EXPECT_EQ(SearchedPaths(CaughtUp(inner)), PathList{"new"});
}

TEST_F(Watching, LooksAtWhatItCannotWatch) {
  Start({.max_watches = 2});
  EXPECT_EQ(WatchesInUse(), 2);
  EXPECT_FALSE(tree().watching());
  EXPECT_TRUE(HasProblem("2 folders; raise fs.inotify.max_user_watches"));
  ExpectFollows({"echo 1 >d/e/c", "echo 2 >f/g", "echo 3 >d/b", "rm -r d"});
  EXPECT_TRUE(tree().watching());
  EXPECT_EQ(tree().problems(), PathList{});
}

TEST_F(Watching, RescansWhenItsOwnQueueOverflows) {
  Start({.max_events = 3});
  ExpectFollows({"for n in 1 2 3 4 5; do echo >d/$n; done; mkdir n; echo >n/a", "echo 2 >n/a"});
}

TEST_F(Watching, RescansWhenTheKernelsQueueOverflows) {
  std::promise<void> called;
  std::promise<void> go_on;
  Start({.on_change =
             [&, first = true]() mutable {
               if (!std::exchange(first, false)) return;
               called.set_value();
               go_on.get_future().wait();
             },
         .max_events = SIZE_MAX});
  Write("a", "wakes the listener, which then reads no more");
  called.get_future().wait();
  size_t queue_length = 0;
  std::ifstream("/proc/sys/fs/inotify/max_queued_events") >> queue_length;
  const Descriptor files[] = {OpenFile(root() / "a", O_WRONLY), OpenFile(root() / "d/b", O_WRONLY)};
  for (size_t i = 0; i <= queue_length; ++i) WriteAll(files[i % 2], "x", "");
  Write("f/g", "gets no event");
  EXPECT_TRUE(IsCurrent());
  go_on.set_value();
  Start();
}

TEST_F(Watching, TellsOfAChangeEvenIfACatchUpCameFirst) {
  std::counting_semaphore<> told(0);
  Start({.on_change = [&] { told.release(); }});
  Write("a", "new");
  CaughtUp(tree());
  EXPECT_TRUE(told.try_acquire_for(std::chrono::minutes(1)));
  Start();
}

TEST(FolderWatcher, KnowsAFileSystemThatGivesNoEvents) {
  EXPECT_FALSE(FolderWatcher::GivesEvents(OpenFile("/proc", O_RDONLY).get()));
  const TempFolder folder;
  EXPECT_TRUE(FolderWatcher::GivesEvents(OpenFile(folder.path(), O_RDONLY).get()));
}

}  // namespace
}  // namespace caret
