// For each gram's hash, the contents of a segment that hold it.
//
// Hashes share buckets by their leading bits; a small segment has few buckets. Grams themselves are
// not stored: a collision only adds candidates.
//
// Section 0 holds the buckets' lists in order. Each is its length in bytes as a varint and then,
// from the lowest bit of each byte, 5 bits of k and the Rice codes of the gaps between ordinals:
// gap >> k zeros, a one, and the gap's low k bits. Section 1 holds, as uint32, the offset of every
// 16th list, and that of the end.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "index/store/segment_kind.h"

namespace caret {

// A bit for each ordinal of a segment.
using OrdinalBits = std::vector<uint64_t>;

std::unique_ptr<SegmentBuilder> MakeGramBuilder();

// Sets the bits of the contents that may hold the gram. Throws DamagedSegment.
void MarkHolders(const Segment& segment, uint32_t hash, OrdinalBits& holders);

}  // namespace caret
