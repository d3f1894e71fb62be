#include "rewrite/rewrite.h"

#include <random>

#include "support/support.h"

namespace caret {
namespace {

// Gives its answers in turn, and then the last one again, a few bytes at a time. A token is a byte.
class ScriptedModel : public Model {
 public:
  explicit ScriptedModel(std::vector<std::string> answers) : answers_(std::move(answers)) {}

  std::string name() const override { return "scripted"; }
  int context_length() const override { return 4096; }
  int CountTokens(std::string_view text) const override { return static_cast<int>(text.size()); }

  Completion Generate(const Request& request, const OnDelta& on_delta,
                      const std::stop_token& stop) override {
    const std::string_view end = request.options.stop_strings.at(0);
    if (end == "\n") return {.text = " change it.", .finish = Finish::kStopString};
    std::string text = answers_[std::min(requests.size(), answers_.size() - 1)];
    requests.push_back(request);
    const size_t limit = request.options.max_tokens.value_or(0);
    Finish finish = text.find(end) < text.size() ? Finish::kStopString : Finish::kEndToken;
    text.resize(std::min(text.find(end), text.size()));
    if (text.size() > limit) finish = Finish::kLength;
    text.resize(std::min(limit, text.size()));
    for (size_t i = 0; i < text.size(); i += 3, bytes_written += 3) {
      if (stop.stop_requested()) return {.text = text.substr(0, i), .finish = Finish::kCancelled};
      on_delta({.text = text.substr(i, 3)});
    }
    return {.text = text, .finish = finish};
  }

  const ChatPrompt& prompt(size_t i) const { return std::get<ChatPrompt>(requests.at(i).prompt); }

  std::vector<Request> requests;
  size_t bytes_written = 0;

 private:
  std::vector<std::string> answers_;
};

struct Case {
  std::string name = "f.py";
  std::string text;  // «…» marks the regions, in whole lines.
  std::string instruction = "Fix it";
  std::stop_token stop;
  ReferenceSource reference;
};

RewriteResult Edit(Case edit, Model& model) {
  std::vector<LineRange> regions;
  const auto take = [&](std::string_view mark) {
    const size_t at = edit.text.find(mark);
    edit.text.erase(at, mark.size());
    return SplitLines(std::string_view(edit.text).substr(0, at)).size();
  };
  while (edit.text.find("«") != std::string::npos) regions.push_back({take("«"), take("»")});
  const Source file(edit.text, LexicalRulesOf(edit.name, edit.text));
  if (regions.empty()) regions = {file.all()};
  RewriteObserver silent;
  return Rewrite(
      model,
      {edit.name, file, Instruction(edit.instruction), regions, true, edit.stop, edit.reference},
      silent);
}

std::string Edited(const Case& edit, const std::string& answer) {
  ScriptedModel model({answer});
  const RewriteResult result = Edit(edit, model);
  EXPECT_EQ(result.outcome, RewriteOutcome::kChanged) << answer;
  return result.text;
}

RewriteOutcome OutcomeOf(const Case& edit, const std::string& answer) {
  ScriptedModel model({answer});
  const RewriteResult result = Edit(edit, model);
  EXPECT_EQ(result.text.empty(), result.outcome != RewriteOutcome::kChanged);
  return result.outcome;
}

std::string Repeat(const std::string& pattern, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += fmt::format(fmt::runtime(pattern), i);
  return text;
}

const std::string kA = "def a():\n    return 1\n";
const std::string kNewA = "def a():\n    return 10\n";
const std::string kB = "def b():\n    return 2\n";
const std::string kC = "def c():\n    return 3\n";

TEST(Rewrite, ShowsAndDraftsOnlyTheRegionAtTheMargin) {
  ScriptedModel model({kNewA + "```"});
  const RewriteResult result =
      Edit({.text = "class K:\n«    def a():\n        return 1\n\n»x = 1\n"}, model);
  EXPECT_EQ(result.text, "class K:\n    def a():\n        return 10\n\nx = 1\n");
  EXPECT_EQ(std::get<std::string>(model.requests.at(0).draft), kA + "```");
  EXPECT_NE(model.prompt(0).messages.back().content.find("```python\n" + kA + "```"),
            std::string::npos);
  EXPECT_TRUE(model.prompt(0).answer_start.ends_with("```python\n"));
}

TEST(Rewrite, KeepsWhatATokenizerHidesFromTheModel) {
  const Case edit{.text = "a = 'cafe\u0301'\nb = '\x04'\nc = 'cafe\u0301' + 1\n"};
  EXPECT_EQ(Edited(edit, "a = 'caf\u00e9'\nb = ''\nc = 'caf\u00e9' + 2\n"),
            "a = 'cafe\u0301'\nb = '\x04'\nc = 'cafe\u0301' + 2\n");
  EXPECT_EQ(OutcomeOf(edit, "a = 'caf\u00e9'\nb = ''\nc = 'caf\u00e9' + 1\n"),
            RewriteOutcome::kUnchanged);
  EXPECT_EQ(Edited({.text = "a = '\u00e9'\nb = 'e\u0301'\n"},
                   "a = '\u00e9'\nb = '\u00e9'\nc = '\u00e9'\n"),
            "a = '\u00e9'\nb = 'e\u0301'\nc = '\u00e9'\n");
  EXPECT_EQ(Edited({.text = "a = 'e\u0301'\n", .instruction = "Use NFC"}, "a = '\u00e9'\n"),
            "a = '\u00e9'\n");
}

TEST(Rewrite, AsksAgainForCodeThatNoLongerParses) {
  const std::string broken = "def a():\n    return 1 +\n```";
  EXPECT_EQ(OutcomeOf({.text = kA}, broken), RewriteOutcome::kMisfit);
  ScriptedModel model({broken, kNewA});
  EXPECT_EQ(Edit({.text = kA}, model).text, kNewA);
  EXPECT_EQ(OutcomeOf({.text = "def a():\n    return 2 +\n"}, broken), RewriteOutcome::kChanged);
}

TEST(Rewrite, StripsFencesChatterAndDemonstrations) {
  for (const std::string& answer :
       {kNewA + "```\nThis returns ten:\n```\n10\n```", "```python\n" + kNewA + "```", kNewA,
        "\n" + kNewA + "\n# Example usage:\nprint(a())\n```"}) {
    EXPECT_EQ(Edited({.text = kA}, answer), kNewA);
  }
  const std::string example = kA + "\n# Example usage:\nprint(a())\n";
  EXPECT_EQ(Edited({.text = kA, .instruction = "Add an example"}, example), example);
}

TEST(Rewrite, KeepsTheFencesOfMarkdown) {
  const Case edit{.name = "README.md", .text = "Run:\n\n```sh\nmake\n```\n\nDone.\n"};
  const std::string wanted = "Run:\n\n```sh\nmake all\n```\n\nDone.\n";
  EXPECT_EQ(Edited(edit, wanted + "````\nThere."), wanted);
  EXPECT_EQ(Edited(edit, wanted + "```\nThere."), wanted);
  EXPECT_EQ(Edited({.name = "a.md", .text = "Run:\n"}, "Run:\n```\nmake\n```\n````"),
            "Run:\n```\nmake\n```\n");
}

TEST(Rewrite, KeepsTheFilesIndentationAndSpacing) {
  EXPECT_EQ(Edited({.text = "class K:\n«\tdef a():\n\t\treturn 1\n»"}, kNewA),
            "class K:\n\tdef a():\n\t\treturn 10\n");
  EXPECT_EQ(Edited({.text = "def a():\n\tx\n«\ty\n»"}, "if z:\n    y\n"),
            "def a():\n\tx\n\tif z:\n\t\ty\n");
  EXPECT_EQ(Edited({.text = "\nx = 1  \n\n\ny = 2\n\n"}, "x = 1\n\ny = 3\n"),
            "\nx = 1  \n\n\ny = 3\n\n");
  EXPECT_EQ(Edited({.text = "def a():\n\treturn 1\n", .instruction = "Indent with spaces"}, kA),
            kA);
}

TEST(Rewrite, MovesNewImportsToTheOthers) {
  EXPECT_EQ(
      Edited({.text = "import os\n\n" + kB + "«" + kA + "»"}, "import os\nimport re\n\n" + kNewA),
      "import os\nimport re\n\n" + kB + kNewA);
  EXPECT_EQ(Edited({.text = "'''Doc.'''\n\n" + kB + "«" + kA + "»"}, "import re\n" + kNewA),
            "'''Doc.'''\n\nimport re\n\n" + kB + kNewA);
}

TEST(Rewrite, RefusesAnAnswerThatWasCutOff) {
  EXPECT_EQ(OutcomeOf({.text = kA}, kA + std::string(2000, 'x')), RewriteOutcome::kCutOff);
  EXPECT_EQ(OutcomeOf({.text = kA}, "def a():\n    return f(1,"), RewriteOutcome::kCutOff);
  EXPECT_EQ(OutcomeOf({.text = kA}, "def a():\n    return '''\n```\n'''\n"),
            RewriteOutcome::kCutOff);
  EXPECT_EQ(Edited({.text = "f(1\n"}, "f(')')  # (\n"), "f(')')  # (\n");
}

TEST(Rewrite, CountsNoBracketsInRegularExpressions) {
  const std::string wanted = "x = s.match(/[^)/]+/) / (2 / y);\n";
  EXPECT_EQ(Edited({"f.js", "x = 1;\n"}, wanted), wanted);
}

TEST(Rewrite, StopsALoopEarly) {
  for (const char* pattern : {"x = 1\n", "if x:\n    y()\n\n", "v{} = 0\n", "a+"}) {
    ScriptedModel model({kA + Repeat(pattern, 400)});
    EXPECT_EQ(Edit({.text = kA}, model).outcome, RewriteOutcome::kLooped) << pattern;
    EXPECT_LT(model.bytes_written / model.requests.size(), 400) << pattern;
  }
}

TEST(Rewrite, AllowsTheRepetitionThatTheFileHas) {
  EXPECT_EQ(Edited({.text = Repeat("f(0)\n", 50)}, Repeat("g(0)\n", 51)), Repeat("g(0)\n", 51));
}

TEST(Rewrite, PutsBackWhatAPlaceholderStandsFor) {
  const Case edit{.text = kA + "\n" + kB + "\n" + kC};
  for (const std::string& answer :
       {kNewA + "\n# ... others unchanged\n", kNewA + "\n# Rest of the code remains the same\n",
        kNewA + "\n...\n\n" + kC, kNewA + "\ndef b():\n    # ... existing code ...\n\n" + kC}) {
    EXPECT_EQ(Edited(edit, answer), kNewA + "\n" + kB + "\n" + kC);
  }
}

TEST(Rewrite, RefusesAPlaceholderWithNoCertainMeaning) {
  const Case edit{.name = "f.c", .text = "void f() {\n  a();\n  b();\n  c();\n}\n"};
  EXPECT_EQ(OutcomeOf(edit, "void f() {\n  z();\n  // ... rest unchanged\n}\n"),
            RewriteOutcome::kIncomplete);
  EXPECT_EQ(OutcomeOf(edit, "void f() { ... }\n"), RewriteOutcome::kIncomplete);
}

TEST(Rewrite, WritesWhatOnlyLooksLikeAPlaceholder) {
  for (const Case& wanted : std::vector<Case>{{"f.c", "int n; // previous value\n"},
                                              {"f.py", "def n():\n    ...\n"},
                                              {"f.py", "# Keep the rest of the list.\nn = 2\n"},
                                              {"f.js", "n = [\n  ...rest,\n];\n"}}) {
    EXPECT_EQ(Edited({wanted.name, "n = 1\n", "Use another n"}, wanted.text), wanted.text);
  }
}

TEST(Rewrite, PutsBackDefinitionsThatWereDroppedInSilence) {
  const std::string above = "import os\n\nLIMIT = 1\n\n\n" + kB + "\n\n";
  const std::string below = "\n\n# Third.\n" + kC + "\nprint(a())\n";
  EXPECT_EQ(Edited({.text = above + kA + below}, kNewA), above + kNewA + below);
  EXPECT_EQ(Edited({.text = kA + "\n" + kB, .instruction = "Remove the one from a"}, kNewA),
            kNewA + "\n" + kB);
  EXPECT_EQ(Edited({.text = kA, .instruction = "Add a function b"}, kB), kA + "\n" + kB);
  EXPECT_EQ(Edited({"K.java", "class K {\n  int a() { return 1; }\n  int b() { return 2; }\n}\n"},
                   "class K {\n  int b() { return 3; }\n}\n"),
            "class K {\n  int a() { return 1; }\n  int b() { return 3; }\n}\n");
  EXPECT_EQ(Edited({"a.md", "# A\n\none\n\n# B\n\ntwo\n"}, "# A\n\nOne.\n"),
            "# A\n\nOne.\n\n# B\n\ntwo\n");
}

TEST(Rewrite, PutsBackDroppedCommentsButNotTodos) {
  EXPECT_EQ(Edited({.text = "def a():\n    '''Doc.'''\n    x = 0\n    return 1\n"},
                   "def a():\n    x = 0\n    return 2\n"),
            "def a():\n    '''Doc.'''\n    x = 0\n    return 2\n");
  ScriptedModel model({kA});
  EXPECT_EQ(
      Edit({.text = "def a():\n    # TODO: give one\n", .instruction = "Do the TODO"}, model).text,
      kA);
  EXPECT_TRUE(model.prompt(0).messages.back().content.ends_with("with working code."));
}

TEST(Rewrite, LetsPseudocodeBecomeAFunction) {
  const Case edit{.text = kB + "\nfor each thing\n    count it\n",
                  .instruction = "Turn the pseudocode into code"};
  EXPECT_EQ(Edited(edit, kB + "\n" + kA), kB + "\n" + kA);
}

TEST(Rewrite, RemovesOnlyTheStatementsThatAreSpokenOf) {
  const std::string guard = "if __name__ == '__main__':\n    run()\n";
  const std::string run = "def run():\n    pass\n";
  EXPECT_EQ(Edited({.text = "import os\nDEBUG = 1\n" + run + guard,
                    .instruction = "Remove debugging from run"},
                   run),
            "import os\n" + run + guard);
}

TEST(Rewrite, LetsDefinitionsGoWhenAsked) {
  EXPECT_EQ(Edited({.text = kA + "\n" + kB, .instruction = "Delete b"}, kA), kA);
  EXPECT_EQ(Edited({.text = kA + kB, .instruction = "Remove unused functions"}, kA), kA);
  EXPECT_EQ(Edited({.text = kA + kB, .instruction = "Rename b to z"}, "def z():\n    return 2\n"),
            kA + "def z():\n    return 2\n");
}

TEST(Rewrite, RefusesLossesThatCannotBeRestored) {
  const Case edit{.text = "def a():\n" + Repeat("    step{}()\n", 20)};
  EXPECT_EQ(OutcomeOf(edit, "def a():\n" + Repeat("    step{}()\n", 17)),
            RewriteOutcome::kIncomplete);
  EXPECT_EQ(OutcomeOf(edit, "def a():\n    fixed()\n    step19()\n"), RewriteOutcome::kIncomplete);
  EXPECT_EQ(OutcomeOf(edit, "fixed()\n"), RewriteOutcome::kIncomplete);
  EXPECT_EQ(OutcomeOf({"f.yml", "host: a\nport: 1\nuser: b\n", "Use port 2"}, "port: 2\n"),
            RewriteOutcome::kIncomplete);
  EXPECT_EQ(OutcomeOf(edit, "```"), RewriteOutcome::kIncomplete);
  EXPECT_EQ(OutcomeOf({.text = "class K:\n    def a():\n        return 1\n"}, kNewA),
            RewriteOutcome::kIncomplete);
  EXPECT_EQ(OutcomeOf({.text = edit.text, .instruction = "Simplify a"}, kA),
            RewriteOutcome::kChanged);
}

TEST(Rewrite, AsksAgainAfterACopy) {
  ScriptedModel model({kA, "# Returns ten.\n" + kA, kNewA});
  const RewriteResult result = Edit({.text = kA}, model);
  EXPECT_EQ(result.text, kNewA);
  EXPECT_EQ(result.answers, 3);
  EXPECT_NE(model.prompt(1).answer_start, model.prompt(0).answer_start);
  EXPECT_EQ(OutcomeOf({.text = kA}, kA), RewriteOutcome::kUnchanged);
}

TEST(Rewrite, TakesANewCommentAtOnceIfOneWasAskedFor) {
  ScriptedModel model({"# Returns one.\n" + kA});
  EXPECT_EQ(Edit({.text = kA, .instruction = "Add a comment"}, model).answers, 1);
}

TEST(Rewrite, ChangesAllRegionsOrNone) {
  const Case edit{.text = "«" + kA + "»" + kB + "«" + kC + "»"};
  ScriptedModel good({kNewA, kC});
  const RewriteResult result = Edit(edit, good);
  EXPECT_EQ(result.text, kNewA + kB + kC);
  EXPECT_EQ(result.unchanged_regions, (std::vector<LineRange>{{4, 6}}));
  ScriptedModel bad({kNewA, "def c(:\n"});
  EXPECT_EQ(Edit(edit, bad).text, "");
}

TEST(Rewrite, RefusesARegionBeyondTheContext) {
  EXPECT_TRUE(Fails([] { OutcomeOf({.text = Repeat("x = {}\n", 500)}, ""); },
                    Code::kContextOverflow, "holds 4096"));
}

TEST(Rewrite, StopsWhenAsked) {
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(Fails([&] { OutcomeOf({.text = kA, .stop = stop.get_token()}, kNewA); },
                    Code::kInterrupted, "interrupted"));
}

std::string ReferenceToTax(const ReferenceRoom& room) {
  return room.only_asked ? "" : "tax.py:\n```python\ndef tax(n):\n    return n / 5\n```\n\n";
}

TEST(Rewrite, DropsADefinitionThatWasCopiedFromTheReferenceUnasked) {
  const std::string edited = "def due(n):\n    return n + tax(n)\n";
  const std::string answer = "def tax(n):\n    return n / 5\n\n" + edited;
  Case edit{.text = "def due(n):\n    return n\n", .reference = ReferenceToTax};
  EXPECT_EQ(Edited(edit, answer), edited);
  edit.instruction = "Copy tax here, and use it";
  EXPECT_EQ(Edited(edit, answer), answer);
}

TEST(Rewrite, MakesItsLastTryWithoutWhatNobodyAskedFor) {
  ScriptedModel model({kA});
  Edit({.text = kA, .reference = ReferenceToTax}, model);
  EXPECT_TRUE(model.prompt(1).messages[1].content.starts_with("For reference only:\n\ntax.py"));
  EXPECT_TRUE(model.prompt(2).messages[1].content.starts_with("```python\n"));
}

TEST(RewriteProperty, NoAnswerTouchesLinesOutsideTheRegion) {
  const std::vector<std::string> pieces = {
      kA,  kB,    "class K:\n", "    def a():\n", "\t",    "\n", "# ...\n",    "'''",
      "{", "}\n", "x = 1\n",    "```\n",          "# H\n", "\\", "# TODO x\n", "@d\n"};
  for (int seed = 0; seed < 1500; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto noise = [&] {
      std::string text;
      for (size_t i = random() % 8; i > 0; --i) text += pieces[random() % pieces.size()];
      return text + '\n';
    };
    ScriptedModel model({noise(), noise()});
    const std::string above = noise();
    const std::string below = noise();
    const std::string text = fmt::format("{}«{}»{}", above, noise(), below);
    const RewriteResult result = Edit({Lines{"f.py", "f.md", "f.c"}[seed % 3].data(), text}, model);
    if (result.outcome != RewriteOutcome::kChanged) continue;
    ASSERT_TRUE(result.text.starts_with(above) && result.text.ends_with(below));
  }
}

}  // namespace
}  // namespace caret
