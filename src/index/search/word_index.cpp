#include "index/search/word_index.h"

#include "index/search/clean_text.h"
#include "index/search/definitions.h"
#include "index/search/embedding_text.h"
#include "index/search/ranking.h"

namespace caret {

ChunkRun ChunksOf(const Segment& segment, uint32_t ordinal) {
  const auto contents = segment.Items<ContentRecord>(kContentSection, ordinal, 2);
  return {contents[0].first_chunk, contents[1].first_chunk - contents[0].first_chunk};
}

std::span<const Digest> ChunkDigests(const Segment& segment) {
  return segment.Items<Digest>(kChunkDigestSection, 0, WordSegment(segment).chunk_count());
}

std::vector<std::string> ChunkTexts(const Segment& segment, uint32_t ordinal,
                                    std::string_view bytes) {
  const WordSegment words(segment);
  std::string storage;
  const std::string_view text = CleanText(bytes, storage);
  const ChunkRun run = ChunksOf(segment, ordinal);
  std::vector<std::string> texts;
  for (uint32_t chunk = run.first; chunk < run.first + run.count; ++chunk) {
    const ChunkRecord& record = words.Chunk(chunk);
    if (record.begin_byte > text.size()) words.Damaged();
    texts.push_back(
        EmbeddingText(words.RoleOf(chunk), words.Label(record.scope), words.Label(record.name),
                      text.substr(record.begin_byte, record.end_byte - record.begin_byte)));
  }
  return texts;
}

class WordSearcher::Impl {
 public:
  std::filesystem::path root;
  SegmentPathCache paths;
};

WordSearcher::WordSearcher(std::filesystem::path root) : impl_(std::make_unique<Impl>()) {
  impl_->root = std::move(root);
}

WordSearcher::~WordSearcher() = default;

std::vector<SearchHit> WordSearcher::Search(const Coverage& coverage, const SearchQuery& query,
                                            const ChunkCosines& cosines, float cosine_weight) {
  if (query.limit <= 0) return {};
  const auto paths = impl_->paths.For(coverage);
  std::vector<SearchedSegment> segments;
  for (size_t i = 0; i < paths.size(); ++i) {
    const CoveredSegment& covered = *coverage.segments()[i];
    SearchedSegment& segment = segments.emplace_back(
        SearchedSegment{WordSegment(*covered.segment), &covered, paths[i].get()});
    if (i < cosines.size() && cosines[i].size() == segment.words.chunk_count()) {
      segment.cosines = cosines[i];
    }
  }
  Lexicon lexicon;
  ChunkReader reader(impl_->root);
  const WordQuery words = ReadQuery(query.text, lexicon);
  Retrieval found = Retrieve(segments, words, query);
  found.cosine_weight = cosine_weight;
  return RankChunks(found, words, query.limit, lexicon, reader);
}

std::vector<SymbolHit> WordSearcher::Definitions(const Coverage& coverage,
                                                 const SymbolQuery& query) {
  ChunkReader reader(impl_->root);
  std::vector<SymbolHit> hits;
  for (const std::string& name : query.names) {
    for (SymbolHit& hit : FindDefinitionsOf(name, query, coverage, reader)) {
      hits.push_back(std::move(hit));
    }
  }
  return hits;
}

}  // namespace caret
