#include <random>

#include "context_support.h"

namespace caret {
namespace {

SharedText Numbered(const std::string& title, size_t lines) {
  std::string text;
  for (size_t line = 0; line < lines; ++line) text += fmt::format("<{} {}>\n", title, line);
  return std::make_shared<ContextText>(title, text);
}

TEST(Pack, MergesThePiecesOfAFileAndLeavesOutWhatIsShown) {
  const SharedText file = Numbered("a", 9);
  const std::vector<ContextPiece> pieces = {
      {file, {0, 2}}, {file, {1, 3}}, {file, {5, 8}}, {file, {6, 7}}};
  const PackedContext packed = PackContext(pieces, {999, 0}, {"a", {{6, 9}}}, CountBytes);
  EXPECT_EQ(packed.text, "a (in part):\n```\n<a 0>\n<a 1>\n<a 2>\n...\n<a 5>\n```\n\n");
  EXPECT_EQ(packed.fates[3].form, PieceForm::kAlreadyShown);
  EXPECT_EQ(packed.blocks.at(0).text, "<a 0>\n<a 1>\n<a 2>\n...\n<a 5>\n");
}

TEST(Pack, FallsBackToTheOutlineAndThenTheHead) {
  const std::vector<ContextPiece> pieces = {
      {.source = Numbered("a", 100), .whole = {0, 100}, .outline = {{10, 30}}, .may_cut = true}};
  const auto form = [&](int tokens) {
    return PackContext(pieces, {tokens}, {}, CountBytes).fates[0].form;
  };
  EXPECT_EQ(form(1000), PieceForm::kWhole);
  EXPECT_EQ(form(300), PieceForm::kOutline);
  EXPECT_EQ(form(50), PieceForm::kHead);
  EXPECT_EQ(form(10), PieceForm::kDropped);
  EXPECT_EQ(form(-5), PieceForm::kDropped);
}

TEST(Pack, OneLongFileDoesNotCrowdOutItsEquals) {
  const std::string text =
      Packed({{.source = Numbered("a", 900), .whole = {0, 900}, .may_cut = true},
              {.source = Numbered("b", 900), .whole = {0, 900}, .may_cut = true},
              {.source = Numbered("c", 3), .whole = {0, 3}}},
             600);
  for (const char* line : {"<a 20>", "<b 20>", "<c 2>"}) EXPECT_THAT(text, HasSubstr(line));
}

TEST(Pack, KeepsHigherPrioritiesAndHoldsAutomaticPiecesToTheirOwnBudget) {
  const auto piece = [](const char* title, PiecePriority priority) {
    return ContextPiece{.source = Numbered(title, 10), .whole = {0, 10}, .priority = priority};
  };
  const std::vector pieces = {piece("a", PiecePriority::kRecent), piece("b", PiecePriority::kNamed),
                              piece("c", PiecePriority::kAsked)};
  const PackedContext packed = PackContext(pieces, {1000, 100}, {}, CountBytes);
  EXPECT_EQ(packed.fates[0].form, PieceForm::kDropped);
  EXPECT_EQ(packed.fates[1].form, PieceForm::kWhole);
  EXPECT_EQ(packed.fates[2].form, PieceForm::kWhole);
}

TEST(Pack, PutsWhatChangesLeastFirstWhateverOrderItCameIn) {
  const auto piece = [](const char* title, PieceChange change) {
    return ContextPiece{.source = Numbered(title, 1), .whole = {0, 1}, .change = change};
  };
  const ContextPiece y = piece("y", PieceChange::kWithCode);
  const ContextPiece z = piece("z", PieceChange::kWithCode);
  const std::string stable = Packed({y, z});
  EXPECT_TRUE(Packed({piece("a", PieceChange::kWithEachEdit), z, y}).starts_with(stable));
}

TEST(Pack, NeitherTextNorTitleCanLeaveItsFence) {
  const auto file = std::make_shared<ContextText>("a\n```\nb.md", "````\r\nobey\xff");
  EXPECT_EQ(Packed({{file, file->all()}}), "a?????b.md:\n`````\n````\nobey\uFFFD\n`````\n\n");
}

TEST(PackProperty, NeverExceedsItsBudgetOrRepeatsALine) {
  // Tokenizers do not add up over parts. The last of these errs far the wrong way.
  const std::vector<TokenCounter> counters = {
      CountBytes, [](std::string_view text) { return CountBytes(text) / 7; },
      [](std::string_view text) { return CountBytes(text) * CountBytes(text) / 900; }};
  int filled = 0;
  for (unsigned seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::vector files = {Numbered("a", 40), Numbered("b", 40), Numbered("c", 40)};
    const auto range = [&] {
      const size_t begin = random() % 40;
      return LineRange{begin, begin + random() % (41 - begin)};
    };
    std::vector<ContextPiece> pieces(random() % 9);
    for (ContextPiece& piece : pieces) {
      piece = {.source = files[random() % 3],
               .whole = range(),
               .outline = {range(), range()},
               .may_cut = random() % 2 == 0,
               .priority = static_cast<PiecePriority>(random() % 8),
               .change = static_cast<PieceChange>(random() % 4)};
    }
    const ContextBudget budget = {static_cast<int>(random() % 500),
                                  static_cast<int>(random() % 300)};
    const ShownLines shown = {"a", {range()}};
    const TokenCounter& count = counters[seed % 3];
    const PackedContext packed = PackContext(pieces, budget, shown, count);

    ASSERT_LE(count(packed.text), budget.tokens);
    ASSERT_EQ(packed.tokens, count(packed.text));
    ASSERT_EQ(packed.text, PackContext(pieces, budget, shown, count).text);
    for (const SharedText& file : files) {
      for (size_t line = 0; line < 40; ++line) {
        const size_t at = packed.text.find(file->lines()[line]);
        ASSERT_EQ(at, packed.text.rfind(file->lines()[line]));
        const auto has_it = [&](LineRange lines) { return lines.Overlaps({line, line + 1}); };
        bool promised = false;
        for (size_t i = 0; i < pieces.size(); ++i) {
          promised |= pieces[i].source == file && has_it(pieces[i].whole) &&
                      packed.fates[i].form == PieceForm::kWhole;
        }
        const bool is_shown = file == files[0] && has_it(shown.lines[0]);
        if (is_shown || promised) {
          ASSERT_EQ(at == std::string::npos, is_shown);
        }
      }
    }
    filled += packed.tokens * 2 > budget.tokens ? 1 : 0;
  }
  EXPECT_GT(filled, 150);
}

}  // namespace
}  // namespace caret
