// A folder of segments of one kind. Any thread, and any number of processes, may use it at once:
// files only appear and vanish whole, and the worst that a race does is index something twice.
#pragma once

#include <filesystem>
#include <mutex>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "index/store/coverage.h"
#include "index/store/segment_kind.h"

namespace caret {

class SegmentStore {
 public:
  // Makes no file yet. Each version of the format has its own folder beneath `folder`.
  SegmentStore(const std::filesystem::path& folder, const SegmentKind& kind);

  const SegmentKind& kind() const { return kind_; }

  // Oldest first. It looks at the folder, and deletes the files that are damaged.
  Segments List();

  // Makes one segment of those files of `tree`, which are read from beneath `root`. A file that is
  // no longer as in `tree` is left out.
  void Build(const std::filesystem::path& root, const Snapshot& tree,
             std::span<const std::string> paths, const std::stop_token& stop);

  void Drop(const std::filesystem::path& segment_path);

  // Deletes what killed processes and other versions left behind.
  void Sweep();

 private:
  SegmentKind kind_;
  std::filesystem::path folder_;
  std::mutex mutex_;
  Segments open_;
};

// Cuts `paths`, in their order, into runs that each fill at most `source_bytes`.
std::vector<std::vector<std::string>> SplitIntoBatches(const Snapshot& tree,
                                                       std::vector<std::string> paths,
                                                       uint64_t source_bytes);

}  // namespace caret
