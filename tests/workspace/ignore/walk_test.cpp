#include "workspace/ignore/walk.h"

#include <unistd.h>

#include <atomic>

#include "support/user_folder.h"
#include "workspace/ignore/git_folders.h"

namespace caret {
namespace {

class Walking : public testing::Test, public UserFolder {
 protected:
  PathList Walk(const FilterOptions& options = {}, const PathList& starts = {""}) {
    return ListFiles({.root = root(), .starts = starts, .filter = FileFilter(options)}, &problems_);
  }

  std::string Problems() const {
    std::string text;
    for (const WalkProblem& problem : problems_) text += problem.message + '\n';
    return text;
  }

 private:
  std::vector<WalkProblem> problems_;
};

TEST_F(Walking, TakesOnlyRegularFiles) {
  WriteEach({"a", "new\nline", "caf\xE9", "d/b", ".hidden", ".h/c"});
  Shell("mkfifo pipe .ignore; ln -s a link; ln -s . d/loop; ln -s self self");
  EXPECT_EQ(Walk(), (PathList{"a", "caf\xE9", "d/b", "new\nline"}));
  EXPECT_EQ(Problems(), "");
}

TEST_F(Walking, GitignoreCountsOnlyInARepository) {
  WriteEach({"a", "b"});
  Write(".gitignore", "a\n");
  Write("../home/.config/git/ignore", "b\n");
  EXPECT_EQ(Walk(), (PathList{"a", "b"}));
  Shell("mkdir .git");
  EXPECT_EQ(Walk(), PathList{});
  Shell("mv .git .jj");
  EXPECT_EQ(Walk(), PathList{});
}

TEST_F(Walking, AStrongerKindOfListBeatsANearerOne) {
  WriteEach({"d/a", "d/b", "d/c", "d/d", "d/e"});
  Write("../home/.gitconfig", "[core]\r\n\texcludesFile = \"~/my list\"\r\n");
  Write("../home/my list", "[a-e]\n!d/\n");
  Write(".git/info/exclude", "![a-d]\n");
  Write("d/.gitignore", "[a-c]\n");
  Write(".ignore", "![ab]\n");
  Write("../.rgignore", "work/d/a\n");
  EXPECT_EQ(Walk(), (PathList{"d/b", "d/d"}));
}

TEST_F(Walking, ANestedRepositoryIsFreeOfTheOuterGitignore) {
  WriteEach({"a.log", "inner/a.log", "inner/a.tmp", ".git/HEAD"});
  Write("inner/.git", "gitdir: ../.git/modules/inner\n");
  Write(".gitignore", "*.log\n");
  Write(".ignore", "*.tmp\n");
  EXPECT_EQ(Walk(), PathList{"inner/a.log"});
}

TEST_F(Walking, ALinkedWorktreeSharesItsRepositorysExcludeFile) {
  Shell(
      "git init -q ../main; git -C ../main commit -q --allow-empty -m a;"
      "git -C ../main worktree add -q ../work; mkdir -p ../main/.git/info;"
      "echo a >../main/.git/info/exclude");
  WriteEach({"a", "b"});
  EXPECT_EQ(Walk(), PathList{"b"});
  const std::filesystem::path main = root().parent_path() / "main";
  EXPECT_EQ(CommonGitFolder(root()), main / ".git");
  EXPECT_EQ(CommonGitFolder(main), main / ".git");
  EXPECT_EQ(CommonGitFolder(root().parent_path()), std::nullopt);
  Shell("rm -rf ../main");
  EXPECT_EQ(CommonGitFolder(root()), std::nullopt);
}

TEST_F(Walking, ReadsIgnoreFilesAsPeopleSaveThem) {
  WriteEach({"a", "b ", "c", "d", "e"});
  Write(".ignore",
        "\xEF\xBB\xBF"
        "a\r\nb\\ \r\n[z-a]\r\nc \t\r\n# caf\xE9\r\nd\r\n");
  EXPECT_EQ(Walk(), (PathList{"d", "e"}));
  EXPECT_NE(Problems().find(".ignore: line 3: bad glob '[z-a]'"), std::string::npos);
  EXPECT_NE(Problems().find(".ignore: line 5: not UTF-8"), std::string::npos);
}

TEST_F(Walking, GlobsAndTypesHaveRipgrepsPrecedence) {
  WriteEach({"a.c", "a.py", ".hidden.c", "ignored.c", "out/b.c"});
  Write(".ignore", "ignored.c\nout/\n");
  EXPECT_EQ(Walk({.globs = {"*.c"}}), (PathList{".hidden.c", "a.c", "ignored.c"}));
  EXPECT_EQ(Walk({.caseless_globs = {"*.PY"}}), PathList{"a.py"});
  EXPECT_EQ(Walk({.types = {"c"}}), (PathList{".hidden.c", "a.c"}));
  EXPECT_EQ(Walk({.types = {"all"}, .unwanted_types = {"c"}}), PathList{"a.py"});
  EXPECT_EQ(Walk({.no_ignore = true}), (PathList{"a.c", "a.py", "ignored.c", "out/b.c"}));
  EXPECT_TRUE(Fails([&] { Walk({.types = {"cobalt"}}); }, Code::kBadInput, "cobalt"));
}

TEST_F(Walking, GlobsAreAnchoredInTheUsersFolder) {
  WriteEach({"a", "d/a", "d/e/a", "f/a"});
  EXPECT_EQ(Walk({.folder = "d", .globs = {"/a"}}), PathList{"d/a"});
  EXPECT_EQ(Walk({.folder = "d/e", .globs = {"../../f/*"}}), PathList{"f/a"});
}

TEST_F(Walking, AStartIsTakenWhateverTheRulesSay) {
  WriteEach({"out/a", "out/b.o", ".h", "../other/c"});
  Write(".ignore", "out\n*.o\n");
  Shell("ln -s out link; mkfifo pipe");
  const std::string other = root().parent_path() / "other";
  EXPECT_EQ(Walk({}, {"out", ".h", "link/", other, "missing", "pipe"}),
            (PathList{".h", other + "/c", "link/a", "out/a"}));
  EXPECT_EQ(Problems(),
            "missing: No such file or directory\npipe: not a regular file or a folder\n");
}

TEST_F(Walking, WhatWasMetIsJudgedFirst) {
  WriteEach({".a", ".b", ".d/c", ".env"});
  Write(".ignore", ".b\n");
  EXPECT_EQ(ListFiles({.root = root(),
                       .met = {".a", ".b", ".d", ".env", "gone"},
                       .filter = FileFilter({.hidden = true})}),
            (PathList{".a", ".d/c"}));
}

TEST_F(Walking, GoesOnPastAFolderThatItCannotRead) {
  WriteEach({"a", "shut/b"});
  Shell("chmod 0 shut");
  {
    const ObeyModes obey;
    EXPECT_EQ(Walk(), PathList{"a"});
  }
  EXPECT_NE(Problems().find("shut: Permission denied"), std::string::npos);
  Shell("chmod 755 shut");
}

TEST_F(Walking, SharesALargeFolderAmongThreadsAndOpensEachFile) {
  for (int i = 0; i < 500; ++i) Write(fmt::format("d/{}", i), "abc");
  const WalkRequest request{.root = root(), .starts = {"d"}, .threads = 4};
  std::vector<ssize_t> bytes(WalkThreads(request));
  WalkFiles(request, [&](const WalkedFile& file) {
    char buffer[8];
    bytes.at(file.thread) += read(file.Open().get(), buffer, sizeof buffer);
    EXPECT_EQ(file.path, "d/" + std::string(file.below));
  });
  EXPECT_EQ(bytes[0] + bytes[1] + bytes[2] + bytes[3], 1500);
}

TEST_F(Walking, EndsOnAStopOrAThrow) {
  for (int i = 0; i < 200; ++i) Write(fmt::format("{}/{}", i % 5, i));
  std::stop_source stop;
  std::atomic<int> visits = 0;
  WalkFiles({.root = root(), .starts = {""}, .threads = 3, .stop = stop.get_token()},
            [&](const WalkedFile&) {
              ++visits;
              stop.request_stop();
            });
  EXPECT_LE(visits, 3);
  const auto fail = [](const WalkedFile&) { throw Error(Code::kIo, "full"); };
  EXPECT_TRUE(Fails([&] { WalkFiles({.root = root(), .starts = {""}}, fail); }, Code::kIo, "full"));
}

}  // namespace
}  // namespace caret
