#include "index/search/snippet.h"

#include <gtest/gtest.h>

#include "base/utf8.h"

namespace caret {
namespace {

std::string Shown(std::string_view query, std::string_view bytes, const SearchHit& hit) {
  std::string shown;
  for (const SnippetLine& line : SnippetMaker(query).Make(bytes, hit, 2, 60)) {
    shown += std::to_string(line.number) + ":";
    for (const SnippetRun& run : line.runs) shown += run.matches ? "«" + run.text + "»" : run.text;
    shown += "\n";
  }
  return shown;
}

TEST(Snippet, ShowsTheSignatureAndTheBestLine) {
  EXPECT_EQ(
      Shown("the expired tokens",
            "expired token\r\n  def check(user):\r\n    log(the)\r\n    if token.hasExpired:\r\n",
            {.start_line = 2, .end_line = 4, .name = "Auth.check"}),
      "2:def check(user):\n4:  if «token».«hasExpired»:\n");
}

TEST(Snippet, CutsALongLineAroundItsMatch) {
  std::string filler;
  for (int i = 0; i < 1000; ++i) filler += "é;";
  const std::string shown =
      Shown("needle", filler + "needle;" + filler, {.start_line = 1, .end_line = 1});
  EXPECT_NE(shown.find("«needle»"), shown.npos) << shown;
  EXPECT_LT(shown.size(), 80);
  EXPECT_TRUE(IsValidUtf8(shown));
}

TEST(Snippet, IsEmptyForLinesThatAreGone) {
  EXPECT_EQ(Shown("a", "a\n", {.start_line = 5, .end_line = 9}), "");
}

}  // namespace
}  // namespace caret
