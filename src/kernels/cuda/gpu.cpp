#include "kernels/cuda/gpu.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace caret::cuda {
namespace {

constexpr int kOldestArchitecture = 75;

// As cuda.h numbers them.
constexpr int kMemoryKilohertzAttribute = 36;
constexpr int kBusBitsAttribute = 37;
constexpr int kMajorAttribute = 75;
constexpr int kMinorAttribute = 76;
constexpr unsigned kNonBlockingStream = 1;
constexpr int kThreadLocalCapture = 1;

}  // namespace

Gpu::Gpu() {
  driver_.Check(driver_.get_device(&device_, 0), "be found");
  std::array<char, 256> name{};
  driver_.Check(driver_.device_name(name.data(), name.size() - 1, device_), "give its name");
  name_ = name.data();
  architecture_ = 10 * Attribute(kMajorAttribute) + Attribute(kMinorAttribute);
  if (architecture_ < kOldestArchitecture) {
    throw Error(
        Code::kUnsupported,
        "{} has compute capability {:.1f}, and Caret needs 7.5 (a GeForce 16 or 20) or later",
        name_, architecture_ / 10.0);
  }

  Handle handle = nullptr;
  driver_.Check(driver_.retain_context(&handle, device_), "start");
  context_ = {handle, [this](Handle /*context*/) { driver_.release_context(device_); }};
  const CurrentContext current = Enter();
  library_ = Own(driver_.LoadKernels(), driver_.unload_library);
  driver_.Check(driver_.create_stream(&handle, kNonBlockingStream), "make a stream");
  stream_ = Own(handle, driver_.destroy_stream);
}

std::shared_ptr<void> Gpu::Own(Handle handle, int (*destroy)(Handle)) const {
  return {handle, [this, destroy](Handle owned) {
            const CurrentContext current = Enter();
            destroy(owned);
          }};
}

int Gpu::Attribute(int attribute) const {
  int value = 0;
  driver_.Check(driver_.device_attribute(&value, attribute, device_), "describe itself");
  return value;
}

size_t Gpu::FreeBytes() const {
  const CurrentContext current = Enter();
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  driver_.Check(driver_.memory_info(&free_bytes, &total_bytes), "count its memory");
  return free_bytes;
}

double Gpu::PeakBytesPerSecond() const {
  return 2e3 * Attribute(kMemoryKilohertzAttribute) * Attribute(kBusBitsAttribute) / 8;
}

Gpu::Memory Gpu::Allocate(size_t bytes) const {
  const CurrentContext current = Enter();
  void* memory = nullptr;
  driver_.Check(driver_.allocate(&memory, std::max<size_t>(bytes, 1)), "give memory");
  return {static_cast<std::byte*>(memory), [this](std::byte* owned) {
            const CurrentContext then = Enter();
            driver_.wait_for_stream(stream_.get());
            driver_.free(owned);
          }};
}

void Gpu::Upload(void* to, const void* from, size_t bytes) const {
  if (bytes == 0) return;
  const CurrentContext current = Enter();
  driver_.Check(driver_.upload(to, from, bytes, stream_.get()), "take data");
}

void Gpu::Download(void* to, const void* from, size_t bytes) const {
  const CurrentContext current = Enter();
  driver_.Check(driver_.download(to, from, bytes, stream_.get()), "give its results");
  Wait();
}

void Gpu::Copy(void* to, const void* from, size_t bytes) const {
  const CurrentContext current = Enter();
  driver_.Check(driver_.copy(to, from, bytes, stream_.get()), "copy memory");
}

void Gpu::Zero(void* to, size_t bytes) const {
  const CurrentContext current = Enter();
  driver_.Check(driver_.fill(to, 0, bytes, stream_.get()), "clear memory");
}

void Gpu::Wait() const {
  const CurrentContext current = Enter();
  driver_.Check(driver_.wait_for_stream(stream_.get()), "finish its work");
}

void Gpu::Launch(const char* kernel, Grid grid, int threads, void* arguments) {
  const CurrentContext current = Enter();
  Handle& handle = kernels_[kernel];
  if (handle == nullptr) handle = driver_.FindKernel(library_.get(), kernel);
  driver_.Check(driver_.launch(handle, grid.x, grid.y, grid.z, threads, 1, 1, 0, stream_.get(),
                               &arguments, nullptr),
                "start a kernel");
}

Gpu::Graph Gpu::Record(const std::function<void()>& work) const {
  const CurrentContext current = Enter();
  driver_.Check(driver_.begin_capture(stream_.get(), kThreadLocalCapture), "record a graph");
  Handle graph = nullptr;
  try {
    work();
  } catch (...) {
    if (driver_.end_capture(stream_.get(), &graph) == 0) driver_.destroy_graph(graph);
    throw;
  }
  driver_.Check(driver_.end_capture(stream_.get(), &graph), "record a graph");
  const std::shared_ptr<void> recorded = Own(graph, driver_.destroy_graph);
  Handle runnable = nullptr;
  driver_.Check(driver_.instantiate_graph(&runnable, graph, 0), "prepare a graph");
  return Own(runnable, driver_.destroy_runnable);
}

void Gpu::Replay(const Graph& graph) const {
  const CurrentContext current = Enter();
  driver_.Check(driver_.launch_graph(graph.get(), stream_.get()), "start a graph");
}

}  // namespace caret::cuda
