#include <gtest/gtest.h>

#include "index/grep/match/line_matcher.h"
#include "kernels/isa.h"
#include "random_regex.h"
#include "support/support.h"

namespace caret {
namespace {

using Lines = std::vector<std::string_view>;

Lines MatchingLines(const RegexQuery& query, std::string_view text,
                    std::string_view isa = ChosenIsa()) {
  const PreparedRegex regex(ParseRegex(query), ByteScanFor(isa));
  LineMatcher matcher(regex);
  matcher.Start(text);
  Lines lines;
  while (const auto line = matcher.Next()) lines.push_back(*line);
  return lines;
}

// `marked` is a line with «» around each match.
void ExpectMatches(const RegexQuery& query, const std::string& marked) {
  std::string line = marked;
  for (const std::string_view mark : {"«", "»"}) {
    for (size_t at = 0; (at = line.find(mark)) != std::string::npos;) line.erase(at, mark.size());
  }
  const PreparedRegex regex(ParseRegex(query), ByteScanFor(ChosenIsa()));
  LineMatcher matcher(regex);
  const std::vector<MatchSpan> spans = matcher.Spans(line);
  EXPECT_EQ(MatchingLines(query, line + '\n').size(), spans.empty() ? 0 : 1) << query.patterns[0];
  size_t added = 0;
  for (const MatchSpan& span : spans) {
    line.insert(span.end + added, "»").insert(span.start + added, "«");
    added += std::string_view("«»").size();
  }
  EXPECT_EQ(line, marked) << query.patterns[0];
}

void ExpectMatches(const char* pattern, const std::string& marked) {
  ExpectMatches(RegexQuery{.patterns = {pattern}}, marked);
}

testing::AssertionResult Refused(const std::string& pattern, std::string_view message) {
  return Fails([&] { ParseRegex({.patterns = {pattern}}); }, Code::kBadInput, message);
}

TEST(Regex, ClassesAndBoundariesAreUnicode) {
  ExpectMatches(R"(\w+)", "«naïve» «дом_1»-«中»😀");
  ExpectMatches(R"(\d\s)", "«٣\u00A0»x ");
  ExpectMatches(R"(\bcaf\b)", "café «caf»");
  ExpectMatches(R"(\Bé)", "é caf«é»");
  ExpectMatches(R"((?-u:\b)caf(?-u:\b))", "«caf»é");
  ExpectMatches(R"(\p{Uppercase Letter}\p{sc=Grek}\P{Alphabetic})", "aλ1 «Éλ1»");
  ExpectMatches(R"(\<.|.\>)", "«é»t«é» - «a»");
}

TEST(Regex, WholeWordsNeedNoWordBeside) {
  ExpectMatches({.patterns = {"-x"}, .whole_words = true}, "a-x «-x» -xé");
  ExpectMatches({.patterns = {"a|ab"}, .whole_words = true}, "«ab» «a» abc");
}

TEST(Regex, FoldsCaseAsUnicodeDoes) {
  ExpectMatches("(?i)mask", "«MA\u017F\u212A» «Mask»");
  ExpectMatches("(?i-u)mask", "ma\u017Fk «Mask»");
  ExpectMatches("(?i)[^k]", "K\u212A«a»");
  ExpectMatches("a(?i)b|c", "Ab «aB» «C»");
  ExpectMatches("a|[Aa]", "«A»");
}

TEST(Regex, ReadsClassesOfClasses) {
  ExpectMatches("[a-z&&[^aeiou]]+", "«str»ea«m»");
  ExpectMatches(R"([\w--\d]+)", "«x»86«_»");
  ExpectMatches("[a-c~~b-d]", "«a»bc«d»");
  ExpectMatches("[]a-]+", "b«]a-»");
  ExpectMatches("[[:^alpha:][:upper:]]+", "a«1B»");
}

TEST(Regex, ReadsFlagsAndEscapes) {
  ExpectMatches("(?x) a \\  b [ c d ] # why\n e", "«a bde»");
  ExpectMatches("(?U)a+", "«a»«a»");
  ExpectMatches(R"((?<name>\x41\u00e9\x{1F600}\/))", "«Aé😀/»");
  ExpectMatches({.patterns = {R"(a.\(b)"}, .fixed_strings = true}, R"(ax(b «a.\(b»)");
}

TEST(Regex, BytesThatAreNotUtf8MatchOnlyAsBytes) {
  ExpectMatches("caf.", "caf\xE9");
  ExpectMatches(R"((?-u)\xA5\xD1|\xA5d)", "x«\xA5\xD1»");
}

TEST(Regex, NeverMatchesAcrossLines) {
  EXPECT_EQ(MatchingLines({.patterns = {R"(a\s*b|(?s)a.b|a[^x]b)"}}, "a\nb\na b"), Lines{"a b"});
  EXPECT_EQ(MatchingLines({.patterns = {"^$"}}, "a\n\nb\n"), Lines{""});
}

TEST(Regex, CountsMayExceedThoseOfRe2) {
  const std::string line(2500, 'a');
  EXPECT_EQ(MatchingLines({.patterns = {"^(a{50}){50}$"}}, line).size(), 1);
  EXPECT_EQ(MatchingLines({.patterns = {"^a{1200,2500}$"}}, line).size(), 1);
  EXPECT_EQ(MatchingLines({.patterns = {"^a{1200,2499}$"}}, line).size(), 0);
  EXPECT_EQ(MatchingLines({.patterns = {"^a{2501,}"}}, line).size(), 0);
}

TEST(Regex, AnErrorPointsAtThePlace) {
  EXPECT_TRUE(Refused("é(b", "never closed; write \\( to match one, or use -F\n    é(b\n     ^"));
  EXPECT_TRUE(Refused("a(?!b)", "look-ahead and look-behind"));
  EXPECT_TRUE(Refused(R"((a)\1)", "backreferences"));
  EXPECT_TRUE(Refused(R"(a\nb)", "newline"));
  EXPECT_TRUE(Refused("caf\xE9", "not UTF-8"));
  for (const char* pattern : {"a)", "*a", "a{", "a{2,1}", "[b-a]", "[a", "[]", R"([\w-a])", "\\",
                              R"(\q)", R"(\xZ1)", R"(\x{D800})", R"(\p{Nope})", "(?z)", "(?"}) {
    EXPECT_TRUE(Refused(pattern, "bad regex")) << pattern;
  }
}

TEST(Regex, RefusesWhatIsTooLargeOrDeep) {
  EXPECT_TRUE(Refused("((a{999}){999}){999}", "too large"));
  EXPECT_TRUE(Refused("((){9999}){9999}", "too large"));
  for (const char nesting : {'(', '['}) {
    EXPECT_TRUE(Refused(std::string(100'000, nesting), "nested"));
  }
  EXPECT_TRUE(Refused("a" + std::string(100'000, '*'), "nested"));
}

TEST(Regex, SmartCaseLooksOnlyAtSpelledCharacters) {
  EXPECT_TRUE(IsAllLowerCase({.patterns = {R"(foo\W\p{Lu})"}}));
  EXPECT_FALSE(IsAllLowerCase({.patterns = {"foo", "[É]"}}));
  EXPECT_FALSE(IsAllLowerCase({.patterns = {R"(\w)"}}));
}

TEST(Prefilter, LosesNoLineWhenItGivesUp) {
  std::string text;
  for (int i = 0; i < 30'000; ++i) text += i % 1000 == 999 ? "zqzq zqzqzx\n" : "zqzqzqzqzqzq\n";
  EXPECT_EQ(MatchingLines({.patterns = {"zqzqzq?ze|zqzqzx"}}, text).size(), 30);
}

TEST(MatchProperty, ARunPatternFindsWhatThePlainWayDoes) {
  std::mt19937 random(1);
  for (const char* pattern : {R"(\w+)", "a[ab]{2,}", "[ab]{2}c?", "ab{1,2}", R"(a\S*)", ".{3}"}) {
    const RegexNode regex = ParseRegex({.patterns = {pattern}});
    const RegexProgram program(regex);
    PikeVm plain(program);
    const RunPattern run = RunPattern::For(regex).value();
    for (std::string line; line.size() < 60; line += "aabbc "[random() % 6]) {
      for (size_t from = 0; from <= line.size(); ++from) {
        ASSERT_EQ(run.Find(line, from), plain.Find(line, from)) << pattern << " in " << line;
      }
    }
  }
  for (const char* pattern : {"a*", "a+b", "a+?", R"(\ba)", "ab|c", "a{32}"}) {
    EXPECT_FALSE(RunPattern::For(ParseRegex({.patterns = {pattern}}))) << pattern;
  }
}

TEST(MatchProperty, EveryPathAgreesWithThePlainOne) {
  size_t found = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    RandomRegexes random(seed);
    const RegexQuery query = random.Query();
    const std::string text = random.Text(30);
    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << query.patterns.front());
    const RegexNode regex = ParseRegex(query);
    const RegexProgram program(regex);
    PikeVm plain(program);
    Lines expected;
    for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      if (plain.Find(line, 0)) expected.push_back(line);
    }
    ASSERT_EQ(MatchingLines(query, text, seed % 4 == 0 ? "scalar" : ChosenIsa()), expected);

    PreparedRegex prepared(regex, ByteScanFor(ChosenIsa()));
    if (seed % 2 == 0) prepared.prefilter.reset();
    // The sieve fills up at once or on the way, and RE2 takes over.
    LineMatcher matcher(prepared, {.sieve_bytes = seed % 3 * 5000, .uncompiled_bytes = 0});
    matcher.Start(text);
    for (const std::string_view line : expected) {
      ASSERT_EQ(matcher.Next(), line);
      ASSERT_EQ(matcher.Spans(line).at(0).start, plain.Find(line, 0)->start) << line;
    }
    ASSERT_EQ(matcher.Next(), std::nullopt);
    found += expected.size();
  }
  EXPECT_GT(found, 3000);
}

}  // namespace
}  // namespace caret
