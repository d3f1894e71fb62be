// The first GPU that CUDA_VISIBLE_DEVICES leaves, with our kernels on it and one stream of work.
//
// One thread at a time, which may be any. Work is queued and runs in order; a kernel's failure is
// thrown by a later call. Everything throws as Driver does.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "kernels/cuda/driver.h"

namespace caret::cuda {

struct Grid {
  int x;
  int y = 1;
  int z = 1;
};

class Gpu {
 public:
  // Neither may outlive the Gpu.
  using Memory = std::shared_ptr<std::byte>;
  using Graph = std::shared_ptr<void>;

  Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  const std::string& name() const { return name_; }
  int architecture() const { return architecture_; }  // 90 for sm_90.
  size_t FreeBytes() const;
  double PeakBytesPerSecond() const;  // By the memory's clock and the width of its bus.

  // Aligned to 256 bytes, and not initialised.
  Memory Allocate(size_t bytes) const;
  // `from` may be reused at once.
  void Upload(void* to, const void* from, size_t bytes) const;
  // Waits for all that is queued.
  void Download(void* to, const void* from, size_t bytes) const;
  void Copy(void* to, const void* from, size_t bytes) const;
  void Zero(void* to, size_t bytes) const;
  void Wait() const;

  template <class Arguments>
  void Launch(Grid grid, int threads, Arguments arguments) {
    Launch(Arguments::kKernel, grid, threads, &arguments);
  }

  // Runs nothing. `work` may only Launch() and Zero().
  Graph Record(const std::function<void()>& work) const;
  void Replay(const Graph& graph) const;

 private:
  void Launch(const char* kernel, Grid grid, int threads, void* arguments);
  int Attribute(int attribute) const;
  CurrentContext Enter() const { return {driver_, context_.get()}; }
  std::shared_ptr<void> Own(Handle handle, int (*destroy)(Handle)) const;

  Driver driver_;
  int device_ = 0;
  std::string name_;
  int architecture_ = 0;
  std::shared_ptr<void> context_, library_, stream_;
  std::map<const char*, Handle> kernels_;
};

}  // namespace caret::cuda
