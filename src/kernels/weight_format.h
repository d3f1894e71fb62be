// The number formats of weights: as model files hold them, and as the kernels want them.
//
// A packed matrix is a run of strips of 32 rows, laid out so that each vector lane belongs to one
// row. The layout is the same for every instruction set. Rows and columns are padded with zeros to
// a multiple of 32. Packing never changes a weight's value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace caret {

inline constexpr int kStripRows = 32;

// Part of the key of every cache of packed weights. Raise it when a layout changes.
inline constexpr int kPackedLayoutVersion = 1;

enum class WeightType : uint8_t {
  kF32,
  kF16,
  kBF16,
  kQ8_0,
  kQ4_0,
  kQ5_0,
  kQ5_1,
  kQ4_K,
  kQ5_K,
  kQ6_K,
  kMXFP8,  // A block is its scale and then its codes.
};
inline constexpr int kWeightTypeCount = 11;

struct WeightFormat {
  WeightType type;
  std::string_view name;  // As GGUF and safetensors spell it: "Q4_K", "BF16".
  std::optional<uint32_t> gguf_id;
  int block_weights;  // In a file, a row is a whole number of blocks. 1 for the float formats.
  int block_bytes;

  bool quantized() const { return block_weights > 1; }
};

std::span<const WeightFormat> WeightFormats();
const WeightFormat& FormatOf(WeightType type);

constexpr int PadToStrip(int count) { return (count + kStripRows - 1) / kStripRows * kStripRows; }

// A view. `data` is aligned to 64 bytes.
struct PackedMatrix {
  WeightType type = WeightType::kF32;
  int rows = 0;
  int columns = 0;
  const std::byte* data = nullptr;
};

// A multiple of 64. A matrix takes PadToStrip(rows) / kStripRows times this.
size_t StripBytes(WeightType type, int columns);

// Writes StripBytes() bytes. `rows` points to as many as 32 rows in the file's format, at any
// alignment; missing rows are zero. A quantized row must hold PadToStrip(columns) weights.
void PackStrip(WeightType type, std::span<const std::byte* const> rows, int columns,
               std::byte* strip);

// Writes `matrix.columns` values. For embedding look-ups, and as the oracle of the kernels.
void UnpackRow(const PackedMatrix& matrix, int row, float* values);

// Reads values.size() numbers of one of the float formats, at any alignment.
void WidenFloats(WeightType type, const std::byte* numbers, std::span<float> values);

// Each writes the blocks, in a file's layout, of a multiple of 32 values.
void QuantizeQ8_0(std::span<const float> values, std::byte* blocks);
void QuantizeMxFp8(std::span<const float> values, std::byte* blocks);

}  // namespace caret
