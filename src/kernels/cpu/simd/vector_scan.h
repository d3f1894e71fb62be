// One query's dot product with rows that may lie anywhere. The reference is in scalar.cpp.
//
// Isa::DotBytes may add to each product a term that depends on the query alone, as VNNI does when
// it shifts the row's codes to be unsigned. A row of zeros yields the sum of those terms.
//
// Range: a sum is at most 16,384 * 255 * 127 = 530,595,840, inside int32. Results equal the scalar
// kernel's exactly.
//
// A row is a few instructions and several cache lines, so all that matters is to ask memory early.
#pragma once

#include "kernels/cpu/simd/rows.h"

namespace caret {
namespace {

inline constexpr int kScanAheadBytes = 6144;

inline void ScanVectors(const VectorScan& given) {
  const VectorScan scan = given;
  constexpr int kStep = sizeof(Words);
  const std::byte* query = scan.query + sizeof(float);
  const auto query_scale = Load<float>(scan.query);
  Ints of_zeros{};
  for (int at = 0; at < scan.code_bytes; at += kStep) {
    of_zeros = Isa::DotBytes(of_zeros, Words{}, Load<Words>(query + at));
  }
  const int ahead = 1 + kScanAheadBytes / scan.code_bytes;
  for (int index = 0; index < scan.count; ++index) {
    const std::byte* codes = scan.rows[index] + sizeof(float);
    const std::byte* later = scan.rows[Least(index + ahead, scan.count - 1)];
    Ints sums = -of_zeros;
    for (int line = 0; line < scan.code_bytes; line += kScanStepBytes) {
      __builtin_prefetch(later + line);
      CARET_UNROLL for (int at = line; at < line + kScanStepBytes; at += kStep) {
        sums = Isa::DotBytes(sums, Load<Words>(codes + at), Load<Words>(query + at));
      }
    }
    __builtin_prefetch(later + scan.code_bytes);
    const auto dot = static_cast<int32_t>(Isa::Sum(BitCast<Words>(sums)));
    scan.out[index] = static_cast<float>(dot) * Load<float>(scan.rows[index]) * query_scale;
  }
}

}  // namespace
}  // namespace caret
