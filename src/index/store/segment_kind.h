// What a kind of index must say for the store to keep it: how files become one segment.
//
// Segments are never merged. Small and stale ones are made afresh from the files.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "index/store/segment.h"

namespace caret {

// One thread makes one segment.
class SegmentBuilder {
 public:
  virtual ~SegmentBuilder() = default;

  // Contents come in the order of their ordinals. `bytes` are as on disk, in any encoding, and last
  // for the call. What is stored may depend on `file_name` only through its extension, or through
  // the whole name if it has none.
  virtual void Add(std::string_view file_name, std::string_view bytes) = 0;
  // Writes the sections.
  virtual void Finish(SegmentWriter& writer) = 0;
};

struct SegmentKind {
  SegmentFormat format;
  // A segment covers about this much source at most, which bounds a builder's memory.
  uint64_t source_bytes = 0;
  std::unique_ptr<SegmentBuilder> (*make_builder)() = nullptr;
};

}  // namespace caret
