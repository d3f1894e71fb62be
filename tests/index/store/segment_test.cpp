#include "index/store/segment.h"

#include <random>

#include "support/support.h"

namespace caret {
namespace {

constexpr SegmentFormat kFormat = {"test", 3};

std::filesystem::path WriteSegment(const TempFolder& folder,
                                   const std::vector<std::string>& sections) {
  const std::filesystem::path path = folder.path() / "a.segment";
  SegmentWriter writer(path, kFormat);
  for (const std::string& section : sections) writer.WriteSection<char>(section);
  writer.Commit(std::vector<SegmentContent>{{{1, 2}, 3}});
  return path;
}

TEST(Segment, GivesBackSectionsOfAnySize) {
  std::mt19937 random(1);
  std::vector<std::string> sections;
  for (const size_t size : {0, 1, 4096, (1 << 20) - 4160 - 7, 63, 3 << 20}) {
    std::string& section = sections.emplace_back(size, '\0');
    for (char& byte : section) byte = static_cast<char>(random());
  }
  const TempFolder folder;
  const Segment segment(WriteSegment(folder, sections), kFormat);
  for (size_t i = 0; i < sections.size(); ++i) {
    const std::string_view bytes = segment.Bytes(i, 0, segment.SectionBytes(i));
    EXPECT_TRUE(bytes == sections[i]) << i;
    EXPECT_EQ(reinterpret_cast<uintptr_t>(bytes.data()) % 64, 0);
  }
  ASSERT_EQ(segment.contents().size(), 1);
  EXPECT_EQ(segment.contents()[0].size_bytes, 3);
  EXPECT_THROW(segment.Bytes(1, 1, 1), DamagedSegment);
  EXPECT_THROW(segment.SectionBytes(sections.size()), DamagedSegment);
  EXPECT_THROW(segment.Items<uint64_t>(2, uint64_t{1} << 61, 1), DamagedSegment);
}

TEST(Segment, NoticesACutOrAChangeAtEveryByte) {
  const TempFolder folder;
  const std::string good = ReadFile(WriteSegment(folder, {"one", std::string(200, 'x')}));
  EXPECT_NO_THROW(Segment(folder.Write("b", good), kFormat).Verify());
  for (size_t i = 0; i < good.size(); ++i) {
    std::string changed = good;
    changed[i] ^= 4;
    EXPECT_THROW(Segment(folder.Write("b", changed), kFormat).Verify(), DamagedSegment) << i;
    EXPECT_THROW(Segment(folder.Write("b", good.substr(0, i)), kFormat), DamagedSegment) << i;
  }
}

TEST(Segment, ChecksABlockOnlyWhenItIsRead) {
  const TempFolder folder;
  std::string bytes = ReadFile(WriteSegment(folder, {std::string(20'000, 'x')}));
  bytes[9000] = 'y';
  const Segment segment(folder.Write("b", bytes), kFormat);
  EXPECT_EQ(segment.Bytes(0, 10, 2), "xx");
  EXPECT_THROW(segment.Bytes(0, 8000, 200), DamagedSegment);
}

TEST(Segment, RefusesAnotherFormat) {
  const TempFolder folder;
  const auto path = WriteSegment(folder, {});
  EXPECT_THROW(Segment(path, {"test", 4}), DamagedSegment);
  EXPECT_THROW(Segment(path, {"other", 3}), DamagedSegment);
}

TEST(Segment, LeavesNothingWithoutACommit) {
  const TempFolder folder;
  SegmentWriter(folder.path() / "a", kFormat).BeginSection();
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace caret
