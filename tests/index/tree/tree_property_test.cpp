#include <fstream>
#include <random>
#include <thread>

#include "tree_support.h"
#include "workspace/ignore/walk.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

// Few names, so that files and folders often take each other's places. Many steps fail, as meant.
class RandomChanges : public UserFolder {
 public:
  explicit RandomChanges(int seed) : random_(seed) {}

  unsigned Below(unsigned limit) { return random_() % limit; }

  void Step() {
    const fs::path path = Path();
    std::error_code failed;
    switch (Below(12)) {
      case 0:
        fs::remove_all(path, failed);
        break;
      case 1:
      case 2:
        fs::rename(path, Path(), failed);
        break;
      case 3:
        Below(2) == 0 ? fs::rename(path, root() / "../away", failed)
                      : fs::rename(root() / "../away", path, failed);
        break;
      case 4:
        std::ofstream(path, std::ios::app) << Pick({"x", std::string(1, '\0')});
        break;
      case 5:
        std::ofstream(root() / "saving") << random_();
        fs::rename(root() / "saving", path, failed);
        break;
      case 6:
        std::ofstream(path.parent_path() / Pick({".gitignore", ".ignore", ".caretignore"}))
            << Pick({"a\n", "/b\n", "c/\n", "!.h\n", "!a\n", "", "a/*\n"});
        break;
      case 7:
        fs::create_directories(path.parent_path() / ".git/info", failed);
        std::ofstream(path.parent_path() / ".git/info/exclude") << Pick({"b\n", "c\n", ""});
        break;
      case 8:
        fs::remove_all(path.parent_path() / Pick({".git", ".ignore", ".caretignore"}), failed);
        if (Below(4) == 0) fs::create_symlink("c", path, failed);
        break;
      default:
        fs::create_directories(path.parent_path(), failed);
        std::ofstream(path) << Below(10);
    }
  }

 private:
  std::string Pick(const PathList& choices) { return choices[Below(choices.size())]; }

  fs::path Path() {
    fs::path path = root();
    for (unsigned depth = Below(4); depth > 0; --depth)
      path /= Pick({"a", "b", "c", "a", "b", ".h"});
    return path / Pick({"a", "b", "c", "f", "g", ".h", "k.pem"});
  }

  std::mt19937 random_;
};

TEST(FileTreeProperty, EqualsAFirstScanAfterAnyChanges) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    RandomChanges user(seed);
    FileTreeOptions options{.saved_tree = user.root() / "../tree", .watch = seed % 8 != 0};
    if (seed % 8 == 1) options.max_watches = 3;
    if (seed % 8 == 2) options.max_events = 6;
    if (seed % 8 == 3) options.only_folders = {"a/b", "c"};
    std::optional<FileTree> tree(std::in_place, user.root(), options);
    for (int round = 0; round < 60; ++round) {
      for (unsigned steps = 1 + user.Below(8); steps > 0; --steps) user.Step();
      const Snapshot now = CaughtUp(*tree);
      ASSERT_TRUE(SameTree(now, FirstScan(user.root(), options.only_folders))) << round;
      if (options.only_folders.empty()) {
        ASSERT_EQ(SearchedPaths(now), ListFiles({.root = user.root(), .starts = {""}})) << round;
      }
      if (round != 40) continue;
      tree->Save();
      tree.emplace(user.root(), options);
    }
  }
}

TEST(FileTreeProperty, EqualsAFirstScanAfterChangesDuringStoppedPasses) {
  for (int seed = 100; seed < 110; ++seed) {
    SCOPED_TRACE(seed);
    RandomChanges user(seed);
    FileTree tree(user.root(), {.watch = true});
    for (int round = 0; round < 10; ++round) {
      {
        const auto catch_up = [&](const std::stop_token& stop) {
          Progress silent;
          EXPECT_TRUE(Fails(
              [&] {
                while (tree.CatchUp(silent, stop)) std::this_thread::yield();
              },
              Code::kInterrupted, ""));
        };
        const std::jthread one(catch_up);
        const std::jthread other(catch_up);
        for (int step = 0; step < 60; ++step) user.Step();
      }
      ASSERT_TRUE(SameTree(CaughtUp(tree), FirstScan(user.root()))) << round;
    }
  }
}

}  // namespace
}  // namespace caret
