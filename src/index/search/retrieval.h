// The first pass of a search: over every posting of the query's terms, and every cosine.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "index/search/segment_paths.h"
#include "index/search/word_index.h"
#include "index/search/word_query.h"
#include "index/search/word_segment.h"

namespace caret {

struct FoundChunk {
  const WordSegment* segment = nullptr;
  const std::string* path = nullptr;
  uint32_t ordinal = 0;
  uint32_t chunk = 0;
  float words = 0;  // BM25F, with the path's share.
  float cosine = 0;
  float prior = 0;  // A factor, for what it is and where it lies.
};

// By path and then by place: how ties are broken.
bool ComesFirst(const FoundChunk& a, const FoundChunk& b);

struct SearchedSegment {
  WordSegment words;
  const CoveredSegment* covered = nullptr;
  const SegmentPaths* paths = nullptr;
  std::span<const float> cosines;  // Empty for words alone.
};

struct Retrieval {
  // The best by words and the best by cosine, each once. They point into the segments.
  std::vector<FoundChunk> chunks;
  std::vector<float> rarities;  // The inverse document frequency of each of the query's terms.
  float mean_cosine = 0;
  float cosine_weight = 1;  // The embedder's.
};

Retrieval Retrieve(std::span<const SearchedSegment> segments, const WordQuery& words,
                   const SearchQuery& query);

}  // namespace caret
