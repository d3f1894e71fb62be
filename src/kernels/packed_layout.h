// The bytes of a strip: 32 rows of a matrix, side by side.
//
// A float strip is [column][32 rows]. A quantized strip is a run of blocks, each a header and then
// 1 or 8 groups of 32 columns. All but the 16-bit scales is kept in planes: 128 bytes, of which
// row r owns the four at 4r. A vector load from a plane therefore gives each lane its own row.
//
// A weight's code is unsigned. Code plane j of a group holds its columns 4j to 4j + 3.
//   8 bits     The eight code planes as they are.
//   4 bits     Four planes: plane p has code plane 2p in its low nibbles, 2p + 1 in its high ones.
//   5, 6 bits  Those four for the low bits. Then the high bits of code planes 0, 1, ... follow
//              each other within each byte of one or two more planes.
//
// An MXFP8 block is its scales, as BF16, and then its codes as [column][32 rows].
//
// Packed, a block is exactly as large as in the file, but for MXFP8's wider scale.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/weight_format.h"

namespace caret {

inline constexpr int kGroupColumns = 32;
inline constexpr int kPlaneBytes = kStripRows * 4;
inline constexpr int kHalvesBytes = kStripRows * 2;  // One 16-bit float for each row.

// How a code c becomes a weight, and what the header holds. z is half of the codes' range.
enum class Scaling : uint8_t {
  kFloat,
  kPowerOfTwo,  // d * c, for an E4M3 number c. Header: d.
  kSymmetric,   // d * (c - z). Header: d.
  kAffine,      // d * c + m. Header: d, m.
  // d * s[g] * c - m * t[g], for group g of 8. Header: d, m, and three planes whose bytes have
  // s[0..3], s[4..7] and t[0..3] in their low six bits, and t[4..7] in their top two, low first.
  kNestedAffine,
  // d * s[h] * (c - z), for half-group h of 16. Header: d, and the signed s in four planes.
  kNestedSymmetric,
};

struct PackedLayout {
  int bits;
  Scaling scaling;

  constexpr bool integer() const { return scaling >= Scaling::kSymmetric; }
  constexpr bool nested() const { return scaling >= Scaling::kNestedAffine; }
  constexpr bool affine() const {
    return scaling == Scaling::kAffine || scaling == Scaling::kNestedAffine;
  }
  constexpr int zero_code() const { return affine() ? 0 : 1 << (bits - 1); }
  constexpr int groups() const { return nested() ? 8 : 1; }
  constexpr int block_columns() const { return groups() * kGroupColumns; }
  constexpr int scale_planes_offset() const { return (affine() ? 2 : 1) * kHalvesBytes; }
  constexpr int header_bytes() const {
    if (scaling == Scaling::kFloat) return 0;
    return scale_planes_offset() + (!nested() ? 0 : affine() ? 3 : 4) * kPlaneBytes;
  }
  constexpr int group_bytes() const { return bits * kPlaneBytes; }
  constexpr int block_bytes() const { return header_bytes() + groups() * group_bytes(); }
};

// In the order of WeightType.
inline constexpr std::array<PackedLayout, kWeightTypeCount> kPackedLayouts = {{
    {32, Scaling::kFloat},
    {16, Scaling::kFloat},
    {16, Scaling::kFloat},
    {8, Scaling::kSymmetric},
    {4, Scaling::kSymmetric},
    {5, Scaling::kSymmetric},
    {5, Scaling::kAffine},
    {4, Scaling::kNestedAffine},
    {5, Scaling::kNestedAffine},
    {6, Scaling::kNestedSymmetric},
    {8, Scaling::kPowerOfTwo},
}};

constexpr PackedLayout LayoutOf(WeightType type) { return kPackedLayouts[static_cast<int>(type)]; }

// One row's share of one group, in a form common to all integer formats:
// weight i is scales[i / 16] * codes[i] + offset.
struct WeightGroup {
  std::array<int8_t, kGroupColumns> codes;
  std::array<float, 2> scales;
  float offset;
};

// The slow, plain way to read a strip. `group` counts from the strip's first column.
WeightGroup ReadGroup(PackedLayout layout, const std::byte* strip, int row, int group);
// The same for the formats that are not integer.
float ReadFloat(WeightType type, const std::byte* strip, int row, int column);

}  // namespace caret
