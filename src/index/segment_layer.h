// One worktree's side of one kind of segment: keeps its coverage current, and fills the gaps.
//
// Any thread may call any method. No lock is held while a segment is built.
#pragma once

#include <filesystem>
#include <functional>
#include <shared_mutex>
#include <span>
#include <string>
#include <vector>

#include "index/effort.h"
#include "index/store/segment_store.h"

namespace caret {

class SegmentLayer {
 public:
  // `latest` gives the newest snapshot, at once. `task` names the work for people.
  SegmentLayer(std::filesystem::path root, SegmentStore& store, std::function<Snapshot()> latest,
               std::string task);

  // Calls `use` with the coverage of the newest snapshot and segments. A segment that it finds
  // damaged is deleted before the exception goes on, so the caller can fill the gap and ask again.
  template <class Use>
  auto Read(const Use& use) {
    Advance();
    const std::shared_lock lock(mutex_);
    try {
      return use(std::as_const(coverage_));
    } catch (const DamagedSegment& damage) {
      store_.Drop(damage.path());
      throw;
    }
  }

  // Of the files that no segment covers.
  uint64_t MissingBytes();

  // Indexes those files, or the nearest `max_bytes` of those that are `wanted`.
  using Wanted = std::function<bool(const std::string& path, const FileNode& file)>;
  void Fill(const Effort& effort, uint64_t max_bytes = UINT64_MAX, const Wanted& wanted = {});

  // Deletes the segments that are damaged anywhere.
  void Verify();

  enum class Tidying : uint8_t {
    kRoutine,
    kForgetTheAbsent,  // Keeps nothing that none of the worktrees has.
  };
  // Replaces small and stale segments. `layers` are those of all known worktrees, over one store.
  static void Tidy(std::span<SegmentLayer* const> layers, Tidying tidying, const Effort& effort);

 private:
  void Advance();
  void Build(const Snapshot& tree, std::vector<std::string> paths, const Effort& effort,
             uint64_t max_bytes);
  void Rescue(const Segments& doomed, const Effort& effort);

  std::filesystem::path root_;
  SegmentStore& store_;
  std::function<Snapshot()> latest_;
  std::string task_;

  std::mutex advance_mutex_;
  std::shared_mutex mutex_;
  Coverage coverage_;
};

}  // namespace caret
