// The input of a matrix product, as the kernels want it: a tile of up to 64 tokens.
//
// Each weight format has one activation format, whatever the batch size. A token's numbers do not
// depend on the other tokens in its tile; only their addresses do.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/packed_layout.h"

namespace caret {

inline constexpr int kTileTokens = 64;

enum class ActivationFormat : uint8_t {
  kFloat,  // [token][column] floats.
  kInt8,   // [group][token] of InputGroup.
};
inline constexpr int kActivationFormatCount = 2;

constexpr ActivationFormat ActivationFormatFor(WeightType type) {
  return LayoutOf(type).integer() ? ActivationFormat::kInt8 : ActivationFormat::kFloat;
}

// Every 32 values have their own scale. One for 256 would save a tenth of the K formats'
// arithmetic, but real activations have outliers, and the top token would change three times as
// often.
//
// Weight codes are unsigned, c = w + z, so a kernel starts each integer sum from -z * sum(codes).
// Those corrections are saved here, where they are computed only once.
struct InputGroup {
  std::array<int8_t, kGroupColumns> codes;  // In [-127, 127].
  float scale;
  float sum;                                // Of the codes.
  int32_t correction;                       // For z = 128.
  std::array<int32_t, 2> half_corrections;  // For z = 32.
  int32_t negative_sum;                     // Of the magnitudes of the codes below zero.
};

// A tile takes this much for each of its tokens. `columns` is padded.
constexpr size_t ActivationBytes(ActivationFormat format, size_t columns) {
  return format == ActivationFormat::kFloat ? columns * sizeof(float)
                                            : columns / kGroupColumns * sizeof(InputGroup);
}

}  // namespace caret
