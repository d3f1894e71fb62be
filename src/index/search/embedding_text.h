// What an embedder reads in place of a chunk.
#pragma once

#include <string>
#include <string_view>

#include "index/search/chunker.h"

namespace caret {

// The chunk's name and then its words, as plain English as code allows, and short: an encoder's
// time grows with its input. It has no path or line number, so moved code keeps its vector.
// Never empty.
std::string EmbeddingText(ChunkRole role, std::string_view scope, std::string_view name,
                          std::string_view text);

}  // namespace caret
