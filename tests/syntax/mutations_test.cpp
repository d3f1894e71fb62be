#include "syntax/mutations.h"

#include <gmock/gmock.h>

namespace caret {
namespace {

using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::UnorderedElementsAre;

std::vector<std::string> Mutants(std::string_view path, std::string_view text) {
  std::vector<std::string> all;
  for (const Mutation& mutation : MutationsOf(*LanguageFor(path, text), text)) {
    all.push_back(mutation.AppliedTo(text));
  }
  return all;
}

TEST(Mutations, ConfuseOperatorsNumbersAndArguments) {
  EXPECT_THAT(Mutants("a.py", "x = f(a, b) + 1\n"),
              UnorderedElementsAre("x = f(b, a) + 1\n", "x = f(a, b) - 1\n", "x = f(a, b) + 2\n",
                                   "x = f(a, b) + 0\n"));
  EXPECT_THAT(Mutants("a.py", "x = not a in b\n"),
              UnorderedElementsAre("x = a in b\n", "x = not a not in b\n"));
}

TEST(Mutations, LeaveCommentsStringsAndAssertionsAlone) {
  EXPECT_THAT(Mutants("a.py", "# 1 + 1\nassert a < 2\n\"\"\"a + 1\"\"\"\n"), IsEmpty());
  EXPECT_THAT(Mutants("a.c", "int f() { assert(a < 2); return g(\"1 + 1\"); }\n"), IsEmpty());
}

TEST(Mutations, TellOperatorsFromBracketsAndPointers) {
  EXPECT_THAT(Mutants("a.cpp", "std::vector<int>* f(int& a);\n"), IsEmpty());
}

TEST(Mutations, LoseAStatementWithItsOwnLineEnding) {
  EXPECT_THAT(Mutants("a.py", "def f():\r\n\tg()\r\n\treturn\r\n"),
              UnorderedElementsAre("def f():\r\n\treturn\r\n"));
  EXPECT_THAT(Mutants("a.py", "def f():\n  g()\n"), IsEmpty());
}

TEST(Mutations, WorkInEveryLanguageThatHasOperators) {
  for (const auto& [path, form] : {std::pair("a.c", "int f() { return @; }"),
                                   {"a.cpp", "int f() { return @; }"},
                                   {"a.cs", "class A { bool F() { return @; } }"},
                                   {"a.go", "package a\nfunc f() bool { return @ }"},
                                   {"a.java", "class A { boolean f() { return @; } }"},
                                   {"a.js", "function f() { return @; }"},
                                   {"a.ts", "function f(): boolean { return @; }"},
                                   {"a.py", "def f(): return @"},
                                   {"a.rb", "def f\n  @\nend"},
                                   {"a.rs", "fn f() -> bool { @ }"}}) {
    const auto with = [text = std::string(form)](const char* code) {
      return std::string(text).replace(text.find('@'), 1, code);
    };
    EXPECT_THAT(Mutants(path, with("a < 7")), IsSupersetOf({with("a <= 7"), with("a < 8")}))
        << path;
  }
}

}  // namespace
}  // namespace caret
