#include "index/search/word_segment.h"

#include <algorithm>

namespace caret {

WordSegment::WordSegment(const Segment& segment)
    : segment_(&segment),
      contents_(segment.Items<ContentRecord>(kContentSection, 0, segment.contents().size() + 1)) {}

void WordSegment::Damaged() const { throw DamagedSegment(segment_->path()); }

uint32_t WordSegment::OrdinalOf(uint32_t chunk) const {
  const auto after = std::ranges::upper_bound(contents_, chunk, {}, &ContentRecord::first_chunk);
  if (after == contents_.begin() || after == contents_.end()) Damaged();
  return after - contents_.begin() - 1;
}

const ChunkRecord& WordSegment::Chunk(uint32_t chunk) const {
  return segment_->Items<ChunkRecord>(kChunkSection, chunk, 1)[0];
}

std::span<const ChunkShape> WordSegment::Shapes() const {
  return segment_->Items<ChunkShape>(kChunkShapeSection, 0, chunk_count());
}

ChunkRole WordSegment::RoleOf(uint32_t chunk) const {
  return segment_->Items<ChunkShape>(kChunkShapeSection, chunk, 1)[0].role;
}

std::string_view WordSegment::Label(uint32_t offset, WordSection section) const {
  const uint64_t left = segment_->SectionBytes(section) - offset;
  const std::string_view bytes =
      segment_->Bytes(section, offset, std::min<uint64_t>(left, kMaxLabelBytes));
  return bytes.substr(0, bytes.find('\0'));
}

std::string_view WordSegment::Postings(TermRange range) const {
  const auto [begin, end] =
      Between<TermKey>(kTermKeySection, range.first, range.last, std::identity());
  if (begin == end) return {};
  const auto offsets = segment_->Items<uint32_t>(kTermOffsetSection, begin, end - begin + 1);
  return segment_->Bytes(kPostingSection, offsets.front(), offsets.back() - offsets.front());
}

}  // namespace caret
