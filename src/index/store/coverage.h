// The thin layer of one worktree over the segments that all worktrees share: which of their
// contents are here, at which paths, and which files they lack.
//
// Any number of threads may read at once, while none calls Advance().
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "index/store/segment.h"
#include "index/tree/snapshot.h"

namespace caret {

using Segments = std::vector<std::shared_ptr<const Segment>>;

// Of the file's bytes and of its extension, which decides how they are parsed.
Digest ContentKey(const FileNode& file);

struct CoveredSegment {
  std::shared_ptr<const Segment> segment;
  // By ordinal, and sorted. Empty for a content that is not in this worktree, or that a newer
  // segment covers.
  std::vector<std::vector<std::string>> paths;
  uint64_t live_bytes = 0;  // Of the contents that have paths.
};

class Coverage {
 public:
  // Takes time in proportion to what has changed in either.
  void Advance(const Snapshot& tree, const Segments& segments);
  // Whether that would change nothing.
  bool IsAt(const Snapshot& tree, const Segments& segments) const;

  const Snapshot& tree() const { return tree_; }
  // Oldest first.
  std::span<const std::unique_ptr<CoveredSegment>> segments() const { return segments_; }
  // Files of FileStanding::kIndexed whose present content no segment covers.
  const std::set<std::string>& uncovered() const { return uncovered_; }
  // Files of FileStanding::kUnread.
  const std::set<std::string>& unread() const { return unread_; }

 private:
  struct Home {
    CoveredSegment* segment = nullptr;
    uint32_t ordinal = 0;
  };

  void Add(const std::string& path, const FileNode& file);
  void Remove(const std::string& path, const FileNode& file);
  // The paths of a content leave its home, or `homeless_`, and go back to where it then lives.
  std::vector<std::string> Take(const Digest& key);
  void Put(const Digest& key, std::vector<std::string> paths);
  void Follow(const Segments& segments);
  void Admit(CoveredSegment& covered);
  void Evict(CoveredSegment& covered);

  Snapshot tree_;
  std::vector<std::unique_ptr<CoveredSegment>> segments_;
  std::unordered_map<Digest, Home, DigestHash> homes_;
  std::unordered_map<Digest, std::vector<std::string>, DigestHash> homeless_;
  std::set<std::string> uncovered_;
  std::set<std::string> unread_;
};

}  // namespace caret
