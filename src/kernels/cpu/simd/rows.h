// Kernels over one row of floats. Their references are in scalar.cpp.
#pragma once

#include "kernels/cpu/simd/stream.h"
#include "kernels/half.h"

namespace caret {
namespace {

using Floats = Isa::Floats;
using Ints = Isa::Ints;
using Words = Isa::Words;

inline constexpr int kLanes = Isa::kLanes;
inline constexpr float kMinusInfinity = -__builtin_inff();

CARET_INLINE Floats ToFloats(Ints ints) { return __builtin_convertvector(ints, Floats); }

// The last `count` values of a row, fewer than a vector, and then `filler`.
CARET_INLINE Floats LoadTail(const float* values, int count, float filler) {
  auto tail = Splat<Floats>(filler);
  __builtin_memcpy(&tail, values, count * sizeof(float));
  return tail;
}

// For |x| <= 87: x = n ln 2 + r with |r| <= 0.35, and exp(r) by its series up to r^6, whose
// relative error is below 2e-7. exp(0) is exactly 1.
CARET_INLINE Floats Exp(Floats x) {
  const Ints n = Isa::Round(x * 1.44269504F);
  Floats r = Isa::Fma(ToFloats(n), Splat<Floats>(-0.693359375F), x);
  r = Isa::Fma(ToFloats(n), Splat<Floats>(2.12194440e-4F), r);
  constexpr float kSeries[] = {1.F / 120, 1.F / 24, 1.F / 6, 1.F / 2, 1, 1};
  auto sum = Splat<Floats>(1.F / 720);
  CARET_UNROLL for (const float term : kSeries) sum = Isa::Fma(sum, r, Splat<Floats>(term));
  return BitCast<Floats>(BitCast<Words>(sum) + (BitCast<Words>(n) << 23));
}

CARET_INLINE Floats ExpOrZero(Floats x) { return x >= kLeastExponent ? Exp(x) : Floats{}; }

CARET_INLINE Floats Clamp(Floats x, float bound) {
  return -Isa::Max(Splat<Floats>(-bound), -Isa::Max(Splat<Floats>(-bound), x));
}

CARET_INLINE Floats Silu(Floats x) { return x / (1 + Exp(Clamp(-x, -kLeastExponent))); }

inline void RmsNorm(const float* values, const float* weights, int count, float epsilon,
                    float* out) {
  const int whole = count / kLanes * kLanes;
  Floats squares = LoadTail(values + whole, count - whole, 0);
  squares *= squares;
  for (int at = 0; at < whole; at += kLanes) {
    const auto x = Load<Floats>(values + at);
    squares = Isa::Fma(x, x, squares);
  }
  const float scale = 1 / __builtin_sqrtf(Isa::Sum(squares) / static_cast<float>(count) + epsilon);
  for (int at = 0; at < whole; at += kLanes) {
    Store(out + at, Load<Floats>(values + at) * scale * Load<Floats>(weights + at));
  }
  for (int at = whole; at < count; ++at) out[at] = values[at] * scale * weights[at];
}

inline void ToHalves(const float* values, int count, uint16_t* out) {
  for (int at = 0; at < count; at += kLanes) {
    Isa::StoreHalves(out + at, Clamp(Load<Floats>(values + at), kLargestHalf));
  }
}

inline float Largest(const float* values, int count) {
  const int whole = count / kLanes * kLanes;
  auto largest = Splat<Floats>(kMinusInfinity);
  for (int at = 0; at < whole; at += kLanes) largest = Isa::Max(Load<Floats>(values + at), largest);
  if (whole < count) {
    largest = Isa::Max(LoadTail(values + whole, count - whole, kMinusInfinity), largest);
  }
  return Isa::Largest(largest);
}

inline float Exponentiate(const float* values, int count, float shift, float scale, float* out) {
  const int whole = count / kLanes * kLanes;
  Floats sum{};
  for (int at = 0; at < whole; at += kLanes) {
    const Floats power = ExpOrZero((Load<Floats>(values + at) - shift) * scale);
    Store(out + at, power);
    sum += power;
  }
  if (whole < count) {
    const Floats tail = LoadTail(values + whole, count - whole, kMinusInfinity);
    const Floats power = ExpOrZero((tail - shift) * scale);
    __builtin_memcpy(out + whole, &power, (count - whole) * sizeof(float));
    sum += power;
  }
  return Isa::Sum(sum);
}

}  // namespace
}  // namespace caret
