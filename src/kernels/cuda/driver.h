// The functions of NVIDIA's driver that we call, loaded on first use.
//
// They are declared here so that Caret builds without CUDA's headers. The emulator is compiled
// against the real cuda.h, so every test that runs through it checks these names and arguments.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/shared_library.h"

namespace caret::cuda {

using Handle = void*;

// Throws kUnsupported without a driver, a GPU, or kernels that the driver can run.
// CARET_CUDA_DRIVER names another library, such as the emulator.
struct Driver {
  Driver();

  // Throws kOutOfMemory or kIo unless `result` is success. `action` follows "the GPU could not".
  void Check(int result, const char* action) const;

  // Those of KernelImage(). They serve every context, and stay until unload_library.
  Handle LoadKernels() const;
  Handle FindKernel(Handle kernels, const char* name) const;

  SharedLibrary library;
  int (*error_text)(int result, const char** text);
  int (*get_device)(int* device, int ordinal);
  int (*device_name)(char* name, int room, int device);
  int (*device_attribute)(int* value, int attribute, int device);
  int (*pointer_attribute)(void* value, int attribute, const void* pointer);
  int (*retain_context)(Handle* context, int device);
  int (*release_context)(int device);
  int (*push_context)(Handle context);
  int (*pop_context)(Handle* context);
  int (*load_library)(Handle* kernels, const void* image, void*, void**, unsigned, void*, void**,
                      unsigned);
  int (*unload_library)(Handle kernels);
  int (*get_kernel)(Handle* kernel, Handle kernels, const char* name);
  int (*launch)(Handle kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                unsigned block_y, unsigned block_z, unsigned shared_bytes, Handle stream,
                void** arguments, void** extra);
  int (*memory_info)(size_t* free_bytes, size_t* total_bytes);
  int (*allocate)(void** memory, size_t bytes);
  int (*free)(void* memory);
  int (*upload)(void* to, const void* from, size_t bytes, Handle stream);
  int (*download)(void* to, const void* from, size_t bytes, Handle stream);
  int (*copy)(void* to, const void* from, size_t bytes, Handle stream);
  int (*fill)(void* to, unsigned char value, size_t bytes, Handle stream);
  int (*create_stream)(Handle* stream, unsigned flags);
  int (*destroy_stream)(Handle stream);
  int (*wait_for_stream)(Handle stream);
  int (*begin_capture)(Handle stream, int mode);
  int (*end_capture)(Handle stream, Handle* graph);
  int (*instantiate_graph)(Handle* runnable, Handle graph, unsigned long long flags);
  int (*destroy_graph)(Handle graph);
  int (*launch_graph)(Handle runnable, Handle stream);
  int (*destroy_runnable)(Handle runnable);
};

// Throws as Driver does. It takes none of the GPU's memory.
void RequireGpu();

// "NAME=VALUE" for each variable that chooses the GPU and is set, if only to nothing.
std::vector<std::string> GpuVariables();

// Makes a context the calling thread's for a while.
class CurrentContext {
 public:
  CurrentContext(const Driver& driver, Handle context) : driver_(driver) {
    is_pushed_ = driver.push_context(context) == 0;  // If not, the next call says why.
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext() {
    if (Handle context = nullptr; is_pushed_) driver_.pop_context(&context);
  }

 private:
  const Driver& driver_;
  bool is_pushed_;
};

}  // namespace caret::cuda
