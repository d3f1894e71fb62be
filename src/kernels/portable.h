// For the few functions that both the CPU's kernels and CUDA's call.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define CARET_PORTABLE __host__ __device__ inline
#else
#define CARET_PORTABLE inline
#endif

namespace caret {

CARET_PORTABLE uint32_t BitsOf(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

CARET_PORTABLE float FloatOf(uint32_t bits) {
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace caret
