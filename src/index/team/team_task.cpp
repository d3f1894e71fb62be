#include "index/team/team_task.h"

#include "index/search/word_index.h"
#include "index/store/segment_store.h"

namespace caret {

TeamKeys TeamTask::KeysFor(const VectorStore& vectors) const {
  int dimensions = vectors.dimensions();
  if (dimensions == 0) {
    const std::string_view word = "caret";
    dimensions = embedder.Embed({&word, 1}, TextUse::kQuery, client.stop()).dimensions;
  }
  return {client.membership().secret, embedder.identity(), static_cast<uint32_t>(dimensions)};
}

std::optional<std::vector<std::string>> TeamTask::TextsOf(const CoveredSegment& covered,
                                                          uint32_t ordinal) const {
  const Digest& key = covered.segment->contents()[ordinal].key;
  for (const std::string& path : covered.paths[ordinal]) {
    if (const auto bytes = ReadContent(root / path, key)) {
      return ChunkTexts(*covered.segment, ordinal, *bytes);
    }
  }
  return std::nullopt;
}

}  // namespace caret
