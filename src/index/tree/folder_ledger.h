// Knows how a change in each folder would be noticed: by a watch, or only by looking.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/os/watcher.h"
#include "index/tree/file_tree.h"
#include "index/tree/live_folder.h"

namespace caret {

struct WatchReport {
  size_t unwatched_folders = 0;
  size_t polled_entries = 0;  // What each pass has to look at.
  std::vector<std::string> problems;
};

class FolderLedger {
 public:
  explicit FolderLedger(const FileTreeOptions& options);

  // Null if none was asked for or could be started.
  const FolderWatcher* watcher() const { return watcher_.get(); }

  // Before a pass: marks each folder that may have changed, as the events tell, and by looking
  // wherever there would be none.
  void MarkChanges(LiveFolder& root);

  // These three are for a pass's tasks, on any thread. Watch() comes before the folder is listed,
  // and Record() after.
  void Watch(LiveFolder& folder, int descriptor);
  void Record(LiveFolder& folder);
  void Forget(LiveFolder& folder);

  // After a pass: gives back the watches that are not needed, or that other programs may need.
  void Tidy(LiveFolder& root);
  WatchReport Report() const;

 private:
  void MarkEvents(const std::vector<WatchEvent>& events);
  bool GivesEvents(const LiveFolder& folder, int descriptor);
  void Detach(LiveFolder& folder);
  void Shed(LiveFolder& folder, size_t& excess);

  std::unique_ptr<FolderWatcher> watcher_;
  std::string failure_;
  size_t max_watches_ = 0;

  std::mutex mutex_;
  // A folder that is mounted twice, or was just renamed, shares its watch.
  std::unordered_map<int, std::vector<LiveFolder*>> by_watch_;
  std::vector<int> maybe_unused_;
  std::unordered_map<uint64_t, bool> gives_events_;  // By device.
  std::unordered_set<LiveFolder*> attended_;         // Those for which events are not enough.
};

}  // namespace caret
