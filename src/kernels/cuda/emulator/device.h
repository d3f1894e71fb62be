// The emulated GPU's memory and streams.
//
// New memory is all NaNs, and ends at a page that may not be touched. Work on a stream waits until
// someone needs its result, as it may on a real one.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace caret::cuda::emulator {

// CARET_EMULATED_GPU holds settings such as "sm=75,megabytes=64". The others are "gpus",
// "driver" (13000 for CUDA 13.0) and "faulty".
int Setting(const std::string& name, int fallback);

class Memory {
 public:
  size_t total_bytes() const;
  size_t free_bytes() const;
  // Null if there is too little.
  std::byte* Allocate(size_t bytes);
  bool Free(const std::byte* memory);
  // Whether the bytes all lie in one allocation.
  bool Holds(const void* memory, size_t bytes) const;

 private:
  struct Allocation {
    size_t bytes;
    std::byte* mapping;
    size_t mapped_bytes;
  };

  std::map<const std::byte*, Allocation> allocations_;
  size_t used_bytes_ = 0;
};

// Each returns what was wrong, if anything.
using Work = std::vector<std::function<std::string()>>;

struct Stream {
  Work queued;
  Work recorded;
  bool is_recording = false;
};

}  // namespace caret::cuda::emulator
