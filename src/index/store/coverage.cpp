#include "index/store/coverage.h"

#include <algorithm>

namespace caret {

Digest ContentKey(const FileNode& file) {
  const size_t dot = file.name.rfind('.');
  // The seed keeps the two from cancelling out where a file holds its own name.
  const Digest kind =
      DigestOf(std::string_view(file.name).substr(dot == std::string::npos ? 0 : dot), 1);
  return {file.digest.high ^ kind.high, file.digest.low ^ kind.low};
}

void Coverage::Advance(const Snapshot& tree, const Segments& segments) {
  Follow(segments);
  ForEachChange(tree_, tree,
                [&](const std::string& path, const FileNode* before, const FileNode* after) {
                  if (before != nullptr) Remove(path, *before);
                  if (after != nullptr) Add(path, *after);
                });
  tree_ = tree;
}

bool Coverage::IsAt(const Snapshot& tree, const Segments& segments) const {
  return tree == tree_ && std::ranges::equal(segments, segments_, {}, {},
                                             [](const auto& covered) { return covered->segment; });
}

void Coverage::Add(const std::string& path, const FileNode& file) {
  if (file.standing == FileStanding::kUnread) unread_.insert(path);
  if (file.standing != FileStanding::kIndexed) return;
  const Digest key = ContentKey(file);
  std::vector<std::string> paths = Take(key);
  paths.insert(std::ranges::lower_bound(paths, path), path);
  if (!homes_.contains(key)) uncovered_.insert(path);
  Put(key, std::move(paths));
}

void Coverage::Remove(const std::string& path, const FileNode& file) {
  if (file.standing == FileStanding::kUnread) unread_.erase(path);
  if (file.standing != FileStanding::kIndexed) return;
  const Digest key = ContentKey(file);
  std::vector<std::string> paths = Take(key);
  paths.erase(std::ranges::lower_bound(paths, path));
  uncovered_.erase(path);
  Put(key, std::move(paths));
}

std::vector<std::string> Coverage::Take(const Digest& key) {
  const auto home = homes_.find(key);
  if (home == homes_.end()) {
    auto node = homeless_.extract(key);
    return node ? std::move(node.mapped()) : std::vector<std::string>();
  }
  const auto [covered, ordinal] = home->second;
  if (!covered->paths[ordinal].empty()) {
    covered->live_bytes -= covered->segment->contents()[ordinal].size_bytes;
  }
  return std::exchange(covered->paths[ordinal], {});
}

void Coverage::Put(const Digest& key, std::vector<std::string> paths) {
  if (paths.empty()) return;
  const auto home = homes_.find(key);
  if (home == homes_.end()) {
    homeless_.emplace(key, std::move(paths));
    return;
  }
  const auto [covered, ordinal] = home->second;
  covered->live_bytes += covered->segment->contents()[ordinal].size_bytes;
  covered->paths[ordinal] = std::move(paths);
}

void Coverage::Admit(CoveredSegment& covered) {
  const std::span<const SegmentContent> contents = covered.segment->contents();
  for (uint32_t ordinal = 0; ordinal < contents.size(); ++ordinal) {
    const Digest& key = contents[ordinal].key;
    std::vector<std::string> paths = Take(key);
    for (const std::string& path : paths) uncovered_.erase(path);
    homes_[key] = {&covered, ordinal};
    Put(key, std::move(paths));
  }
}

// It reads nothing of the segment, whose file may have been cut short.
void Coverage::Evict(CoveredSegment& covered) {
  std::erase_if(homes_, [&](auto& home) {
    if (home.second.segment != &covered) return false;
    std::vector<std::string>& paths = covered.paths[home.second.ordinal];
    uncovered_.insert(paths.begin(), paths.end());
    if (!paths.empty()) homeless_.emplace(home.first, std::move(paths));
    return true;
  });
}

void Coverage::Follow(const Segments& segments) {
  std::vector<std::unique_ptr<CoveredSegment>> former = std::exchange(segments_, {});
  std::vector<CoveredSegment*> added;
  for (const auto& segment : segments) {
    const auto known = std::ranges::find_if(
        former, [&](const auto& covered) { return covered && covered->segment == segment; });
    if (known != former.end()) {
      segments_.push_back(std::move(*known));
      continue;
    }
    segments_.push_back(std::make_unique<CoveredSegment>());
    added.push_back(segments_.back().get());
    added.back()->segment = segment;
    added.back()->paths.resize(segment->contents().size());
  }
  for (const auto& gone : former) {
    if (gone) Evict(*gone);
  }
  for (CoveredSegment* covered : added) Admit(*covered);
}

}  // namespace caret
