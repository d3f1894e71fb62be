// simd/: the kernels, written once over the compiler's vector types.
//
// Each instruction set's file defines a struct `Isa` and then includes simd/table.h:
//   Floats, Ints, Words        vectors of kLanes floats, int32s and uint32s
//   kWidth, kIntTokens         the register tile of integer products: vectors of rows, by tokens
//   kFloatWidth, kFloatTokens  the same for float products
//   kUnsignedBytes             whether Dot takes 8-bit codes as stored, or wants them signed
//   kFewRegisters              whether a group's unpacked codes overflow the registers
//   kFetchesTwoPages           see stream.h
//   Dot                        adds the products of kPlanesPerDot planes and some tokens' inputs
//   DotBytes(sums, row, query) adds the products of signed bytes, four to a lane
//   Max(a, b)                  b if either is a NaN
//   LoadE4M3                   2^-8 times the value of each code
//   and Fma, Round, Largest, Sum, LoadHalves, LoadBrainFloats, LoadSignedBytes, StoreHalves and
//   Narrow.
//
// All of it has internal linkage, so the linker can never hand one CPU another's instructions.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/kernels.h"

// Register tiles are arrays, and stay in registers only if every loop over them is unrolled.
#define CARET_UNROLL _Pragma("GCC unroll 16")
#define CARET_INLINE [[gnu::always_inline]] inline

namespace caret {
namespace {

template <class Value>
CARET_INLINE Value Load(const void* from) {
  Value value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class Value>
CARET_INLINE void Store(void* to, Value value) {
  __builtin_memcpy(to, &value, sizeof value);
}

// Subtracting zero changes no value, not even a negative zero, so it compiles to a broadcast.
template <class Vector, class Scalar>
CARET_INLINE Vector Splat(Scalar value) {
  return value - Vector{};
}

template <class To, class From>
CARET_INLINE To BitCast(From from) {
  return __builtin_bit_cast(To, from);
}

constexpr int Least(int a, int b) { return a < b ? a : b; }

}  // namespace
}  // namespace caret
