// How rare each byte is in source code. It guides choices that change speed, never an answer; but
// grams are cut by it, so a change here needs a new version of their format.
#pragma once

#include <cstdint>

namespace caret {

// Minus the base-2 logarithm of the byte's share in a mix of C, C++, Python, JavaScript and prose.
constexpr int ByteRarityBits(uint8_t byte) {
  constexpr uint8_t kPrintable[] = {
      3,  11, 8, 8, 12, 11, 9,  8,  7,  7,  7,  10, 7,  7,  7,  7,   // From the space.
      7,  8,  9, 9, 10, 10, 10, 10, 10, 10, 8,  7,  9,  7,  8,  13,  // From 0.
      11, 7,  8, 7, 8,  7,  9,  9,  9,  7,  14, 10, 8,  8,  8,  8,   // From @.
      8,  12, 8, 7, 7,  8,  10, 10, 10, 10, 12, 10, 10, 10, 13, 5,   // From P.
      10, 5,  7, 5, 5,  4,  6,  7,  6,  5,  11, 8,  5,  6,  5,  5,   // From `.
      6,  9,  5, 5, 4,  6,  7,  8,  7,  7,  10, 9,  11, 9,  13, 16,  // From p.
  };
  if (byte >= 0xC0) return 11;  // Text that has any of these repeats a few of them.
  if (byte >= 0x80) return 13;
  if (byte >= ' ') return kPrintable[byte - ' '];
  return byte == '\t' || byte == '\n' ? 5 : 14;
}

}  // namespace caret
