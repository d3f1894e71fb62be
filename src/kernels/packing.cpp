// Writes and reads the layout that packed_layout.h describes.

#include <algorithm>
#include <cstring>

#include "kernels/file_block.h"
#include "kernels/half.h"
#include "kernels/mxfp8.h"
#include "kernels/packed_layout.h"

namespace caret {
namespace {

constexpr uint32_t kEachByte = 0x01010101;

template <class Value>
Value Get(const void* from) {
  Value value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// `lane` points to a row's four bytes in plane 0.
void PutWord(std::byte* lane, int plane, uint32_t word) {
  std::memcpy(lane + plane * kPlaneBytes, &word, sizeof word);
}

uint32_t GetWord(const std::byte* lane, int plane) {
  return Get<uint32_t>(lane + plane * kPlaneBytes);
}

void PackCodes(int bits, const uint8_t* codes, std::byte* lane) {
  const auto words = Get<std::array<uint32_t, 8>>(codes);
  if (bits == 8) {
    for (int plane = 0; plane < 8; ++plane) PutWord(lane, plane, words[plane]);
    return;
  }
  const int high_bits = bits - 4;
  std::array<uint32_t, 6> planes{};
  for (int j = 0; j < 8; ++j) {
    planes[j / 2] |= (words[j] & 15 * kEachByte) << (j % 2 * 4);
    planes[4 + j * high_bits / 8] |= (words[j] >> 4 & 3 * kEachByte) << (j * high_bits % 8);
  }
  for (int plane = 0; plane < bits; ++plane) PutWord(lane, plane, planes[plane]);
}

uint32_t UnpackCodes(int bits, const std::byte* lane, int j) {
  if (bits == 8) return GetWord(lane, j);
  const uint32_t low = GetWord(lane, j / 2) >> (j % 2 * 4) & 15 * kEachByte;
  const int high_bits = bits - 4;
  if (high_bits == 0) return low;
  const uint32_t high = GetWord(lane, 4 + j * high_bits / 8) >> (j * high_bits % 8);
  return low | (high & ((1 << high_bits) - 1) * kEachByte) << 4;
}

void PackBlock(PackedLayout layout, const FileBlock& block, int row, std::byte* packed) {
  std::memcpy(packed + 2 * row, &block.d, 2);
  if (layout.affine()) std::memcpy(packed + kHalvesBytes + 2 * row, &block.m, 2);
  std::byte* lane = packed + layout.scale_planes_offset() + 4 * row;
  const auto scales = Get<std::array<uint32_t, 4>>(block.scales.data());
  if (layout.scaling == Scaling::kNestedAffine) {
    for (int plane = 0; plane < 3; ++plane) {
      PutWord(lane, plane, scales[plane] | (scales[3] >> 2 * plane & 3 * kEachByte) << 6);
    }
  } else if (layout.nested()) {
    for (int plane = 0; plane < 4; ++plane) PutWord(lane, plane, scales[plane]);
  }
  for (int group = 0; group < layout.groups(); ++group) {
    PackCodes(layout.bits, &block.codes[group * kGroupColumns],
              packed + layout.header_bytes() + group * layout.group_bytes() + 4 * row);
  }
}

// The kernels need not know the code for NaN: the scale says it for them.
void PackMxBlock(const std::byte* block, int row, std::byte* packed) {
  auto scale = static_cast<uint8_t>(block[0]);
  for (int column = 0; column < kGroupColumns; ++column) {
    const std::byte code = packed[kHalvesBytes + column * kStripRows + row] = block[1 + column];
    if ((static_cast<uint8_t>(code) & 0x7F) == kE4M3Nan) scale = kMxNanScale;
  }
  const uint16_t brain_float = BitsOf(MxScaleToFloat(scale)) >> 16;
  std::memcpy(packed + 2 * row, &brain_float, 2);
}

template <size_t kBytes>
void Transpose(std::span<const std::byte* const> rows, size_t columns, std::byte* strip) {
  for (size_t column = 0; column < columns; ++column) {
    for (size_t row = 0; row < rows.size(); ++row) {
      std::memcpy(strip + (column * kStripRows + row) * kBytes, rows[row] + column * kBytes,
                  kBytes);
    }
  }
}

}  // namespace

size_t StripBytes(WeightType type, int columns) {
  const PackedLayout layout = LayoutOf(type);
  return static_cast<size_t>(PadToStrip(columns) / layout.block_columns()) * layout.block_bytes();
}

void PackStrip(WeightType type, std::span<const std::byte* const> rows, int columns,
               std::byte* strip) {
  const PackedLayout layout = LayoutOf(type);
  std::memset(strip, 0, StripBytes(type, columns));
  if (layout.scaling == Scaling::kFloat) {
    (layout.bits == 32 ? Transpose<4> : Transpose<2>)(rows, columns, strip);
    return;
  }
  const size_t blocks = PadToStrip(columns) / layout.block_columns();
  const size_t file_block_bytes = FormatOf(type).block_bytes;
  FileBlock block;
  for (size_t index = 0; index < blocks; ++index, strip += layout.block_bytes()) {
    for (size_t row = 0; row < rows.size(); ++row) {
      const std::byte* stored = rows[row] + index * file_block_bytes;
      if (layout.integer()) {
        DecodeFileBlock(type, stored, block);
        PackBlock(layout, block, static_cast<int>(row), strip);
      } else {
        PackMxBlock(stored, static_cast<int>(row), strip);
      }
    }
  }
}

WeightGroup ReadGroup(PackedLayout layout, const std::byte* strip, int row, int group) {
  const std::byte* block =
      strip + static_cast<size_t>(group / layout.groups()) * layout.block_bytes();
  group %= layout.groups();

  WeightGroup result;
  const std::byte* codes = block + layout.header_bytes() + group * layout.group_bytes() + 4 * row;
  for (int j = 0; j < 8; ++j) {
    const uint32_t word = UnpackCodes(layout.bits, codes, j);
    std::memcpy(&result.codes[4 * j], &word, sizeof word);
  }
  for (int8_t& code : result.codes) code = static_cast<int8_t>(code - layout.zero_code());

  const float d = HalfToFloat(Get<uint16_t>(block + 2 * row));
  result.scales = {d, d};
  result.offset = layout.affine() ? HalfToFloat(Get<uint16_t>(block + kHalvesBytes + 2 * row)) : 0;
  const auto scale_byte = [&](int index) {
    return Get<uint8_t>(block + layout.scale_planes_offset() + index / 4 * kPlaneBytes + 4 * row +
                        index % 4);
  };
  if (layout.scaling == Scaling::kNestedAffine) {
    const int t = group < 4 ? scale_byte(8 + group) & 63
                            : scale_byte(group - 4) >> 6 | (scale_byte(group) >> 6) << 2 |
                                  (scale_byte(group + 4) >> 6) << 4;
    result.scales.fill(d * static_cast<float>(scale_byte(group) & 63));
    result.offset *= static_cast<float>(-t);
  } else if (layout.nested()) {
    for (int half = 0; half < 2; ++half) {
      result.scales[half] *= static_cast<float>(static_cast<int8_t>(scale_byte(2 * group + half)));
    }
  }
  return result;
}

float ReadFloat(WeightType type, const std::byte* strip, int row, int column) {
  const PackedLayout layout = LayoutOf(type);
  const std::byte* block =
      strip + static_cast<size_t>(column / kGroupColumns) * layout.block_bytes();
  const std::byte* number =
      block + layout.header_bytes() + (column % kGroupColumns * kStripRows + row) * layout.bits / 8;
  float value = 0;
  if (layout.scaling == Scaling::kFloat) {
    WidenFloats(type, number, {&value, 1});
    return value;
  }
  WidenFloats(WeightType::kBF16, block + 2 * row, {&value, 1});
  return value * E4M3ToFloat(static_cast<uint8_t>(*number));
}

void UnpackRow(const PackedMatrix& matrix, int row, float* values) {
  const PackedLayout layout = LayoutOf(matrix.type);
  const std::byte* strip = matrix.data + row / kStripRows * StripBytes(matrix.type, matrix.columns);
  row %= kStripRows;
  if (!layout.integer()) {
    for (int column = 0; column < matrix.columns; ++column) {
      values[column] = ReadFloat(matrix.type, strip, row, column);
    }
    return;
  }
  for (int first = 0; first < matrix.columns; first += kGroupColumns) {
    const WeightGroup group = ReadGroup(layout, strip, row, first / kGroupColumns);
    for (int i = 0; i < std::min(kGroupColumns, matrix.columns - first); ++i) {
      values[first + i] = group.scales[i / 16] * static_cast<float>(group.codes[i]) + group.offset;
    }
  }
}

}  // namespace caret
