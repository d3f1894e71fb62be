// The GPU that tests run on: the emulator, or with CARET_TEST_GPU=1 the machine's own.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "support/support.h"

namespace caret {

class ChosenGpu {
 protected:
  static bool IsReal() { return std::getenv("CARET_TEST_GPU") != nullptr; }

  static std::string EmulatorPath() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path() /
           "../lib/libcaret_cuda_emulator.so";
  }

  // The architectures whose code differs, as settings of the emulator. A real GPU ignores them.
  static std::vector<const char*> Architectures() {
    return IsReal() ? std::vector{""} : std::vector{"sm=75", "sm=90"};
  }

  ScopedEnv driver{"CARET_CUDA_DRIVER", IsReal() ? nullptr : EmulatorPath().c_str()};
};

class GpuTest : public testing::Test, protected ChosenGpu {};

// For what only the emulator can be made to do.
class EmulatedGpuTest : public GpuTest {
 protected:
  ScopedEnv emulator{"CARET_CUDA_DRIVER", EmulatorPath().c_str()};
};

}  // namespace caret
