// MXFP8, of the OCP Microscaling Formats specification: 32 E4M3 numbers share one E8M0 scale.
//
// The specification's own rule rounds the scale down and clips a block's largest values. We round
// it up, so that nothing is clipped: training does not converge as well otherwise.
// The CPU and the CUDA kernels both use these functions.
#pragma once

#include <cstdint>

#include "kernels/portable.h"

namespace caret {

inline constexpr int kMxBlockValues = 32;
inline constexpr uint8_t kMxNanScale = 0xFF;
inline constexpr uint8_t kE4M3Nan = 0x7F;  // With either sign.

// A sign, four bits of exponent with a bias of 7, and three of fraction. There is no infinity.
CARET_PORTABLE float E4M3ToFloat(uint8_t code) {
  const uint32_t rest = code & 0x7FU;
  uint32_t bits = (rest << 20) + (120U << 23);
  if (rest < 8) bits = BitsOf(static_cast<float>(rest) * 0x1p-9F);
  if (rest == kE4M3Nan) bits = 0x7FC00000;
  return FloatOf((code & 0x80U) << 24 | bits);
}

// Rounds to the nearest, ties to even, and saturates at 448.
CARET_PORTABLE uint8_t FloatToE4M3(float value) {
  const uint32_t sign = BitsOf(value) >> 24 & 0x80;
  const uint32_t bits = BitsOf(value) & 0x7FFFFFFF;
  if (bits >= 0x43E00000) return sign | (bits > 0x7F800000 ? kE4M3Nan : 0x7E);
  // Next to 2^14, floats are 2^-9 apart, as the subnormals are: the addition does the rounding.
  if (bits < 0x3C800000) return sign | (BitsOf(FloatOf(bits) + 0x1p14F) & 0xF);
  return sign | (bits - (120U << 23) + 0x7FFFF + (bits >> 20 & 1)) >> 20;
}

// 2^(scale - 127).
CARET_PORTABLE float MxScaleToFloat(uint8_t scale) {
  if (scale == kMxNanScale) return FloatOf(0x7FC00000);
  return FloatOf(scale == 0 ? 1U << 22 : uint32_t{scale} << 23);
}

// The least scale that brings a block within 448, which is 1.75 * 2^8. The argument is the bits of
// its largest magnitude. An infinity or a NaN makes the whole block NaN.
CARET_PORTABLE uint8_t MxScaleFor(uint32_t largest_bits) {
  if (largest_bits >= 0x7F800000) return kMxNanScale;
  const int scale = static_cast<int>((largest_bits + 0x1FFFFF) >> 23) - 8;
  return scale < 0 ? 0 : scale;
}

// What a block's values are multiplied by before they are rounded.
CARET_PORTABLE float MxInverse(uint8_t scale) {
  return MxScaleToFloat(scale == kMxNanScale ? scale : 254 - scale);
}

// Writes the codes of 32 values, and returns their scale.
inline uint8_t QuantizeMxBlock(const float* values, uint8_t* codes) {
  uint32_t largest = 0;
  for (int i = 0; i < kMxBlockValues; ++i) {
    const uint32_t bits = BitsOf(values[i]) & 0x7FFFFFFF;
    largest = bits > largest ? bits : largest;
  }
  const uint8_t scale = MxScaleFor(largest);
  const float inverse = MxInverse(scale);
  for (int i = 0; i < kMxBlockValues; ++i) codes[i] = FloatToE4M3(values[i] * inverse);
  return scale;
}

}  // namespace caret
