#include "syntax/occurrences.h"

#include <gtest/gtest.h>

namespace caret {
namespace {

// The uses are the places marked with ‸.
void ExpectUses(std::string_view path, std::string text) {
  std::vector<size_t> expected;
  const std::string_view mark = "‸";
  for (size_t at; (at = text.find(mark)) != std::string::npos; text.erase(at, mark.size())) {
    expected.push_back(at);
  }
  EXPECT_EQ(UsesOfName(LanguageFor(path, text), text, "total"), expected) << path;
}

TEST(Occurrences, LeavesOutCommentsStringsAndLongerNames) {
  ExpectUses("a.py", "‸total = subtotal + totalé  # total\nprint('total', f'total {‸total}')\n");
  ExpectUses("a.c",
             "#define SUM ‸total + 1\n/* total */ char* s = \"total\"; int n = p->‸total;\n");
  ExpectUses("a.js", "const s = `total ${cart.‸total}`; // total\n/total/.test(‸total)");
  ExpectUses("a.rs", "/// The total.\nfn f() { println!(\"total\", ‸total); }\n");
  ExpectUses("a.go", "package p\nvar s = `total`\nvar n = ‸total\n");
}

TEST(Occurrences, TakesEveryWordOfOtherText) { ExpectUses("a.txt", "# ‸total, \"‸total\" totals"); }

}  // namespace
}  // namespace caret
