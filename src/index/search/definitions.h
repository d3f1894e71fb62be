// Finds definitions by name, in the segments' tables of names.
#pragma once

#include <string_view>
#include <vector>

#include "index/index.h"
#include "index/search/chunk_reader.h"
#include "index/store/coverage.h"

namespace caret {

// For one of the query's names, best first. An exact name costs a binary search in each segment,
// and a loose one a pass over all names.
std::vector<SymbolHit> FindDefinitionsOf(std::string_view name, const SymbolQuery& query,
                                         const Coverage& coverage, ChunkReader& reader);

}  // namespace caret
