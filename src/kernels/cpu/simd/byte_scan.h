// The scans of text, for the `Isa` that the including file has defined. Their results equal those
// of kScalarByteScan.
#pragma once

#include "kernels/byte_scan.h"

namespace caret {
namespace {

using Bytes = Isa::Bytes;
inline constexpr size_t kVectorBytes = sizeof(Bytes);

inline Bytes BytesAt(const char* text) {
  Bytes bytes;
  __builtin_memcpy(&bytes, text, kVectorBytes);
  return bytes;
}

inline size_t FindProbe(const ByteProbes& probes, const char* text, size_t size) {
  constexpr size_t kReach = kVectorBytes + kProbeBytes - 1;
  if (size < kReach) return kScalarByteScan.find_probe(probes, text, size);
  Bytes low[kProbeBytes];
  Bytes high[kProbeBytes];
  for (size_t i = 0; i < kProbeBytes; ++i) {
    low[i] = Isa::Table(probes.low[i]);
    high[i] = Isa::Table(probes.high[i]);
  }
  const auto first_fit = [&](size_t at) {
    Bytes fitting = ~Bytes{};
    for (size_t i = 0; i < kProbeBytes; ++i) {
      const Bytes bytes = BytesAt(text + at + i);
      fitting &= Isa::LookUp(low[i], bytes & 15) & Isa::LookUp(high[i], bytes >> 4);
    }
    return Isa::FirstNonzero(fitting);
  };
  // The last vector overlaps the one before it, where nothing fitted.
  const size_t last = size - kReach;
  for (size_t at = 0; at < last; at += kVectorBytes) {
    if (const size_t lane = first_fit(at); lane < kVectorBytes) return at + lane;
  }
  const size_t at = last + first_fit(last);
  return at + kScalarByteScan.find_probe(probes, text + at, size - at);
}

// A lane counts to 255 at most before the lanes are summed.
inline size_t CountNewlines(const char* text, size_t size) {
  size_t count = 0;
  size_t at = 0;
  while (size - at >= kVectorBytes) {
    Bytes lanes{};
    for (int step = 0; step < 255 && size - at >= kVectorBytes; ++step, at += kVectorBytes) {
      lanes -= reinterpret_cast<Bytes>(BytesAt(text + at) == '\n');
    }
    count += Isa::Sum(lanes);
  }
  for (; at < size; ++at) count += text[at] == '\n' ? 1 : 0;
  return count;
}

}  // namespace
}  // namespace caret
