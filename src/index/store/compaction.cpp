#include "index/store/compaction.h"

#include <algorithm>
#include <numeric>

namespace caret {

std::vector<size_t> ChooseToRebuild(std::span<const SegmentUse> segments, uint64_t full_bytes) {
  const auto dead_bytes = [&](size_t i) {
    return segments[i].total_bytes - segments[i].live_bytes;
  };
  std::vector<size_t> rest(segments.size());
  std::iota(rest.begin(), rest.end(), 0);
  uint64_t live = 0;
  uint64_t dead = 0;
  for (const size_t i : rest) {
    live += segments[i].live_bytes;
    dead += dead_bytes(i);
  }

  std::vector<size_t> chosen;
  std::ranges::sort(rest, {}, dead_bytes);
  for (; dead > live + kSpareBytes; rest.pop_back()) {
    dead -= dead_bytes(rest.back());
    chosen.push_back(rest.back());
  }

  std::erase_if(rest, [&](size_t i) { return segments[i].total_bytes >= full_bytes / 2; });
  if (rest.size() <= kMaxSmallSegments) return chosen;
  // A segment joins only those that together are as large, so each byte is redone a few times.
  std::ranges::sort(rest, {}, [&](size_t i) { return segments[i].total_bytes; });
  uint64_t joined = 0;
  for (size_t taken = 0; taken < rest.size(); ++taken) {
    const uint64_t bytes = segments[rest[taken]].total_bytes;
    if (rest.size() - taken <= kMaxSmallSegments * 3 / 4 && bytes > joined) break;
    joined += bytes;
    chosen.push_back(rest[taken]);
  }
  return chosen;
}

}  // namespace caret
