// The instructions that C++ cannot say. The emulator has a function of its own for each.
//
// In the matrix instructions, lane 4g + t holds: of A, four bytes (or two halves) of row g from
// column 4t (2t); of B, the same of column g; and of C, columns 2t and 2t + 1 of row g. Further
// registers of A and C hold row g + 8, and then those of A and B hold the next 16 bytes.
#pragma once

#ifndef __CUDACC__
#include "kernels/cuda/emulator/builtins.h"
#else

#include <cstdint>

#define CARET_UNROLLED _Pragma("unroll")
#define CARET_UNROLLED_BY(count) CARET_PRAGMA(unroll count)
#define CARET_PRAGMA(text) _Pragma(#text)
// The registers are cut down until so many `blocks` fit on a multiprocessor.
#define CARET_KERNEL(name, threads, blocks)                     \
  extern "C" __global__ void __launch_bounds__(threads, blocks) \
      name(const __grid_constant__ name##Arguments arguments)

namespace caret::cuda::ptx {

// 75 for sm_75.
__device__ constexpr int Architecture() {
#ifdef __CUDA_ARCH__
  return __CUDA_ARCH__ / 10;
#else
  return 0;
#endif
}

__device__ __forceinline__ float HalfToFloat(uint16_t half) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
  return value;
}

__device__ __forceinline__ uint16_t FloatToHalf(float value) {
  uint16_t half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half;
}

__device__ __forceinline__ void MmaBytes8x8x16(int& c0, int& c1, uint32_t a, uint32_t b) {
  asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
               : "+r"(c0), "+r"(c1)
               : "r"(a), "r"(b));
}

__device__ __forceinline__ void MmaHalves16x8x8(float (&c)[4], uint32_t a0, uint32_t a1,
                                                uint32_t b) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
      "{%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a0), "r"(a1), "r"(b));
}

// From sm_80.
__device__ __forceinline__ void MmaBytes16x8x16(int (&c)[4], uint32_t a0, uint32_t a1, uint32_t b) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
      "{%0,%1,%2,%3};"
      : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
      : "r"(a0), "r"(a1), "r"(b));
#else
  __trap();
#endif
}

// From sm_80.
__device__ __forceinline__ void MmaBytes16x8x32(int (&c)[4], const uint32_t (&a)[4],
                                                const uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
  __trap();
#endif
}

// From sm_89.
__device__ __forceinline__ void MmaE4M3(float (&c)[4], const uint32_t (&a)[4],
                                        const uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 890
  asm volatile(
      "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
  __trap();
#endif
}

// From sm_89. The instruction puts its first operand in the high byte.
__device__ __forceinline__ uint16_t PairToE4M3(float low, float high) {
  uint16_t codes = 0;
#if __CUDA_ARCH__ >= 890
  asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(codes) : "f"(high), "f"(low));
#else
  __trap();
#endif
  return codes;
}

}  // namespace caret::cuda::ptx

#endif
