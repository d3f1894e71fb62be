// A vector in 8 bits, as kernels/vector_scan.h lays it out, and the scan over many of them.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/vector_scan.h"

namespace caret {

inline constexpr int kMaxVectorDimensions = kMaxScanBytes;

constexpr size_t VectorRowBytes(size_t dimensions) {
  return sizeof(float) + (dimensions + kScanStepBytes - 1) / kScanStepBytes * kScanStepBytes;
}

// A signed byte for each value, with the largest at 127. All 0 if a value is not finite.
std::string VectorCodes(std::span<const float> values);

// Appends the row of these codes, with the scale that gives it length 1. Any bytes will do.
void AppendVectorRow(std::string_view codes, std::string& rows);

// The vector of length 1, or of zeros, that the codes stand for.
std::vector<float> VectorValues(std::string_view codes);

// Fills `rows` with the addresses of the rows from `first` on; null for one that is missing.
using LocateRows = std::function<void(size_t first, std::span<const std::byte*> rows)>;

// The cosine of each row with `query_codes`, or -1. A long scan calls `locate` on several threads.
void ScanVectorRows(std::string_view query_codes, const LocateRows& locate,
                    std::span<float> cosines);

}  // namespace caret
