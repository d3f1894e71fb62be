// Random trees and rules, against ripgrep and git themselves.
#include <algorithm>
#include <random>

#include "support/user_folder.h"
#include "workspace/ignore/walk.h"

namespace caret {
namespace {

class RandomTree : public UserFolder {
 public:
  explicit RandomTree(int seed) : random_(seed) {
    for (int i = 0; i < 40; ++i) {
      const std::string path = Folder() + Pick({"a.c", "b.c", "ab.h", "x.py", ".h.c", "b b", "a1",
                                                "#x", "!y", "\xC3\xA9"});
      Write(path);
      files_.push_back(path);
    }
    std::ranges::sort(files_);
    files_.erase(std::ranges::unique(files_).begin(), files_.end());
  }

  const PathList& files() const { return files_; }
  bool Chance(unsigned percent) { return random_() % 100 < percent; }
  std::string Pick(const PathList& choices) { return choices[random_() % choices.size()]; }

  std::string Folder() {
    std::string path;
    for (unsigned depth = random_() % 4; depth > 0; --depth)
      path += Pick({"a/", "b/", "ab/", ".d/"});
    return path;
  }

  // `extra` holds parts that only one of the two programs knows.
  std::string Line(const PathList& extra) {
    std::string line = Pick({"", "", "", "!", "/", "!/", "**/"});
    while (Chance(30)) line += Pick({"a/", "b/", "*/", "**/", "a*/", ".d/", "[ab]/"});
    line += Chance(20)
                ? Pick(extra)
                : Pick({"a", "b", "ab", "a.c", "*.c", "*.[ch]", "a*", "*b*", "?.c", "*", "**", ".*",
                        "b\\ b", "a[0-9]", "\\#x", "\\!y", "*.py", "\xC3\xA9", "??"});
    return line + Pick({"", "", "", "", "/", "/**", "/*"});
  }

  void WriteRules(const std::string& path, const PathList& extra) {
    const std::string ending = Pick({"\n", "\n", " \n", "\r\n"});
    std::string text = "# rules\n";
    do {
      text += Line(extra) + ending;
    } while (Chance(60));
    Write(path, text);
  }

 private:
  std::mt19937 random_;
  PathList files_;
};

TEST(WalkProperty, ListsWhatRipgrepLists) {
  const PathList extra = {"*.{c,h}", "{a,b}", "{a/b,x}*", "[!a]*", "a**", "[z-a]"};
  const PathList good_extra(extra.begin(), extra.end() - 1);
  for (int seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    RandomTree tree(seed);
    if (tree.Chance(80)) tree.WriteRules(".git/info/exclude", extra);
    if (tree.Chance(30)) tree.WriteRules(tree.Folder() + ".git/info/exclude", extra);
    if (tree.Chance(30)) tree.WriteRules("../home/.config/git/ignore", extra);
    // Before version 15, ripgrep misplaces the anchored lines of a parent's file.
    if (tree.Chance(20)) tree.Write("../" + tree.Pick({".ignore", ".gitignore"}), "*.h\n!.d\n");
    for (int i = 0; i < 5; ++i) {
      const std::string name = tree.Pick({".gitignore", ".gitignore", ".ignore", ".rgignore"});
      tree.WriteRules(tree.Folder() + name, extra);
    }
    const PathList listed = ListFiles({.root = tree.root(), .starts = {""}});
    for (int round = 0; round < 3; ++round) {
      FilterOptions options;
      std::string flags;
      const auto add = [&](PathList& values, const char* flag, const std::string& value) {
        values.push_back(value);
        flags += fmt::format(" {} '{}'", flag, value);
      };
      while (round > 0 && tree.Chance(45)) add(options.globs, "-g", tree.Line(good_extra));
      if (round > 0 && tree.Chance(30)) add(options.types, "-t", tree.Pick({"c", "py"}));
      if (round > 0 && tree.Chance(20)) add(options.unwanted_types, "-T", tree.Pick({"h", "py"}));
      options.hidden = round > 0 && tree.Chance(30);
      if (options.hidden) flags += " --hidden";
      SCOPED_TRACE(flags);
      const FileFilter filter(options);
      const PathList expected = tree.ShellPaths("rg --files -0" + flags + " 2>/dev/null || true");
      ASSERT_EQ(ListFiles({.root = tree.root(), .starts = {""}, .filter = filter}), expected)
          << tree.Shell("rg --version; grep -r '' .. --include='*ignore' --include=exclude");
      for (const std::string& path : listed) {
        ASSERT_EQ(filter.AdmitsListed(path), std::ranges::binary_search(expected, path)) << path;
      }
    }
  }
}

TEST(WalkProperty, LeavesOutWhatGitIgnores) {
  for (int seed = 1000; seed < 1040; ++seed) {
    SCOPED_TRACE(seed);
    RandomTree tree(seed);
    tree.Shell("git init -q --template=");
    tree.WriteRules(".git/info/exclude", {"a"});
    tree.WriteRules("../home/.config/git/ignore", {"b"});
    for (int i = 0; i < 3; ++i) tree.WriteRules(tree.Folder() + ".gitignore", {"[a-b].c"});
    std::string all;
    for (const std::string& path : tree.files()) all += path + '\0';
    tree.Write("../all", all);
    const PathList ignored = tree.ShellPaths("git check-ignore -z --stdin <../all || [ $? = 1 ]");
    const PathList walked =
        ListFiles({.root = tree.root(), .starts = {""}, .filter = FileFilter({.hidden = true})});
    for (const std::string& path : tree.files()) {
      ASSERT_NE(std::ranges::binary_search(walked, path), std::ranges::binary_search(ignored, path))
          << path << tree.Shell("grep -r '' .. --include='*ignore' --include=exclude");
    }
  }
}

}  // namespace
}  // namespace caret
