// Chunks, their words and the definitions among them, and the ranking over those.
// All of it may throw DamagedSegment.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "index/index.h"
#include "index/store/coverage.h"
#include "index/store/segment_kind.h"

namespace caret {

const SegmentKind& WordSegmentKind();

// A segment numbers its chunks from 0, content after content.
struct ChunkRun {
  uint32_t first = 0;
  uint32_t count = 0;
};

ChunkRun ChunksOf(const Segment& segment, uint32_t ordinal);

// For each chunk of the segment, DigestOf() the text that stands for it before an embedder.
std::span<const Digest> ChunkDigests(const Segment& segment);

// Those texts for one content, whose `bytes` they were made from. It parses nothing.
std::vector<std::string> ChunkTexts(const Segment& segment, uint32_t ordinal,
                                    std::string_view bytes);

// How like the query each chunk is: by the coverage's segment, then by chunk. Empty for words
// alone.
using ChunkCosines = std::vector<std::vector<float>>;

// One for each worktree. It may keep what it has worked out about paths and segments from one call
// to the next. Any thread may call any method.
class WordSearcher {
 public:
  explicit WordSearcher(std::filesystem::path root);
  ~WordSearcher();

  // The answer depends on the worktree's files alone, not on how segments happen to divide them.
  std::vector<SearchHit> Search(const Coverage& coverage, const SearchQuery& query,
                                const ChunkCosines& cosines, float cosine_weight = 1);
  std::vector<SymbolHit> Definitions(const Coverage& coverage, const SymbolQuery& query);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace caret
