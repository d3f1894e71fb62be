#include <sys/stat.h>

#include <map>
#include <random>

#include "index/store/fixture.h"

namespace caret::store_test {
namespace {

using Paths = std::vector<std::string>;

struct Covering : testing::Test {
  void Advance() { coverage.Advance(SnapshotOf(root.path()), store.List()); }
  void Build(const Paths& paths) { store.Build(root.path(), coverage.tree(), paths, {}); }
  Paths Uncovered() const { return {coverage.uncovered().begin(), coverage.uncovered().end()}; }

  TempFolder root;
  TempFolder cache;
  SegmentStore store{cache.path(), kCopies};
  Coverage coverage;
};

TEST_F(Covering, ACopyOrAReturnToOldContentNeedsNoIndexing) {
  root.Write("a.c", "one");
  Advance();
  Build({"a.c"});
  root.Write("a.c", "two");
  root.Write("sub/b.c", "one");
  root.Write("c.py", "one");
  Advance();
  EXPECT_EQ(Uncovered(), (Paths{"a.c", "c.py"}));
  root.Write("a.c", "one");
  Advance();
  EXPECT_EQ(coverage.segments()[0]->paths[0], (Paths{"a.c", "sub/b.c"}));
}

TEST_F(Covering, LeavesOutFilesThatAreNoLongerAsListed) {
  for (const char* name : {"changed", "gone", "pipe", "same"}) root.Write(name, name);
  Advance();
  const Snapshot listed = coverage.tree();
  root.Write("changed", "CHANGED");
  std::filesystem::remove(root.path() / "gone");
  std::filesystem::remove(root.path() / "pipe");
  ASSERT_EQ(mkfifo((root.path() / "pipe").c_str(), 0600), 0);
  Build(Uncovered());
  coverage.Advance(listed, store.List());
  EXPECT_EQ(Uncovered(), (Paths{"changed", "gone", "pipe"}));
}

TEST_F(Covering, ASegmentCutShortWhileOpenIsDeleted) {
  root.Write("a", std::string(9000, 'a'));
  Advance();
  Build({"a"});
  Advance();
  const auto path = coverage.segments()[0]->segment->path();
  std::filesystem::resize_file(path, 10);
  Advance();
  EXPECT_EQ(Uncovered(), Paths{"a"});
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(Covering, BatchesKeepTheOrderAndDropCopies) {
  root.Write("a.c", "1234");
  root.Write("b.c", "1234");
  root.Write("c.c", "12345");
  root.Write("d.c", "123456789012");
  Advance();
  EXPECT_EQ(SplitIntoBatches(coverage.tree(), {"d.c", "b.c", "a.c", "c.c"}, 10),
            (std::vector<Paths>{{"d.c"}, {"b.c", "c.c"}}));
}

TEST_F(Covering, EveryFileIsInOnePlaceWhateverHappens) {
  std::mt19937 random(7);
  std::map<std::string, std::string> files;
  for (int step = 0; step < 400; ++step) {
    const std::string path = fmt::format("d{}/f{}.c", random() % 3, random() % 4);
    const Segments segments = store.List();
    const auto action = random() % 6;
    if (action < 3) {
      root.Write(path, files[path] = std::string(random() % 8, 'x'));
    } else if (action == 3) {
      files.erase(path);
      std::filesystem::remove(root.path() / path);
    } else if (action == 4) {
      Paths some = Uncovered();
      some.push_back(path);
      Build(some);
    } else if (!segments.empty()) {
      store.Drop(segments[random() % segments.size()]->path());
    }
    Advance();

    std::map<std::string, std::string> seen;
    for (const std::string& lacking : coverage.uncovered()) seen[lacking] = files.at(lacking);
    for (const auto& covered : coverage.segments()) {
      uint64_t live_bytes = 0;
      for (size_t i = 0; i < covered->paths.size(); ++i) {
        const auto text = covered->segment->Bytes(i, 0, covered->segment->SectionBytes(i));
        if (!covered->paths[i].empty()) live_bytes += text.size();
        for (const auto& at : covered->paths[i]) ASSERT_TRUE(seen.emplace(at, text).second);
      }
      ASSERT_EQ(covered->live_bytes, live_bytes) << step;
    }
    ASSERT_EQ(seen, files) << step;
  }
}

}  // namespace
}  // namespace caret::store_test
