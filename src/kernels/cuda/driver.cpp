#include "kernels/cuda/driver.h"

#include <cstdlib>

#include "base/environment.h"
#include "base/error.h"
#include "kernels/cuda/images.h"

namespace caret::cuda {
namespace {

constexpr int kOutOfMemoryResult = 2;
constexpr int kNoDeviceResult = 100;
constexpr int kFirstLastingResult = 700;
constexpr const char* kOrCpu = "or leave out --device cuda";

SharedLibrary OpenDriver() {
  const std::string name = GetEnv("CARET_CUDA_DRIVER").value_or("libcuda.so.1");
  try {
    return {{name.c_str()}, "a newer NVIDIA driver"};
  } catch (const Error&) {
    throw Error(Code::kUnsupported,
                "there is no NVIDIA driver here ({} does not load). Install one, {}", name, kOrCpu);
  }
}

}  // namespace

Driver::Driver() : library(OpenDriver()) {
  const auto find = [this]<class Function>(Function*& function, const char* name) {
    function = library.Find<Function>(name);
  };
  find(error_text, "cuGetErrorString");
  const int started = library.Find<int(unsigned)>("cuInit")(0);
  if (started == kNoDeviceResult) {
    throw Error(Code::kUnsupported,
                "the NVIDIA driver finds no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES, {}",
                kOrCpu);
  }
  Check(started, "start");
  if (KernelImage().empty()) {
    throw Error(
        Code::kUnsupported,
        "this Caret was built without CUDA kernels. Run 'make cuda' in its source folder, {}",
        kOrCpu);
  }
  int version = 0;
  Check(library.Find<int(int*)>("cuDriverGetVersion")(&version), "give its driver's version");
  if (version / 1000 < ToolkitMajorVersion()) {
    throw Error(Code::kUnsupported,
                "the NVIDIA driver supports CUDA {}.{}, and this build's kernels need {}.0. Update "
                "the driver, {}",
                version / 1000, version % 1000 / 10, ToolkitMajorVersion(), kOrCpu);
  }

  find(get_device, "cuDeviceGet");
  find(device_name, "cuDeviceGetName");
  find(device_attribute, "cuDeviceGetAttribute");
  find(pointer_attribute, "cuPointerGetAttribute");
  find(retain_context, "cuDevicePrimaryCtxRetain");
  find(release_context, "cuDevicePrimaryCtxRelease_v2");
  find(push_context, "cuCtxPushCurrent_v2");
  find(pop_context, "cuCtxPopCurrent_v2");
  find(load_library, "cuLibraryLoadData");
  find(unload_library, "cuLibraryUnload");
  find(get_kernel, "cuLibraryGetKernel");
  find(launch, "cuLaunchKernel");
  find(memory_info, "cuMemGetInfo_v2");
  find(allocate, "cuMemAlloc_v2");
  find(free, "cuMemFree_v2");
  find(upload, "cuMemcpyHtoDAsync_v2");
  find(download, "cuMemcpyDtoHAsync_v2");
  find(copy, "cuMemcpyDtoDAsync_v2");
  find(fill, "cuMemsetD8Async");
  find(create_stream, "cuStreamCreate");
  find(destroy_stream, "cuStreamDestroy_v2");
  find(wait_for_stream, "cuStreamSynchronize");
  find(begin_capture, "cuStreamBeginCapture_v2");
  find(end_capture, "cuStreamEndCapture");
  find(instantiate_graph, "cuGraphInstantiateWithFlags");
  find(destroy_graph, "cuGraphDestroy");
  find(launch_graph, "cuGraphLaunch");
  find(destroy_runnable, "cuGraphExecDestroy");
}

void Driver::Check(int result, const char* action) const {
  if (result == 0) return;
  const char* text = nullptr;
  if (error_text(result, &text) != 0) text = "an unknown error";
  throw Error(
      result == kOutOfMemoryResult ? Code::kOutOfMemory : Code::kIo,
      "the GPU could not {}: {} (CUDA error {}){}", action, text, result,
      result >= kFirstLastingResult
          ? ". It stays unusable until Caret starts again; to end its daemons: caret daemon stop"
          : "");
}

std::vector<std::string> GpuVariables() {
  std::vector<std::string> variables;
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CARET_CUDA_DRIVER"}) {
    if (const char* value = std::getenv(name))
      variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

void RequireGpu() { const Driver driver; }

Handle Driver::LoadKernels() const {
  Handle kernels = nullptr;
  Check(load_library(&kernels, KernelImage().data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "load Caret's kernels");
  return kernels;
}

Handle Driver::FindKernel(Handle kernels, const char* name) const {
  Handle kernel = nullptr;
  Check(get_kernel(&kernel, kernels, name), "find one of Caret's kernels");
  return kernel;
}

}  // namespace caret::cuda
