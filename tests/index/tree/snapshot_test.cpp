#include "index/tree/snapshot.h"

#include "base/file_stamp.h"
#include "index/tree/saved_tree.h"
#include "tree_support.h"

namespace caret {
namespace {

FileNode TextFile(const std::string& name, std::string_view text) {
  return {name, FileStanding::kIndexed, DigestOf(text), {text.size(), -5, 7, UINT64_MAX}};
}

Snapshot Sample(std::string_view inner_text = "three") {
  return SealFolder(
      {.files = {TextFile("b", "one"), {".h", FileStanding::kSkipped}, TextFile("a\n\xFF", "")},
       .folders = {SealFolder({.name = "e", .skipped_folders = {"x"}, .unread_folders = {"x"}}),
                   SealFolder({.name = "d", .files = {TextFile("c", inner_text)}})},
       .skipped_folders = {".git"}});
}

TEST(Snapshot, FindsAndCounts) {
  const Snapshot tree = Sample();
  EXPECT_EQ(FindFile(tree, "d/c")->digest, DigestOf("three"));
  EXPECT_EQ(FindFolder(tree, ""), tree.get());
  EXPECT_EQ(FindFolder(tree, "d/")->name, "d");
  for (const char* path : {"d", "b/c", "d/c/e", ""}) EXPECT_EQ(FindFile(tree, path), nullptr);
  EXPECT_EQ(FindFile(nullptr, "b"), nullptr);
  EXPECT_EQ(tree->indexed_files, 3);
  EXPECT_EQ(tree->indexed_bytes, 8);
  EXPECT_TRUE(tree->has_unread_folders);
  EXPECT_FALSE(FindFolder(tree, "d")->has_unread_folders);
}

TEST(Snapshot, TheDigestFollowsContentAndNotStamps) {
  FolderNode touched = *Sample();
  touched.files.back().stamp.modified_ns += 1;
  EXPECT_EQ(SealFolder(touched)->digest, Sample()->digest);
  EXPECT_NE(Sample("other")->digest, Sample()->digest);
}

TEST(Snapshot, VisitsOnlyWhatChanged) {
  FolderNode next = *Sample("other");
  next.files.pop_back();
  next.folders.push_back(SealFolder({.name = "b", .files = {TextFile("new", "")}}));
  std::string seen;
  ForEachChange(Sample(), SealFolder(next),
                [&](const std::string& path, const FileNode* before, const FileNode* after) {
                  seen += (!before ? " +" : !after ? " -" : " ~") + path;
                });
  EXPECT_EQ(seen, " -b +b/new ~d/c");
}

TEST(SavedTree, ComesBackAsItWas) {
  FolderNode tree = *Sample();
  tree.files.back().racy = true;
  const Snapshot loaded = DecodeTree(EncodeTree(tree));
  ASSERT_NE(loaded, nullptr);
  EXPECT_EQ(loaded->digest, tree.digest);
  EXPECT_EQ(loaded->files, tree.files);
  EXPECT_EQ(*FindFile(loaded, "d/c"), TextFile("c", "three"));
}

TEST(SavedTree, RefusesEveryCutAndEveryFlippedByte) {
  const std::string bytes = EncodeTree(*Sample());
  constexpr size_t kChecksumAt = 10;
  constexpr size_t kBodyAt = kChecksumAt + sizeof(Digest);
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string flipped = bytes;
    flipped[at] ^= 1;
    EXPECT_EQ(DecodeTree(flipped), nullptr) << at;
    std::string cut = bytes.substr(0, at);
    EXPECT_EQ(DecodeTree(cut), nullptr) << at;
    if (at < kBodyAt) continue;
    const Digest checksum = DigestOf(cut.substr(kBodyAt));
    cut.replace(kChecksumAt, sizeof checksum, reinterpret_cast<const char*>(&checksum),
                sizeof checksum);
    EXPECT_EQ(DecodeTree(cut), nullptr) << at << ", with a checksum that fits";
  }
}

TEST(FileStamp, IsRacyUntilItsClockHasTicked) {
  constexpr int64_t kSecond = 1'000'000'000;
  constexpr int64_t kThen = 1000 * kSecond;
  const FileStamp fine = {.modified_ns = kThen + 1, .changed_ns = kThen + 1};
  EXPECT_TRUE(IsRacy(fine, kThen + kSecond / 100));
  EXPECT_FALSE(IsRacy(fine, kThen + kSecond));
  const FileStamp coarse = {.modified_ns = kThen, .changed_ns = kThen};
  EXPECT_TRUE(IsRacy(coarse, kThen + 2 * kSecond));
  EXPECT_FALSE(IsRacy(coarse, kThen + 3 * kSecond));
  EXPECT_FALSE(IsRacy({.modified_ns = 9 * kThen, .changed_ns = kThen + 1}, kThen + kSecond));
}

}  // namespace
}  // namespace caret
