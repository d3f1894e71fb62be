// What CUDA C++ and device/ptx.h offer a kernel, for an ordinary compiler.
#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "kernels/cuda/emulator/warps.h"
#include "kernels/half.h"
#include "kernels/mxfp8.h"

#define CARET_UNROLLED
#define CARET_UNROLLED_BY(count)
#define CARET_KERNEL(name, threads, blocks)                                            \
  static_assert(std::string_view(name##Arguments::kKernel) == #name);                  \
  inline void name(const name##Arguments& arguments);                                  \
  inline const bool k##name##IsRegistered = ::caret::cuda::emulator::Register(         \
      {#name, (threads), sizeof(name##Arguments),                                      \
       [](const void* given) { name(*static_cast<const name##Arguments*>(given)); }}); \
  inline void name(const name##Arguments& arguments)

// NOLINTBEGIN(readability-identifier-naming): these names are CUDA's.
#define __device__
#define __forceinline__ inline
#define __shared__ static
#define threadIdx (::caret::cuda::emulator::position.thread)
#define blockIdx (::caret::cuda::emulator::position.block)
#define blockDim (::caret::cuda::emulator::position.block_size)
#define gridDim (::caret::cuda::emulator::position.grid_size)

inline void __syncthreads() { caret::cuda::emulator::Barrier(); }
inline void __syncwarp() {
  caret::cuda::emulator::Converge([](std::span<void* const, 32> /*operands*/) {}, nullptr);
}

template <class Value>
Value __shfl_sync(unsigned mask, Value value, int source) {
  namespace emulator = caret::cuda::emulator;
  if (mask != 0xFFFFFFFF) emulator::Trap("only shuffles of a whole warp are emulated");
  struct Operands {
    Value given, taken;
    int source;
  } own = {value, value, source & 31};
  emulator::Converge(
      [](std::span<void* const, 32> lanes) {
        if (emulator::CurrentMachine().has_faulty_shuffles) return;
        for (void* lane : lanes) {
          auto& operands = *static_cast<Operands*>(lane);
          operands.taken = static_cast<Operands*>(lanes[operands.source])->given;
        }
      },
      &own);
  return own.taken;
}

template <class Value>
Value __shfl_xor_sync(unsigned mask, Value value, int bits) {
  return __shfl_sync(mask, value, static_cast<int>(threadIdx.x) ^ bits);
}

inline int __dp4a(int a, int b, int sum) {
  for (int shift = 0; shift < 32; shift += 8) {
    sum += static_cast<int8_t>(a >> shift) * static_cast<int8_t>(b >> shift);
  }
  return sum;
}

inline int __float2int_rn(float value) {
  if (std::isnan(value)) return 0;
  return value >= 0x1p31F ? INT32_MAX : static_cast<int>(std::lrint(std::fmax(value, -0x1p31F)));
}

inline int atomicAdd(int* counter, int step) { return (*counter += step) - step; }
// NOLINTEND(readability-identifier-naming)

namespace caret::cuda::emulator {

// C (kRows by 8) += A (kRows by kDepth) times B (kDepth by 8), in the PTX manual's fragments.
// `Element` says how many numbers a register holds, and reads one.
template <class Element, int kRows, int kDepth, class Number>
void Mma(int since_architecture, Number* c, const uint32_t* a, const uint32_t* b) {
  if (CurrentMachine().architecture < since_architecture) Trap("this GPU lacks an instruction");
  struct Operands {
    Number* c;
    const uint32_t* a;
    const uint32_t* b;
  } own = {c, a, b};
  Converge(
      [](std::span<void* const, 32> lanes) {
        constexpr int kCount = Element::kInRegister;
        const auto of = [&](int group, int member) {
          return static_cast<Operands*>(lanes[4 * group + member]);
        };
        Number left[kRows][kDepth];
        Number right[8][kDepth];
        for (int k = 0; k < kDepth; ++k) {
          const int member = k / kCount % 4;
          const int part = k / kCount / 4;
          for (int row = 0; row < kRows; ++row) {
            left[row][k] =
                Element::Get(of(row % 8, member)->a[part * kRows / 8 + row / 8], k % kCount);
          }
          for (int column = 0; column < 8; ++column) {
            right[column][k] = Element::Get(of(column, member)->b[part], k % kCount);
          }
        }
        for (int row = 0; row < kRows; ++row) {
          for (int column = 0; column < 8; ++column) {
            Number sum = 0;
            for (int k = 0; k < kDepth; ++k) sum += left[row][k] * right[column][k];
            of(row % 8, column / 2)->c[row / 8 * 2 + column % 2] += sum;
          }
        }
      },
      &own);
}

struct SignedBytes {
  static constexpr int kInRegister = 4;
  static int Get(uint32_t word, int index) { return static_cast<int8_t>(word >> 8 * index); }
};

struct E4M3Bytes {
  static constexpr int kInRegister = 4;
  static float Get(uint32_t word, int index) { return E4M3ToFloat(word >> 8 * index); }
};

struct Halves {
  static constexpr int kInRegister = 2;
  static float Get(uint32_t word, int index) { return HalfToFloat(word >> 16 * index); }
};

}  // namespace caret::cuda::emulator

namespace caret::cuda::ptx {

using caret::FloatToHalf;
using caret::HalfToFloat;

inline int Architecture() { return emulator::CurrentMachine().architecture; }

inline void MmaBytes8x8x16(int& c0, int& c1, uint32_t a, uint32_t b) {
  int c[2] = {c0, c1};
  emulator::Mma<emulator::SignedBytes, 8, 16>(75, c, &a, &b);
  c0 = c[0];
  c1 = c[1];
}

inline void MmaHalves16x8x8(float (&c)[4], uint32_t a0, uint32_t a1, uint32_t b) {
  const uint32_t a[2] = {a0, a1};
  emulator::Mma<emulator::Halves, 16, 8>(75, c, a, &b);
}

inline void MmaBytes16x8x16(int (&c)[4], uint32_t a0, uint32_t a1, uint32_t b) {
  const uint32_t a[2] = {a0, a1};
  emulator::Mma<emulator::SignedBytes, 16, 16>(80, c, a, &b);
}

inline void MmaBytes16x8x32(int (&c)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
  emulator::Mma<emulator::SignedBytes, 16, 32>(80, c, a, b);
}

inline void MmaE4M3(float (&c)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
  emulator::Mma<emulator::E4M3Bytes, 16, 32>(89, c, a, b);
}

inline uint16_t PairToE4M3(float low, float high) {
  if (Architecture() < 89) emulator::Trap("this GPU lacks an instruction");
  return FloatToE4M3(low) | FloatToE4M3(high) << 8;
}

}  // namespace caret::cuda::ptx
