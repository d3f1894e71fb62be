// The sections of a word segment, and a reader for them. All of it may throw DamagedSegment.
//
// A term's postings are their count, and then for each chunk that has it the distance from the
// chunk before, both as LEB128, and one byte: see Posting.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "index/search/chunker.h"
#include "index/search/terms.h"
#include "index/store/segment.h"

namespace caret {

enum WordSection : uint8_t {
  kContentSection,      // ContentRecord for each content, and one more to end the last.
  kChunkSection,        // ChunkRecord.
  kChunkShapeSection,   // ChunkShape.
  kChunkDigestSection,  // Digest.
  kTermKeySection,      // TermKey, ascending.
  kTermOffsetSection,   // uint32_t: where each term's postings begin, and where the last end.
  kPostingSection,      // Bytes.
  kDefinitionSection,   // DefinitionRecord, by name without regard to ASCII case.
  kDefinedNameSection,  // Their names in that order, each once and ended by NUL.
  kLabelSection,        // Scopes and chunks' names, each ended by NUL.
};

inline constexpr size_t kMaxLabelBytes = 255;

struct ContentRecord {
  uint32_t first_chunk = 0;
  uint16_t generated = 0;
  uint16_t saved_clean = 0;  // Offsets in its clean text are offsets in the file.
};

struct ChunkRecord {
  uint32_t begin_byte = 0;  // In the clean text.
  uint32_t end_byte = 0;
  uint32_t start_line = 0;
  uint32_t end_line = 0;
  uint32_t name = 0;  // Labels.
  uint32_t scope = 0;
};

// All that the first pass of a search reads about a chunk.
struct ChunkShape {
  uint8_t root_length = 0;  // Four times the square root of its count of word parts.
  ChunkRole role = ChunkRole::kOther;
};

struct DefinitionRecord {
  uint32_t name = 0;
  uint32_t scope = 0;
  uint32_t ordinal = 0;
  uint32_t name_line = 0;
  uint32_t end_line = 0;
  uint16_t lead_lines = 0;
  DefinitionKind kind = DefinitionKind::kFunction;
  uint8_t has_body = 0;
};

// How a chunk has a term.
struct Posting {
  static constexpr uint8_t kCount = 0x0F;     // How often, up to this.
  static constexpr uint8_t kInName = 0x10;    // In the name of the chunk's definition.
  static constexpr uint8_t kInScope = 0x20;   // In an enclosing name.
  static constexpr uint8_t kDeclared = 0x40;  // In the name of anything that is defined in it.
  static constexpr uint8_t kInHead = 0x80;    // In its definition's comment or signature.
};

class WordSegment {
 public:
  explicit WordSegment(const Segment& segment);

  const Segment& segment() const { return *segment_; }
  // One more than the segment has contents. Their first chunks ascend.
  std::span<const ContentRecord> contents() const { return contents_; }
  uint32_t chunk_count() const { return contents_.back().first_chunk; }
  uint32_t OrdinalOf(uint32_t chunk) const;
  const ChunkRecord& Chunk(uint32_t chunk) const;
  std::span<const ChunkShape> Shapes() const;
  ChunkRole RoleOf(uint32_t chunk) const;
  // `section` is kLabelSection or kDefinedNameSection.
  std::string_view Label(uint32_t offset, WordSection section = kLabelSection) const;

  // The items of a sorted section whose `key_of` lies from `first` to `last`, as places. It reads,
  // and so checks, only the blocks that a binary search meets.
  template <class Item, class Key, class KeyOf>
  std::pair<uint64_t, uint64_t> Between(WordSection section, const Key& first, const Key& last,
                                        KeyOf key_of) const {
    const uint64_t count = segment_->SectionBytes(section) / sizeof(Item);
    const auto key_at = [&](uint64_t at) {
      return key_of(segment_->Items<Item>(section, at, 1)[0]);
    };
    uint64_t begin = 0;
    for (uint64_t end = count; begin < end;) {
      const uint64_t middle = (begin + end) / 2;
      if (key_at(middle) < first) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    uint64_t end = begin;
    while (end < count && key_at(end) <= last) ++end;
    return {begin, end};
  }

  // The postings of the terms in `range`, one list after another.
  std::string_view Postings(TermRange range) const;
  // Calls visit(chunk, posting) for each.
  template <class Visit>
  void ForEachPosting(std::string_view lists, Visit visit) const {
    const uint32_t chunks = chunk_count();
    while (!lists.empty()) {
      uint32_t chunk = 0;
      for (uint32_t left = TakeNumber(lists); left > 0; --left) {
        chunk += TakeNumber(lists);
        if (chunk >= chunks || lists.empty()) Damaged();
        visit(chunk, static_cast<uint8_t>(lists[0]));
        lists.remove_prefix(1);
      }
    }
  }
  // Of the first list, which must be there.
  uint32_t PostingCount(std::string_view lists) const { return TakeNumber(lists); }

  [[noreturn]] void Damaged() const;

 private:
  uint32_t TakeNumber(std::string_view& bytes) const {
    uint32_t number = 0;
    for (int shift = 0; shift < 32 && !bytes.empty(); shift += 7) {
      const uint8_t byte = bytes[0];
      bytes.remove_prefix(1);
      number |= (byte & 0x7FU) << shift;
      if (byte < 0x80) return number;
    }
    Damaged();
  }

  const Segment* segment_;
  std::span<const ContentRecord> contents_;
};

}  // namespace caret
