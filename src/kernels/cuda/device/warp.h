// What the kernels share: wide loads, and sums across a warp.
//
// Every lane of a warp must reach each of these sums. A butterfly adds the same pairs in every
// lane, so all lanes get the same bits.
#pragma once

#include "kernels/cuda/arguments.h"
#include "kernels/cuda/device/ptx.h"

namespace caret::cuda {

inline constexpr unsigned kAllLanes = 0xFFFFFFFF;

// Loaded by one instruction, so its address must be a multiple of its size.
template <class Value, int kCount>
struct alignas(sizeof(Value) * kCount) Wide {
  Value at[kCount];
};
using Words = Wide<uint32_t, 4>;

template <class Value>
__device__ __forceinline__ Value Read(const void* from) {
  return *static_cast<const Value*>(from);
}

__device__ __forceinline__ int Lane() { return static_cast<int>(threadIdx.x % kWarpLanes); }
__device__ __forceinline__ int Warp() { return static_cast<int>(threadIdx.x / kWarpLanes); }
__device__ __forceinline__ int Least(int a, int b) { return a < b ? a : b; }
__device__ __forceinline__ int CountOf(int total, int size) { return (total + size - 1) / size; }
__device__ __forceinline__ float* RowOf(const Floats& rows, int row) {
  return rows.data + row * rows.stride;
}

// Over each run of `lanes` lanes.
template <class Number>
__device__ __forceinline__ Number WarpSum(Number value, int lanes = kWarpLanes) {
  CARET_UNROLLED for (int step = lanes / 2; step > 0; step /= 2) {
    value += __shfl_xor_sync(kAllLanes, value, step);
  }
  return value;
}

// Skips NaNs.
__device__ __forceinline__ float WarpLargest(float value) {
  CARET_UNROLLED for (int step = kWarpLanes / 2; step > 0; step /= 2) {
    value = fmaxf(value, __shfl_xor_sync(kAllLanes, value, step));
  }
  return value;
}

// Each lane brings one value of a group. The codes are those that the CPU would give.
__device__ __forceinline__ void WriteInput(const Inputs& inputs, int row, int group, float value) {
  const float largest = WarpLargest(fabsf(value));
  const int code = __float2int_rn(value * (largest > 1e-30F ? 127 / largest : 0));
  const int own_half = WarpSum(code, kWarpLanes / 2);
  const int other_half = __shfl_xor_sync(kAllLanes, own_half, kWarpLanes / 2);

  const size_t first = row * inputs.stride + group * kGroupColumns;
  inputs.floats[first + Lane()] = value;
  QuantizedGroup& out = inputs.groups[first / kGroupColumns];
  out.codes[Lane()] = static_cast<int8_t>(code);
  if (Lane() != 0) return;
  out.scale = largest / 127;
  out.sum = static_cast<float>(own_half + other_half);
  out.half_sums[0] = own_half;
  out.half_sums[1] = other_half;
}

}  // namespace caret::cuda
