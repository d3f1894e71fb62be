#include "index/search/chunker.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "base/utf8.h"
#include "index/search/rough_outline.h"

namespace caret {
namespace {

// As "1-3 Cart.total|5-5 ".
std::string Chunks(std::string_view file_name, std::string_view text) {
  const FileSurvey survey = SurveyFile(file_name, text);
  std::string listed;
  for (const TextChunk& chunk : CutIntoChunks(text, survey)) {
    const Definition* definition = chunk.definition;
    listed += fmt::format("{}{}-{} {}", listed.empty() ? "" : "|", chunk.extent.begin_line + 1,
                          chunk.extent.end_line,
                          definition ? DottedName(definition->scope, definition->name) : "");
  }
  return listed;
}

std::string Repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST(Chunker, KeepsAFunctionWithItsCommentAndItsExport) {
  EXPECT_EQ(Chunks("a.c", R"(#include <stdio.h>

/* Adds up the prices of everything in the cart. */
int total(struct cart *cart) {
  return cart->sum;
}
EXPORT_SYMBOL(total);

#define A 1
#define B 2
int count(void);
)"),
            "1-1 |3-7 total|9-11 ");
}

TEST(Chunker, SplitsAClassByMember) {
  EXPECT_EQ(Chunks("a.py", R"(class Cart:
    """What a customer means to buy."""
    limit = 10

    @property
    def total(self):
        return sum(item.price * item.count for item in self.items)

    def add(self, item):
        self.items.append(item)
        self.listeners.notify("added", item)
)"),
            "1-3 Cart|5-7 Cart.total|9-11 Cart.add");
}

TEST(Chunker, SplitsALongFunctionAtItsShallowestBlankLines) {
  const std::string block = "    if ready:\n" + Repeated("        advance(one, two)\n\n", 60);
  EXPECT_EQ(Chunks("a.py", "def run():\n" + block + block), "1-121 run|123-242 run");
}

TEST(Chunker, FollowsHeadingsButNotThoseInCode) {
  const std::string words = "Some words that are enough to make a section of their own here.\n";
  EXPECT_EQ(Chunks("a.md", "# Guide\n" + words + "## Install\n```sh\n# not this\n```\n" + words +
                               "\n## Use\n" + words),
            "1-2 Guide|3-7 Guide.Install|9-10 Guide.Use");
  EXPECT_EQ(Chunks("a.rst", "Guide\n=====\n" + words + "\nUse\n---\n" + words),
            "1-3 Guide|5-7 Guide.Use");
}

TEST(Chunker, FindsDefinitionsInLanguagesWithoutAGrammar) {
  EXPECT_EQ(Chunks("a.kt", R"(data class Cart(val items: List<Item>) {
    // What the customer pays, with tax and after any discounts.
    override fun total(): Int {
        return items.sumOf { it.price }
    }

    private fun notify(
        event: Event
    ) {
        if (listening(event)) {
            listeners.forEach { it.on(event) }
        }
    }
}
)"),
            "1-1 Cart|2-5 Cart.total|7-14 Cart.notify");
  EXPECT_EQ(Chunks("a.lua", "local function Cart:total(items)\n  return sum(items)\nend\n"),
            "1-3 Cart.total");
  EXPECT_EQ(Chunks("a.cu", "__global__ void scale(float* x)\n{\n  x[0] *= 2;\n}\n"), "1-4 scale");
}

TEST(Chunker, DoesNotParseMinifiedCodeOrTablesOfMacros) {
  EXPECT_EQ(SurveyFile("a.js", Repeated("function f(a){return a};", 500)).sort, TextSort::kBulk);
  EXPECT_EQ(SurveyFile("a.js", Repeated("function f(a){return a}\n", 500)).sort, TextSort::kCode);
  EXPECT_EQ(SurveyFile("a.h", Repeated("#define REG_A 0x1\n", 9000)).sort, TextSort::kBulk);
  EXPECT_EQ(SurveyFile("a.h", Repeated("#define REG_A 0x1\n", 90)).sort, TextSort::kCode);
}

TEST(ChunkerProperty, CoversEveryWordOnce) {
  const std::vector<std::string> pieces = {"\n",
                                           "\n\n",
                                           "  ",
                                           "\t",
                                           "{",
                                           "}",
                                           "(",
                                           ")",
                                           ";",
                                           ":",
                                           "def f():",
                                           "class C",
                                           "int g(void) {",
                                           "fun h() {",
                                           "# Title\n",
                                           "// note\n",
                                           "```",
                                           "===\n",
                                           "#define X ",
                                           "é文",
                                           Repeated("word ", 300),
                                           Repeated("x = y;\n", 200),
                                           Repeated("文", 3000)};
  const auto without_spaces = [](std::string text) {
    std::erase_if(text, [](char byte) { return byte == ' ' || byte == '\t' || byte == '\n'; });
    return text;
  };
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::string text;
    for (unsigned i = random() % 40; i > 0; --i) text += pieces[random() % pieces.size()];
    const FileSurvey survey =
        SurveyFile(std::array{"a.py", "a.c", "a.kt", "a.md", "a"}[seed % 5], text);
    std::string covered;
    size_t end = 0;
    for (const TextChunk& chunk : CutIntoChunks(text, survey)) {
      const std::string_view own = chunk.extent.In(text);
      ASSERT_GE(chunk.extent.begin_byte, end);
      ASSERT_LE(own.size(), kMaxChunkBytes);
      ASSERT_TRUE(IsValidUtf8(own));
      ASSERT_EQ(std::ranges::count(text.substr(0, chunk.extent.begin_byte), '\n'),
                chunk.extent.begin_line);
      end = chunk.extent.end_byte;
      covered += own;
    }
    ASSERT_EQ(without_spaces(covered), without_spaces(text));
  }
}

}  // namespace
}  // namespace caret
