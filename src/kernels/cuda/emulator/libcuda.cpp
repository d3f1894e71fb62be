// As much of NVIDIA's driver as Caret calls, declared by the real cuda.h. It refuses what the real
// one documents as an error: a call with no context, a pointer to the wrong memory, a grid too
// large, a wait inside a recording.

#include <cuda.h>

#include <cstdio>
#include <cstring>
#include <memory>
#include <mutex>
#include <utility>

#include "kernels/cuda/emulator/device.h"
#include "kernels/cuda/emulator/warps.h"

namespace caret::cuda::emulator {
namespace {

constexpr uint32_t kFatbinMagic = 0xBA55ED50;

struct Device {
  std::mutex mutex;
  Memory memory;
  Stream default_stream;
  int users = 0;
  std::string fault;  // It stays until the last user lets go.
  long graph_launches = 0;
};

Device& TheDevice() {
  static auto& device = *new Device;
  return device;
}

thread_local int pushed_contexts = 0;

template <class Call>
CUresult InContext(const Call& call) {
  const std::scoped_lock lock(TheDevice().mutex);
  if (pushed_contexts == 0) return CUDA_ERROR_INVALID_CONTEXT;
  return TheDevice().fault.empty() ? call(TheDevice()) : CUDA_ERROR_LAUNCH_FAILED;
}

Stream& StreamOf(CUstream stream) {
  return stream != nullptr ? *reinterpret_cast<Stream*>(stream) : TheDevice().default_stream;
}

std::byte* Pointer(CUdeviceptr address) { return reinterpret_cast<std::byte*>(address); }

CUresult Drain(Stream& stream) {
  if (stream.is_recording) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  std::string& fault = TheDevice().fault;
  for (const auto& step : std::exchange(stream.queued, {})) {
    if (fault.empty()) fault = step();
  }
  return fault.empty() ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_FAILED;
}

CUresult Queue(CUstream handle, std::function<std::string()> step) {
  Stream& stream = StreamOf(handle);
  (stream.is_recording ? stream.recorded : stream.queued).push_back(std::move(step));
  return CUDA_SUCCESS;
}

// Copies from and to pageable memory wait for the stream.
CUresult Transfer(void* to, const void* from, const void* on_device, size_t bytes,
                  CUstream stream) {
  return InContext([&](Device& device) {
    if (!device.memory.Holds(on_device, bytes) ||
        device.memory.Holds(on_device == to ? from : to, 1)) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    const CUresult result = Drain(StreamOf(stream));
    if (result == CUDA_SUCCESS) std::memcpy(to, from, bytes);
    return result;
  });
}

template <class Value, class Given>
CUresult Give(Value* out, Given value) {
  *out = static_cast<Value>(value);
  return CUDA_SUCCESS;
}

}  // namespace
}  // namespace caret::cuda::emulator

using namespace caret::cuda::emulator;

// NOLINTBEGIN(readability-identifier-naming): these names are CUDA's.
#pragma GCC visibility push(default)
extern "C" {

long caret_emulator_graph_launches() { return TheDevice().graph_launches; }

CUresult cuInit(unsigned /*flags*/) {
  return Setting("gpus", 1) > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int* version) { return Give(version, Setting("driver", CUDA_VERSION)); }

CUresult cuGetErrorString(CUresult result, const char** text) {
  return Give(text, result == CUDA_ERROR_OUT_OF_MEMORY   ? "out of memory"
                    : result == CUDA_ERROR_LAUNCH_FAILED ? TheDevice().fault.c_str()
                                                         : "refused by the emulator");
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return ordinal == 0 ? Give(device, 0) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int room, CUdevice /*device*/) {
  std::snprintf(name, room, "Emulated GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return Give(value, Setting("sm", Machine().architecture) / 10);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return Give(value, Setting("sm", Machine().architecture) % 10);
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
      return Give(value, 1'000'000);
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
      return Give(value, 64);
    default:
      return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  const std::scoped_lock lock(TheDevice().mutex);
  const bool is_known = attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL &&
                        TheDevice().memory.Holds(Pointer(address), 1);
  return is_known ? Give(static_cast<int*>(value), 0) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  const std::scoped_lock lock(TheDevice().mutex);
  ++TheDevice().users;
  return Give(context, reinterpret_cast<CUcontext>(&TheDevice()));
}

CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) {
  const std::scoped_lock lock(TheDevice().mutex);
  if (--TheDevice().users == 0) TheDevice().fault.clear();
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  if (context != reinterpret_cast<CUcontext>(&TheDevice())) return CUDA_ERROR_INVALID_CONTEXT;
  ++pushed_contexts;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  if (pushed_contexts == 0) return CUDA_ERROR_INVALID_CONTEXT;
  --pushed_contexts;
  return Give(context, reinterpret_cast<CUcontext>(&TheDevice()));
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* /*jit_options*/,
                           void** /*jit_values*/, unsigned /*jit_count*/,
                           CUlibraryOption* /*options*/, void** /*values*/, unsigned /*count*/) {
  if (reinterpret_cast<uintptr_t>(image) % 8 != 0 || std::memcmp(image, &kFatbinMagic, 4) != 0) {
    return CUDA_ERROR_INVALID_IMAGE;
  }
  return Give(library, reinterpret_cast<CUlibrary>(&TheDevice()));
}

CUresult cuLibraryUnload(CUlibrary /*library*/) { return CUDA_SUCCESS; }

CUresult cuLibraryGetKernel(CUkernel* handle, CUlibrary /*library*/, const char* name) {
  auto* kernel = const_cast<Kernel*>(FindKernel(name));
  return kernel != nullptr ? Give(handle, reinterpret_cast<CUkernel>(kernel))
                           : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  return InContext([&](Device& /*device*/) {
    const Kernel& kernel = *reinterpret_cast<const Kernel*>(function);
    if (grid_x - 1 >= INT32_MAX || grid_y - 1 >= 65535 || grid_z - 1 >= 65535 ||
        block_x - 1 >= kernel.most_threads) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    if (block_y * block_z != 1 || shared_bytes > 0 || extra != nullptr)
      return CUDA_ERROR_NOT_SUPPORTED;
    const auto* given = static_cast<const std::byte*>(arguments[0]);
    const Machine machine = {Setting("sm", Machine().architecture), Setting("faulty", 0) != 0};
    return Queue(stream, [=, copy = std::vector(given, given + kernel.argument_bytes)] {
      const std::string fault =
          RunGrid(machine, {grid_x, grid_y, grid_z}, block_x, [&] { kernel.run(copy.data()); });
      return fault.empty() ? fault : std::string(kernel.name) + ": " + fault;
    });
  });
}

CUresult cuMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return InContext([&](Device& device) {
    *total_bytes = device.memory.total_bytes();
    return Give(free_bytes, device.memory.free_bytes());
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return InContext([&](Device& device) {
    if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    const std::byte* memory = device.memory.Allocate(bytes);
    if (memory == nullptr) return CUDA_ERROR_OUT_OF_MEMORY;
    return Give(address, reinterpret_cast<uintptr_t>(memory));
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  const std::scoped_lock lock(TheDevice().mutex);
  if (pushed_contexts == 0) return CUDA_ERROR_INVALID_CONTEXT;
  return TheDevice().memory.Free(Pointer(address)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return Transfer(Pointer(to), from, Pointer(to), bytes, stream);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return Transfer(to, Pointer(from), Pointer(from), bytes, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return InContext([&](Device& device) {
    if (!device.memory.Holds(Pointer(to), bytes) || !device.memory.Holds(Pointer(from), bytes) ||
        (to < from + bytes && from < to + bytes)) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    return Queue(stream, [=] {
      std::memcpy(Pointer(to), Pointer(from), bytes);
      return std::string();
    });
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  return InContext([&](Device& device) {
    if (!device.memory.Holds(Pointer(to), bytes)) return CUDA_ERROR_INVALID_VALUE;
    return Queue(stream, [=] {
      std::memset(Pointer(to), value, bytes);
      return std::string();
    });
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return InContext([&](Device& /*device*/) {
    if (flags != CU_STREAM_NON_BLOCKING) return CUDA_ERROR_NOT_SUPPORTED;
    return Give(stream, reinterpret_cast<CUstream>(new Stream));
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  delete reinterpret_cast<Stream*>(stream);
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  return InContext([&](Device& /*device*/) { return Drain(StreamOf(stream)); });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return InContext([&](Device& /*device*/) {
    if (stream == nullptr || mode != CU_STREAM_CAPTURE_MODE_THREAD_LOCAL ||
        std::exchange(StreamOf(stream).is_recording, true)) {
      return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  return InContext([&](Device& /*device*/) {
    Stream& stream = StreamOf(handle);
    if (!std::exchange(stream.is_recording, false)) return CUDA_ERROR_ILLEGAL_STATE;
    return Give(graph, reinterpret_cast<CUgraph>(new Work(std::exchange(stream.recorded, {}))));
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* runnable, CUgraph graph,
                                     unsigned long long /*flags*/) {
  return Give(runnable, reinterpret_cast<CUgraphExec>(new Work(*reinterpret_cast<Work*>(graph))));
}

CUresult cuGraphLaunch(CUgraphExec runnable, CUstream stream) {
  return InContext([&](Device& device) {
    ++device.graph_launches;
    for (const auto& step : *reinterpret_cast<Work*>(runnable)) Queue(stream, step);
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  delete reinterpret_cast<Work*>(graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec runnable) {
  delete reinterpret_cast<Work*>(runnable);
  return CUDA_SUCCESS;
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
