#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace caret {

struct CodePointRange {
  int32_t first, last;
};

// `ranges` are in rising order.
inline bool IsInRanges(std::span<const CodePointRange> ranges, int32_t code_point) {
  const auto range = std::ranges::lower_bound(ranges, code_point, {}, &CodePointRange::last);
  return range != ranges.end() && range->first <= code_point;
}

}  // namespace caret
