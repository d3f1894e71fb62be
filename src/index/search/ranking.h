// The second pass of a search: a closer look at a few hundred chunks, and their final order.
#pragma once

#include <vector>

#include "index/search/chunk_reader.h"
#include "index/search/retrieval.h"

namespace caret {

// Best first. `lexicon` is the one that read the query.
std::vector<SearchHit> RankChunks(const Retrieval& found, const WordQuery& query, size_t limit,
                                  Lexicon& lexicon, ChunkReader& reader);

}  // namespace caret
