// The scan of stored embeddings: one query against many rows, all in 8 bits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace caret {

inline constexpr int kScanStepBytes = 64;
inline constexpr int kMaxScanBytes = 16384;

// A row is a float, its scale, and then `code_bytes` codes from -127 to 127. Nothing is aligned.
struct VectorScan {
  const std::byte* query;  // A row too.
  int code_bytes;          // A multiple of kScanStepBytes, up to kMaxScanBytes.
  const std::byte* const* rows;
  int count;
  float* out;  // For each row: the dot product of the codes, times both scales.
};

}  // namespace caret
