// What a search must know of the paths at which a worktree has one segment's contents.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "index/search/path_rules.h"
#include "index/search/terms.h"
#include "index/store/coverage.h"

namespace caret {

struct SegmentPaths {
  struct File {
    uint32_t ordinal = 0;
    uint32_t copy = 0;  // Among the content's paths.
    PathSort sort = PathSort::kPlain;
  };
  struct Term {
    TermKey key = 0;
    uint32_t file = 0;
    bool in_file_name = false;
  };

  std::span<const Term> TermsIn(TermRange range) const;

  std::shared_ptr<const Segment> segment;
  uint64_t fingerprint = 0;  // Of the paths that this was made from.
  std::vector<File> files;   // Those that have chunks, by ordinal.
  std::vector<Term> terms;   // By key, and once for each file.
  uint32_t live_chunks = 0;
  std::vector<bool> live;  // By chunk. Empty if all are.
};

// Works out afresh only the segments whose paths have changed. Any thread may call it.
class SegmentPathCache {
 public:
  // One for each of the coverage's segments.
  std::vector<std::shared_ptr<const SegmentPaths>> For(const Coverage& coverage);

 private:
  std::mutex mutex_;
  Snapshot tree_;
  std::vector<uint64_t> live_bytes_;
  std::vector<std::shared_ptr<const SegmentPaths>> known_;
};

}  // namespace caret
