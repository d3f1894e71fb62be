// Chooses the segments to make afresh, so that their number and their waste stay bounded.
//
// Content that no worktree has is kept for a while, since a change of branch may bring it back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace caret {

// In bytes of source.
struct SegmentUse {
  uint64_t total_bytes = 0;
  uint64_t live_bytes = 0;
};

// A segment is small if it is under half of `full_bytes`.
inline constexpr size_t kMaxSmallSegments = 24;
// Dead content may be as much as the live, and this much more.
inline constexpr uint64_t kSpareBytes = uint64_t{32} << 20;

// Indexes into `segments`, in no order.
std::vector<size_t> ChooseToRebuild(std::span<const SegmentUse> segments, uint64_t full_bytes);

}  // namespace caret
