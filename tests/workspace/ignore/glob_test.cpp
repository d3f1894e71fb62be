#include "workspace/ignore/glob.h"

#include "support/support.h"
#include "workspace/ignore/pattern_list.h"

namespace caret {
namespace {

bool Fits(std::string_view pattern, std::string_view path, GlobSyntax syntax = {}) {
  return PathGlob(pattern, syntax).Matches(path);
}

Listed Find(std::initializer_list<std::string_view> lines, std::string_view path,
            EntryKind kind = EntryKind::kFile) {
  PatternList list;
  for (const std::string_view line : lines) list.Add(line, {.lone_bracket_ok = true});
  return list.Find(path, kind);
}

TEST(PathGlob, OneStarStaysInItsFolder) {
  EXPECT_TRUE(Fits("a/*.c", "a/b.c"));
  EXPECT_FALSE(Fits("a/*.c", "a/b/c.c"));
  EXPECT_FALSE(Fits("a?b", "a/b"));
  EXPECT_FALSE(Fits("a**b", "a/b"));
  EXPECT_FALSE(Fits("ab*ba", "aba"));
}

TEST(PathGlob, TwoStarsCrossFolders) {
  for (const char* path : {"a/b", "a/x/b", "a/x/y/b"}) EXPECT_TRUE(Fits("a/**/b", path)) << path;
  EXPECT_FALSE(Fits("a/**/b", "a/xb"));
  EXPECT_TRUE(Fits("**/b", "b"));
  EXPECT_TRUE(Fits("a/**", "a/x/y"));
  EXPECT_FALSE(Fits("a/**", "a"));
  EXPECT_TRUE(Fits("**", "a/new\nline"));
}

TEST(PathGlob, ClassesChoicesAndEscapes) {
  EXPECT_TRUE(Fits("[]a-c-]", "]"));
  EXPECT_TRUE(Fits("[]a-c-]", "-"));
  EXPECT_FALSE(Fits("[!a-c]", "b"));
  EXPECT_TRUE(Fits("*.{c,{h,hpp}}", "x.hpp"));
  EXPECT_FALSE(Fits("*.{c,h}", "x.ch"));
  EXPECT_TRUE(Fits("\\*\\{", "*{"));
  EXPECT_TRUE(Fits("caf?", "caf\xE9"));
  EXPECT_TRUE(Fits("[a-c]X.c", "Bx.C", {.ignore_case = true}));
  EXPECT_TRUE(Fits("a[", "a[", {.lone_bracket_ok = true}));
}

TEST(PathGlob, SaysWhatIsWrong) {
  const auto fails = [](const std::string& pattern, std::string_view reason) {
    return Fails([&] { Fits(pattern, ""); }, Code::kBadInput, reason);
  };
  EXPECT_TRUE(fails("a[", "never closed"));
  EXPECT_TRUE(fails("{a", "never closed"));
  EXPECT_TRUE(fails("a}", "has no {"));
  EXPECT_TRUE(fails("[z-a]", "backwards"));
  EXPECT_TRUE(fails("a\\", "ends with"));
  EXPECT_TRUE(fails(std::string(50000, '{'), "nest"));
  EXPECT_TRUE(fails(std::string(kMaxGlobBytes + 1, 'a'), "longer"));
  EXPECT_TRUE(Fails([] { Find({"{a"}, ""); }, Code::kBadInput, "'{a'"));
}

// A matcher that backtracks, or expands braces, would never end.
TEST(PathGlob, ManyStarsAndChoicesDoNotMultiply) {
  std::string pattern;
  for (int i = 0; i < 60; ++i) pattern += "*{a,aa}";
  EXPECT_FALSE(Fits(pattern + "[b]", std::string(250, 'a')));
  EXPECT_TRUE(Fits(pattern + "[b]", std::string(250, 'a') + "b"));
}

TEST(PatternList, TheLastLineThatFitsDecides) {
  EXPECT_EQ(Find({"*.generated", "!*d", "x*"}, "a.generated"), Listed::kExcepted);
  EXPECT_EQ(Find({"!x*", "!*ed", "*.generated"}, "x.generated"), Listed::kYes);
  EXPECT_EQ(Find({"*.generated", "*ed", "!x*"}, "x.generated"), Listed::kExcepted);
}

TEST(PatternList, ReadsLinesAsGitignoreDoes) {
  EXPECT_EQ(Find({"a  "}, "x/a"), Listed::kYes);
  EXPECT_EQ(Find({"a\\ "}, "a "), Listed::kYes);
  EXPECT_EQ(Find({"#a"}, "#a"), Listed::kNo);
  EXPECT_EQ(Find({"\\#a"}, "#a"), Listed::kYes);
  EXPECT_EQ(Find({"\\!a"}, "!a"), Listed::kYes);
  EXPECT_EQ(Find({"/a"}, "x/a"), Listed::kNo);
  EXPECT_EQ(Find({"b/a"}, "x/b/a"), Listed::kNo);
  EXPECT_EQ(Find({"a/"}, "a"), Listed::kNo);
  EXPECT_EQ(Find({"a/"}, "x/a", EntryKind::kFolder), Listed::kYes);
  EXPECT_EQ(Find({"a/**"}, "a", EntryKind::kFolder), Listed::kNo);
}

}  // namespace
}  // namespace caret
