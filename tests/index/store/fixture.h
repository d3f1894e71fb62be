// A kind of segment that stores its files as they are, and snapshots of a folder.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "index/store/segment_store.h"
#include "support/support.h"

namespace caret::store_test {

class CopyingBuilder : public SegmentBuilder {
 public:
  void Add(std::string_view, std::string_view bytes) override { texts_.emplace_back(bytes); }
  void Finish(SegmentWriter& writer) override {
    for (const std::string& text : texts_) writer.WriteSection<char>(text);
  }

 private:
  std::vector<std::string> texts_;
};

inline constexpr SegmentKind kCopies = {
    {"copies", 1}, 1000, []() -> std::unique_ptr<SegmentBuilder> {
      return std::make_unique<CopyingBuilder>();
    }};

inline Snapshot SnapshotOf(const std::filesystem::path& folder, const std::string& name = "") {
  FolderNode node{.name = name};
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.is_directory()) {
      node.folders.push_back(SnapshotOf(entry.path(), entry.path().filename()));
      continue;
    }
    const std::string bytes = ReadFile(entry.path());
    node.files.push_back(
        {entry.path().filename(), FileStanding::kIndexed, DigestOf(bytes), {bytes.size()}});
  }
  return SealFolder(std::move(node));
}

}  // namespace caret::store_test
