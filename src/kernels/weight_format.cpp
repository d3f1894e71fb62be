#include "kernels/weight_format.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/file_block.h"
#include "kernels/half.h"
#include "kernels/mxfp8.h"

namespace caret {
namespace {

using Bytes = const uint8_t* __restrict;

uint16_t Read16(Bytes bytes) { return bytes[0] | bytes[1] << 8; }

// Byte i holds code i in its low nibble, and code i + count in its high one.
void SplitNibbles(Bytes bytes, int count, uint8_t* __restrict codes) {
  for (int i = 0; i < count; ++i) {
    codes[i] = bytes[i] & 15;
    codes[i + count] = bytes[i] >> 4;
  }
}

// 32 fifth bits, then the nibbles.
void DecodeFiveBits(Bytes bytes, FileBlock& block) {
  SplitNibbles(bytes + 4, 16, block.codes.data());
  for (int i = 0; i < 32; ++i) block.codes[i] |= (bytes[i / 8] >> (i % 8) & 1) << 4;
}

// d, m, twelve bytes of six-bit scales; and, at `nibbles`, the low bits of the codes.
void DecodeNested(Bytes bytes, Bytes nibbles, FileBlock& block) {
  block.d = Read16(bytes);
  block.m = Read16(bytes + 2);
  Bytes scales = bytes + 4;
  for (int i = 0; i < 4; ++i) {
    block.scales[i] = scales[i] & 63;
    block.scales[i + 4] = (scales[i + 8] & 15) | (scales[i] >> 6) << 4;
    block.scales[i + 8] = scales[i + 4] & 63;
    block.scales[i + 12] = scales[i + 8] >> 4 | (scales[i + 4] >> 6) << 4;
  }
  for (int at = 0; at < 256; at += 64) SplitNibbles(nibbles + at / 2, 32, &block.codes[at]);
}

void DecodeQ8_0(Bytes bytes, FileBlock& block) {
  block.d = Read16(bytes);
  for (int i = 0; i < 32; ++i) block.codes[i] = bytes[2 + i] ^ 0x80;
}

void DecodeQ4_0(Bytes bytes, FileBlock& block) {
  block.d = Read16(bytes);
  SplitNibbles(bytes + 2, 16, block.codes.data());
}

void DecodeQ5_0(Bytes bytes, FileBlock& block) {
  block.d = Read16(bytes);
  DecodeFiveBits(bytes + 2, block);
}

void DecodeQ5_1(Bytes bytes, FileBlock& block) {
  block.d = Read16(bytes);
  block.m = Read16(bytes + 2);
  DecodeFiveBits(bytes + 4, block);
}

void DecodeQ4_K(Bytes bytes, FileBlock& block) { DecodeNested(bytes, bytes + 16, block); }

void DecodeQ5_K(Bytes bytes, FileBlock& block) {
  DecodeNested(bytes, bytes + 48, block);
  for (int group = 0; group < 8; ++group) {
    for (int i = 0; i < 32; ++i) block.codes[group * 32 + i] |= (bytes[16 + i] >> group & 1) << 4;
  }
}

void DecodeQ6_K(Bytes bytes, FileBlock& block) {
  for (int at = 0; at < 256; at += 128) SplitNibbles(bytes + at / 2, 64, &block.codes[at]);
  for (int group = 0; group < 8; ++group) {
    Bytes high = bytes + 128 + group / 4 * 32;
    const int shift = group % 4 * 2;
    for (int i = 0; i < 32; ++i) block.codes[group * 32 + i] |= (high[i] >> shift & 3) << 4;
  }
  std::memcpy(block.scales.data(), bytes + 192, 16);
  block.d = Read16(bytes + 208);
}

// Both in the order of WeightType.
constexpr std::array<WeightFormat, kWeightTypeCount> kFormats = {{
    {WeightType::kF32, "F32", 0, 1, 4},
    {WeightType::kF16, "F16", 1, 1, 2},
    {WeightType::kBF16, "BF16", 30, 1, 2},
    {WeightType::kQ8_0, "Q8_0", 8, 32, 34},
    {WeightType::kQ4_0, "Q4_0", 2, 32, 18},
    {WeightType::kQ5_0, "Q5_0", 6, 32, 22},
    {WeightType::kQ5_1, "Q5_1", 7, 32, 24},
    {WeightType::kQ4_K, "Q4_K", 12, 256, 144},
    {WeightType::kQ5_K, "Q5_K", 13, 256, 176},
    {WeightType::kQ6_K, "Q6_K", 14, 256, 210},
    {WeightType::kMXFP8, "MXFP8", std::nullopt, 32, 33},
}};
constexpr std::array<void (*)(Bytes, FileBlock&), kWeightTypeCount> kDecoders = {
    nullptr,    nullptr,    nullptr,    DecodeQ8_0, DecodeQ4_0,
    DecodeQ5_0, DecodeQ5_1, DecodeQ4_K, DecodeQ5_K, DecodeQ6_K};

}  // namespace

std::span<const WeightFormat> WeightFormats() { return kFormats; }

const WeightFormat& FormatOf(WeightType type) { return kFormats[static_cast<int>(type)]; }

void DecodeFileBlock(WeightType type, const std::byte* bytes, FileBlock& block) {
  kDecoders[static_cast<int>(type)](reinterpret_cast<const uint8_t*>(bytes), block);
}

void WidenFloats(WeightType type, const std::byte* numbers, std::span<float> values) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(numbers);
  if (type == WeightType::kF32) {
    std::copy_n(numbers, values.size_bytes(), reinterpret_cast<std::byte*>(values.data()));
  } else if (type == WeightType::kF16) {
    for (size_t i = 0; i < values.size(); ++i) values[i] = HalfToFloat(Read16(bytes + 2 * i));
  } else {
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = std::bit_cast<float>(uint32_t{Read16(bytes + 2 * i)} << 16);
    }
  }
}

void QuantizeQ8_0(std::span<const float> values, std::byte* blocks) {
  for (size_t at = 0; at < values.size(); at += 32, blocks += 34) {
    // Magnitudes order as their bits do, and compilers vectorise an integer maximum.
    int32_t largest = 0;
    for (int i = 0; i < 32; ++i) {
      largest = std::max(largest, std::bit_cast<int32_t>(values[at + i]) & 0x7FFFFFFF);
    }
    const uint16_t d = FloatToHalf(std::bit_cast<float>(largest) / 127);
    // Dividing by the scale as stored keeps its rounding error out of the weights.
    const float inverse = d == 0 ? 0 : 1 / HalfToFloat(d);
    std::array<int8_t, 32> codes;
    for (int i = 0; i < 32; ++i) {
      // Next to 1.5 * 2^23 floats are whole numbers, so the addition rounds.
      const auto bits = std::bit_cast<uint32_t>(values[at + i] * inverse + 0x1.8p23F);
      codes[i] =
          static_cast<int8_t>(std::clamp(static_cast<int32_t>(bits - 0x4B400000), -127, 127));
    }
    std::memcpy(blocks, &d, sizeof d);
    std::memcpy(blocks + sizeof d, codes.data(), codes.size());
  }
}

void QuantizeMxFp8(std::span<const float> values, std::byte* blocks) {
  auto* block = reinterpret_cast<uint8_t*>(blocks);
  for (size_t at = 0; at < values.size(); at += kMxBlockValues, block += 1 + kMxBlockValues) {
    block[0] = QuantizeMxBlock(&values[at], block + 1);
  }
}

}  // namespace caret
