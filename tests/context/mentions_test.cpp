#include <random>

#include "context_support.h"

namespace caret {
namespace {

class Mentions : public testing::Test {
 protected:
  ResolvedMentions Resolve(std::string_view words) {
    WorkspaceFiles files(project.workspace());
    const MentionSources sources = {
        .definitions =
            [&](const std::string& name, bool) {
              return FindDefinitions(
                  files,
                  {.names = {name}, .others = files.List("", 99).paths, .most_parsed_bytes = 9999},
                  {})[0];
            },
        .diff = [](const std::string& revision) { return WorkingDiff{"+DIFF " + revision}; },
        .docs_names = [] { return std::vector<std::string>{"flask"}; },
        .docs =
            [](const std::string& query, const std::string& name) {
              const auto page = std::make_shared<ContextText>("page", "DOCS " + name + ':' + query);
              return std::vector<DocsHit>{{.page = page, .lines = page->all()}};
            }};
    return ResolveMentions(words, files, sources);
  }

  std::string Context(std::string_view words) { return Packed(Resolve(words).pieces); }

  testing::AssertionResult Refuses(std::string_view words, std::string_view why) {
    return Fails([&] { Resolve(words); }, Code::kBadInput, why);
  }

  SampleProject project{R"(
=== src/cart.py
class Cart:
    def total(self):
        return TOTAL
    def clear(self):
        return CLEAR
def property(): pass
=== src/a/util.py
=== src/b/util.py
=== types/x.ts
=== my notes.txt
NOTES
=== .env
KEY=SECRET
=== src/server.pem
SECRET
=== src/hush.py
SECRET = 1
=== .caretignore
hush.py
)"};
};

TEST_F(Mentions, NameAFileInManyWays) {
  for (const char* words :
       {"See @src/cart.py.", "(@cart.py)", "@file:src/cart.py, then", "as @file src/cart.py does",
        "`@./src/cart.py`", "@cart.py's way", "@\"src/cart.py\"?"}) {
    EXPECT_THAT(Context(words), testing::StartsWith("src/cart.py:\n```python\nclass Cart"))
        << words;
  }
  for (const char* words : {"@\"my notes.txt\"", "@file:'my notes.txt'", "@my\\ notes.txt x",
                            "@file \"my notes.txt\""}) {
    EXPECT_THAT(Context(words), HasSubstr("NOTES")) << words;
  }
}

TEST_F(Mentions, EndWhereTheNameOfAFileDoes) {
  for (const char* words :
       {"@src/cart.py::total", "@cart.py:total", "@file:cart.py#usage", "@src/cart.py。",
        "请看@cart.py的函数", "“@cart.py”", "@cart.py’s way"}) {
    EXPECT_THAT(Context(words), testing::StartsWith("src/cart.py:\n")) << words;
  }
  EXPECT_EQ(Resolve("See @cart.py::total").words, "See src/cart.py::total");
  EXPECT_EQ(Resolve("@cart.py和@x.ts，@diff。").words, "src/cart.py和types/x.ts，the diff。");
  EXPECT_THAT(Resolve("@gone.py::total").notes, testing::ElementsAre(HasSubstr("not found")));
  EXPECT_TRUE(Refuses("@src/hush.py::SECRET", "private"));
}

TEST_F(Mentions, TakeLines) {
  for (const char* words :
       {"@cart.py:4-5", "@cart.py:4:5.", "@file:cart.py#L4-L5", "@\"cart.py\":4-5"}) {
    EXPECT_EQ(
        Context(words),
        "src/cart.py (in part):\n```python\n    def clear(self):\n        return CLEAR\n```\n\n")
        << words;
  }
  EXPECT_TRUE(Refuses("@cart.py:40-50", "src/cart.py has 6"));
  EXPECT_TRUE(Refuses("@cart.py:3-2", "FIRST-LAST"));
}

TEST_F(Mentions, NameASymbol) {
  for (const char* words :
       {"@Cart.total", "@Cart::total()", "@symbol:total", "@symbol Cart.total!"}) {
    EXPECT_EQ(
        Context(words),
        "src/cart.py (in part):\n```python\n    def total(self):\n        return TOTAL\n```\n\n")
        << words;
  }
}

TEST_F(Mentions, ListAFolderWithoutItsPrivateFiles) {
  for (const char* words : {"@src/", "@src", "@folder:src", "@folder src/", "@./"}) {
    const std::string text = Context(words);
    EXPECT_THAT(text, HasSubstr("src/a/util.py\n")) << words;
    EXPECT_THAT(text, HasSubstr("class Cart"));
    for (const char* word : {"SECRET", "hush", "pem"}) EXPECT_THAT(text, Not(HasSubstr(word)));
  }
}

TEST_F(Mentions, NameADiffOrDocs) {
  EXPECT_THAT(Context("Test @diff."), HasSubstr("+DIFF HEAD\n"));
  EXPECT_THAT(Context("Test @diff:main~2."), HasSubstr("+DIFF main~2\n"));
  EXPECT_THAT(Context("Per @docs add routes"), HasSubstr("DOCS :Per  add routes"));
  EXPECT_THAT(Context("Per @docs flask add routes"), HasSubstr("DOCS flask:Per  add routes"));
  EXPECT_THAT(Context("@docs:flask routes"), HasSubstr("DOCS flask: routes"));
}

TEST_F(Mentions, LeaveTheUsersOwnWordsForChoosingTheRegion) {
  const ResolvedMentions resolved = Resolve("Fix pay as @cart.py:2-3 and @symbol:clear do");
  EXPECT_EQ(resolved.words, "Fix pay as src/cart.py (lines 2-3) and clear do");
  EXPECT_EQ(resolved.own_words, "Fix pay as  and clear do");
}

TEST_F(Mentions, AreNotDecoratorsPackagesOrAddresses) {
  for (const char* words : {"Make it a @property", "Add @Override", "import @types/node",
                            "mail bob@src/cart.py or a@b.com", "use @app.route(\"/\")",
                            "a @ b, @@ -1 +1 @@ and @", "Add a @file comment", "`@missing.py`",
                            "```\n@src/cart.py\n```", "from '@scope/pkg/index.js'", "from @/lib",
                            "the `@diff` tag", "@different @files @docstring"}) {
    const ResolvedMentions resolved = Resolve(words);
    EXPECT_EQ(resolved.words, words);
    EXPECT_TRUE(resolved.pieces.empty()) << words;
  }
}

TEST_F(Mentions, SayWhyTheyCannotBeUsed) {
  const TempFolder outside;
  const auto link = [&](const std::filesystem::path& target, const char* name) {
    std::filesystem::create_symlink(target, project.folder().path() / name);
  };
  link(outside.Write("o.txt", "x"), "out.txt");
  link(".env", "innocent.txt");
  project.folder().Write("a.bin", std::string("\0\1\2", 3));
  EXPECT_TRUE(Refuses("@gone.py", "@gone.py: there is no such file"));
  EXPECT_TRUE(Refuses("@src/gone/", "no such file or folder"));
  EXPECT_TRUE(Refuses("@file:gone", "no such file"));
  EXPECT_TRUE(Refuses("@symbol:gone", "no definition"));
  EXPECT_TRUE(Refuses("@symbol:SECRET", "no definition"));
  EXPECT_TRUE(Refuses("@util.py", "src/a/util.py, src/b/util.py"));
  EXPECT_TRUE(Refuses("@a.bin", "binary"));
  EXPECT_TRUE(Refuses("@out.txt", "outside the workspace"));
  EXPECT_TRUE(Refuses("@" + (outside.path() / "o.txt").native(), "outside the workspace"));
  for (const char* words : {"@.env", "@innocent.txt", "@src/server.pem:1", "@src/a/../hush.py"}) {
    EXPECT_TRUE(Refuses(words, "is private")) << words;
  }
}

TEST_F(Mentions, AnyWordsGiveAnAnswerOrAnErrorAndNoSecret) {
  const std::vector<std::string> parts = {
      "@", " @", "file", "docs", "diff",    "symbol",  ":", "\"", "`", "\\", " ", "\n",
      ".", "/",  "src",  ".env", "hush.py", "cart.py", "1", "-",  "#", "(",  ")", "é"};
  std::mt19937 random(7);
  int resolved = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string words = "@";
    for (size_t n = random() % 7; n > 0; --n) words += parts[random() % parts.size()];
    try {
      const std::string text = Context(words);
      ASSERT_THAT(text, Not(HasSubstr("SECRET"))) << words;
      resolved += text.empty() ? 0 : 1;
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), Code::kBadInput) << words;
    }
  }
  EXPECT_GT(resolved, 100);
}

}  // namespace
}  // namespace caret
