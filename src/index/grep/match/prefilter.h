// Skips, at the speed of memory, the text in which a regex cannot match.
//
// It picks needles: short sequences of byte classes, of which every matching line holds one. A
// kernel probes for the rarest four bytes of each, and the rest is compared where a probe fits.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "index/grep/pattern/regex.h"
#include "kernels/byte_scan.h"

namespace caret {

struct ByteNeedle {
  std::vector<std::bitset<256>> bytes;
  size_t probe_offset = 0;
  bool is_match = false;  // To find it is to match the regex.
};

// Any number of threads may use it at once.
class Prefilter {
 public:
  struct Hit {
    size_t offset = 0;
    const ByteNeedle* needle = nullptr;  // Null if the search stopped at `offset` without one.
  };

  // Nothing if the regex needs no text, or any of too many.
  static std::optional<Prefilter> For(const RegexNode& regex, const ByteScanKernels& kernels);

  // A needle in the first line that has one. `credit` grows by the bytes skipped, and falls by the
  // bytes that a regex could have read in the time lost to false alarms. Stops if it falls below 0.
  Hit Find(std::string_view text, int64_t& credit) const;

  // Whether a needle that is a match is also the leftmost one, with its very length.
  bool finds_spans() const { return finds_spans_; }

 private:
  void Place(ByteNeedle needle, size_t bucket);

  const ByteScanKernels* kernels_ = nullptr;
  ByteProbes probes_{};
  std::array<std::vector<ByteNeedle>, 8> buckets_;
  bool finds_spans_ = false;
};

}  // namespace caret
