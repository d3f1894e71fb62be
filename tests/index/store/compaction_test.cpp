#include "index/store/compaction.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace caret {
namespace {

constexpr uint64_t kFull = uint64_t{64} << 20;

TEST(Compaction, KeepsAnotherBranchButNotMany) {
  EXPECT_TRUE(ChooseToRebuild({{{kFull, kFull}, {kFull, 0}}}, kFull).empty());
  EXPECT_EQ(ChooseToRebuild({{{kFull, kFull}, {kFull - 1, 0}, {kFull, 0}}}, kFull),
            std::vector<size_t>{2});
}

TEST(Compaction, RedoesEachByteOnlyAFewTimes) {
  std::vector<SegmentUse> segments = {{kFull / 4, kFull / 4}};
  constexpr uint64_t kSaves = 5000;
  uint64_t redone = 0;
  for (uint64_t save = 0; save < kSaves; ++save) {
    segments.push_back({1000, 1000});
    uint64_t joined = 0;
    for (const size_t i : ChooseToRebuild(segments, kFull)) {
      joined += std::exchange(segments[i].total_bytes, 0);
    }
    segments.push_back({joined, joined});
    std::erase_if(segments, [](const SegmentUse& use) { return use.total_bytes == 0; });
    redone += joined;
    ASSERT_LE(segments.size(), kMaxSmallSegments);
  }
  EXPECT_LT(redone, 12 * kSaves * 1000);
}

}  // namespace
}  // namespace caret
