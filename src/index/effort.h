// How a piece of indexing is to be done: for whom, in what order, and until when.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/progress.h"

namespace caret {

enum class Urgency : uint8_t { kAwaited, kIdle };

struct Effort {
  Urgency urgency = Urgency::kAwaited;
  std::string near;  // Files close to this come first.
  Progress& progress;
  std::stop_token stop;

  // Calls task(index) for each index below `count`, in order, on up to `threads` threads.
  void Run(size_t count, int threads, const std::function<void(size_t index)>& task) const;
};

// Orders paths by how much they share with `near`, and then as bytes.
bool IsNearer(std::string_view one, std::string_view other, std::string_view near);

// Adds up the progress of several threads.
class Tally {
 public:
  Tally(Progress& progress, std::string task, uint64_t total_bytes)
      : progress_(progress), task_(std::move(task)), total_bytes_(total_bytes) {}

  void Add(uint64_t bytes);
  void Finish();

 private:
  Progress& progress_;
  std::string task_;
  uint64_t total_bytes_;
  std::mutex mutex_;
  uint64_t done_bytes_ = 0;
};

}  // namespace caret
