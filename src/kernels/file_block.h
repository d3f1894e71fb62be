// One block of one row as a GGUF file holds it, with its bit fields taken apart.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/weight_format.h"

namespace caret {

// The names are those of Scaling, in packed_layout.h.
struct FileBlock {
  uint16_t d = 0;
  uint16_t m = 0;
  std::array<uint8_t, 16> scales{};  // s[0..15], or s[0..7] and then t[0..7].
  std::array<uint8_t, 256> codes{};
};

// `type` is an integer format. Leaves alone the fields that the format does not have.
void DecodeFileBlock(WeightType type, const std::byte* bytes, FileBlock& block);

}  // namespace caret
