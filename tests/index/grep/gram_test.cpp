#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/utf8.h"
#include "index/grep/gram_index.h"
#include "index/grep/grams.h"
#include "index/grep/grep.h"
#include "index/store/segment_store.h"
#include "index/tree/file_tree.h"
#include "random_regex.h"
#include "support/support.h"
#include "workspace/encoding.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<std::string>;

// The n-grams alone, made only when a test says so.
class GramsOnly final : public Index {
 public:
  GramsOnly() : root_(fs::canonical(files_.path())), tree_(root_, {}) {}

  const fs::path& root() const { return root_; }
  void Write(const std::string& path, std::string_view bytes) const { files_.Write(path, bytes); }

  void Build() {
    CatchUp();
    const Paths paths(coverage_.uncovered().begin(), coverage_.uncovered().end());
    if (!paths.empty()) store_.Build(root_, coverage_.tree(), paths, {});
  }

  Paths SortedCandidates(const std::string& pattern, const FileScope& scope = {}) {
    Paths paths = Candidates({.patterns = {pattern}}, scope, {}).value();
    std::ranges::sort(paths);
    return paths;
  }

  std::optional<Paths> Candidates(const RegexQuery& query, const FileScope& scope,
                                  const std::stop_token& /*stop*/) override {
    CatchUp();
    return FindCandidates(root_, coverage_, query, scope);
  }

 private:
  IndexStatus Update(const UpdateRequest&, Progress&, const std::stop_token&) override {
    return {};
  }
  IndexStatus Status(const EmbedderChoice&, const std::stop_token&) override { return {}; }
  SearchResult Search(const SearchQuery&, Progress&, const std::stop_token&) override { return {}; }
  std::vector<SymbolHit> Definitions(const SymbolQuery&, Progress&,
                                     const std::stop_token&) override {
    return {};
  }

  void CatchUp() {
    Progress silent;
    coverage_.Advance(tree_.CatchUp(silent, {}), store_.List());
  }

  TempFolder files_;
  TempFolder state_;
  fs::path root_;
  FileTree tree_;
  SegmentStore store_{state_.path(), GramSegmentKind()};
  Coverage coverage_;
};

std::set<uint32_t> GramsOf(std::string_view text) {
  std::set<uint32_t> hashes;
  ForEachGram(text, [&](uint32_t hash, int /*bytes*/) { hashes.insert(hash); });
  return hashes;
}

TEST(GramProperty, ATextHasTheGramsOfItsEveryPart) {
  RandomRegexes random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string text = random.Text(2);
    const std::string part = text.substr(random.Below(text.size()), random.Below(20));
    ASSERT_TRUE(std::ranges::includes(GramsOf(text), GramsOf(part))) << text << part;
  }
}

TEST(GramIndex, RulesOutTheFilesThatLackWhatAPatternNeeds) {
  GramsOnly index;
  index.Write("lock.c", "spin_lock_irqsave(&queue);\n");
  index.Write("parts.c", "spin_lock(&queue);\nlocal_irqsave();\n");
  index.Write("sign.txt", "MA\u017F\u212AED_ДОМ\n");
  index.Write("wide.txt", "\xFF\xFE" + EncodeUtf16("wide_string\n", std::endian::little));
  index.Build();
  EXPECT_EQ(index.SortedCandidates("spin_lock_irqsave"), Paths{"lock.c"});
  EXPECT_EQ(index.SortedCandidates(R"(spin_\w+\(.*queue)"), (Paths{"lock.c", "parts.c"}));
  EXPECT_EQ(index.SortedCandidates("(local|global)_irq[sr]ave|wide_str"),
            (Paths{"parts.c", "wide.txt"}));
  EXPECT_EQ(index.SortedCandidates("(?i)masked_дом"), Paths{"sign.txt"});
  EXPECT_EQ(index.SortedCandidates("nowhere_at_all"), Paths{});
  EXPECT_EQ(index.SortedCandidates(R"(nowhere_at_all|\d)").size(), 4);
  index.Write("fresh.c", "anything\n");
  EXPECT_EQ(index.SortedCandidates("nowhere_at_all"), Paths{"fresh.c"});
}

TEST(GramIndex, FindsAContentAmongManyInOneSegment) {
  GramsOnly index;
  const auto name = [](int number) { return fmt::format("f{:04}", number); };
  for (int i = 0; i < 700; ++i) {
    index.Write(name(i), fmt::format("{} {}\n", i, i < 200 || i == 699 ? "clustered" : "x"));
  }
  index.Build();
  const Paths found = index.SortedCandidates("clustered");
  EXPECT_EQ(found.size(), 201);
  EXPECT_EQ(found.back(), name(699));
}

TEST(GramIndex, WalksWhatTheTreeSkippedIfTheScopeWantsIt) {
  GramsOnly index;
  index.Write(".ignore", "*.log\n");
  for (const char* path : {"a/b.c", "a/b.log", ".config/c.c", ".env"})
    index.Write(path, "needle\n");
  index.Build();
  EXPECT_EQ(index.SortedCandidates("needle"), Paths{"a/b.c"});
  EXPECT_EQ(index.SortedCandidates("needle", {.globs = {"*.log"}}), Paths{"a/b.log"});
  EXPECT_EQ(index.SortedCandidates("needle", {.hidden = true}),
            (Paths{".config/c.c", ".ignore", "a/b.c"}));
  EXPECT_EQ(index.Candidates({.patterns = {"needle"}}, {.under = {".config"}}, {}), std::nullopt);
}

TEST(GrepLines, SaysWhenItStopsAtTheLimit) {
  GramsOnly index;
  index.Write("a", "x\ny\nx\nx\n");
  const GrepRequest request = {.root = index.root(), .query = {.patterns = {"x"}}};
  EXPECT_FALSE(GrepLines(request, nullptr, 3).is_cut_short);
  const FoundLines found = GrepLines(request, nullptr, 2);
  EXPECT_TRUE(found.is_cut_short);
  EXPECT_EQ(found.lines, (std::vector<FoundLine>{{"a", 1, "x"}, {"a", 3, "x"}}));
}

void EditAtRandom(GramsOnly& index, RandomRegexes& random) {
  constexpr const char* kFolders[] = {"", "src/", "src/deep/", ".hidden/", "out/"};
  constexpr const char* kEndings[] = {".c", ".py", ".log", ".c"};
  const std::string path =
      fmt::format("{}{}{}", kFolders[random.Below(5)], random.Below(3), kEndings[random.Below(4)]);
  const std::string text = random.Text(1 + random.Below(4));
  switch (random.Below(10)) {
    case 0:
      fs::remove(index.root() / path);
      break;
    case 1:
      return index.Write(path,
                         "\xFE\xFF" + EncodeUtf16(ReplaceInvalidUtf8(text), std::endian::big));
    case 2:
      return index.Write(path, text + '\0');
    case 3:
      return index.Write(path, "\xEF\xBB\xBF" + text);
    case 4:
      return index.Write(".ignore", random.Below(2) == 0 ? "*.log\nout/\n" : "deep/\n");
    default:
      index.Write(path, text);
  }
}

GrepRequest RandomRequest(const fs::path& root, RandomRegexes& random) {
  const FilterOptions filters[] = {
      {}, {}, {}, {.globs = {"*.log"}}, {.globs = {"!deep"}}, {.types = {"py"}}, {.hidden = true}};
  const Paths paths[] = {{}, {}, {}, {"src"}, {"src/deep", "src", "keep"}};
  return {.root = root,
          .paths = paths[random.Below(std::size(paths))],
          .filter = filters[random.Below(std::size(filters))],
          .query = random.Query(),
          .options = {.invert = random.Below(20) == 0}};
}

TEST(GrepProperty, AnIndexNeverChangesTheAnswer) {
  uint64_t lines = 0;
  uint64_t files_spared = 0;
  for (unsigned seed = 0; seed < 8; ++seed) {
    RandomRegexes random(seed);
    const auto index = std::make_shared<GramsOnly>();
    index->Write("keep", "a\n");
    for (int i = 0; i < 60; ++i) EditAtRandom(*index, random);
    for (int round = 0; round < 100; ++round) {
      if (round % 10 == 0) index->Build();
      if (random.Below(2) == 0) EditAtRandom(*index, random);
      const GrepRequest request = RandomRequest(index->root(), random);
      const FoundLines scanned = GrepLines(request, nullptr);
      const FoundLines indexed = GrepLines(request, index);
      ASSERT_TRUE(indexed.lines == scanned.lines)
          << "seed " << seed << ", round " << round << ": " << request.query.patterns.front();
      lines += scanned.lines.size();
      files_spared += scanned.report.searched_files - indexed.report.searched_files;
    }
  }
  EXPECT_GT(lines, 2000);
  EXPECT_GT(files_spared, 2000);
}

}  // namespace
}  // namespace caret
