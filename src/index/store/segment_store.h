// A folder of segments of one kind. Any thread, and any number of processes, may use it at once:
// files only appear and vanish whole, and the worst that a race does is index something twice.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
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
             std::span<const std::string> paths, const std::stop_token& stop,
             const std::function<void(uint64_t bytes)>& on_file = {});

  void Drop(const std::filesystem::path& segment_path);

  // Deletes what killed processes and other versions left behind.
  void Sweep();

 private:
  struct Opened {
    FileStamp stamp;
    std::shared_ptr<const Segment> segment;
  };

  SegmentKind kind_;
  std::filesystem::path folder_;
  std::mutex mutex_;
  std::map<std::filesystem::path, Opened> open_;
  std::set<std::filesystem::path> dropped_;  // Those that could not be deleted.
};

// The file's bytes, if they are still the content that `key` names.
std::optional<std::string> ReadContent(const std::filesystem::path& path, const Digest& key);

// Cuts `paths`, in their order, into runs that each fill at most `source_bytes`. Of files with one
// content, only the first is kept.
std::vector<std::vector<std::string>> SplitIntoBatches(const Snapshot& tree,
                                                       std::vector<std::string> paths,
                                                       uint64_t source_bytes);

}  // namespace caret
