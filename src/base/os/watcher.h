// Tells which names have changed in some folders. It needs inotify; elsewhere nothing can be
// watched, and says so.
//
// A change is in the kernel's queue before the call that made it returns, so Take() misses none
// that came before it. Writes through a mapping show only once the file is closed, and writes
// through a hard link only in that link's folder. Any thread may call any method.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/file.h"

namespace caret {

struct WatchEvent {
  int watch = -1;
  std::string name;  // Empty if the watched folder itself was changed, moved or removed.
  // Not 0 if `name` is a folder that was renamed. The events for its two names share the number,
  // and the old name comes first.
  uint32_t move = 0;

  bool operator==(const WatchEvent&) const = default;
};

struct WatchNews {
  std::vector<WatchEvent> events;
  bool overflowed = false;  // Events were lost, so anything may have changed.
};

class FolderWatcher {
 public:
  // A thread empties the kernel's small queue into one of `max_events`, and calls `on_change`
  // soon after each change, at most a hundred times a second.
  FolderWatcher(size_t max_events, std::function<void()> on_change);
  ~FolderWatcher();

  // The limit for all of this user's programs together.
  static size_t SystemWatchLimit();

  // False for a file system that others can change with no event here: NFS, SMB, FUSE, 9p.
  static bool GivesEvents(int descriptor);

  // Why nothing can be watched, or empty.
  const std::string& failure() const { return failure_; }

  // Watches the entries of one folder. A folder that is watched already keeps its number.
  // Fails with -1 and errno, which is ENOSPC if the user has no watches left.
  int Add(const std::string& folder);
  void Remove(int watch);

  // All that has happened since the last call.
  WatchNews Take();

  // About how many events Take() would give; SIZE_MAX after an overflow. Never waits.
  size_t backlog() const { return backlog_; }

 private:
  void Drain();
  void Listen();
  void Wake() const;

  const size_t max_events_;
  const std::function<void()> on_change_;
  std::string failure_;
  Descriptor queue_;
  Descriptor wake_;
  std::mutex mutex_;  // Held from reading the queue until its events are in `news_`.
  WatchNews news_;
  std::atomic<size_t> backlog_ = 0;
  std::atomic<bool> untold_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread listener_;
};

}  // namespace caret
