#include "index/search/ranking.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "index/search/rough_outline.h"
#include "index/search/weights.h"

namespace caret {
namespace {

constexpr size_t kMaxChunksRead = 48;

struct Ranked {
  const FoundChunk* found = nullptr;
  std::string_view name;
  std::string_view scope;
  float evidence = 0;

  float score() const { return evidence * found->prior; }
};

void SortBestFirst(std::vector<Ranked>& chunks) {
  std::ranges::sort(chunks, [](const Ranked& a, const Ranked& b) {
    return a.score() != b.score() ? a.score() > b.score() : ComesFirst(*a.found, *b.found);
  });
}

std::vector<TermKey> PartKeys(std::string_view text, Lexicon& lexicon) {
  std::vector<TermKey> keys;
  for (std::string_view word; !(word = TakeWord(text)).empty();) {
    const Lexicon::WordTerms terms = lexicon.TermsOf(word);
    for (const uint32_t term : terms.all.first(terms.parts)) keys.push_back(lexicon.keys()[term]);
  }
  return keys;
}

// The share of a name's parts that the query has.
float Covered(std::span<const TermKey> keys, const WordQuery& query) {
  float covered = 0;
  for (const TermKey key : keys) {
    float best = 0;
    for (const QueryTerm& term : query.terms) best = std::max(best, term.WeightOf(key));
    covered += best;
  }
  return covered / (static_cast<float>(keys.size()) + 0.5F);
}

// The share, by rarity, of the query's words that a name has.
float Explained(std::span<const TermKey> keys, const WordQuery& query,
                std::span<const float> rarities) {
  float found = 0;
  float total = 0;
  for (size_t i = 0; i < query.terms.size(); ++i) {
    if (!query.terms[i].is_word()) continue;
    float best = 0;
    for (const TermKey key : keys) best = std::max(best, query.terms[i].WeightOf(key));
    found += best * rarities[i];
    total += rarities[i];
  }
  return total > 0 ? found / total : 0;
}

const QueryTerm& TermOf(TermKey key, const WordQuery& query) {
  return *std::ranges::find(query.terms, key, &QueryTerm::key);
}

float NameEvidence(const Ranked& chunk, const WordQuery& query, std::span<const float> rarities,
                   Lexicon& lexicon) {
  const std::vector<TermKey> name = PartKeys(chunk.name, lexicon);
  if (name.empty() || query.sequence.empty()) return 0;
  float evidence = rank::kNameCovered * Covered(name, query) +
                   rank::kNameExplains * Explained(name, query, rarities) +
                   rank::kScopeCovered * Covered(PartKeys(chunk.scope, lexicon), query) +
                   rank::kSameVerb * TermOf(query.sequence[0], query).WeightOf(name[0]);
  const ChunkRole role = chunk.found->segment->RoleOf(chunk.found->chunk);
  if (role == ChunkRole::kContinuation || role == ChunkRole::kProse ||
      (query.quoted_names.empty() && query.sought_name.empty())) {
    return evidence;
  }
  const TermKey whole = KeyOfWhole(TextParts(chunk.name));
  if (std::ranges::count(query.quoted_names, whole) > 0) evidence += rank::kNameQuoted;
  if (whole == KeyOfWhole(TextParts(query.sought_name))) {
    const bool in_scope = !query.sought_scope.empty() && chunk.scope.ends_with(query.sought_scope);
    evidence += rank::kNameSought * ((chunk.name == query.sought_name ? 1 : 0.5F) + in_scope);
  }
  return evidence;
}

// Near 1 for a pasted message or line of code, even with other values filled in; 0 for chance.
float Phrase(std::span<const TermKey> text, std::span<const TermKey> query) {
  constexpr uint32_t kMinRun = 3;
  std::vector<uint32_t> runs(query.size() + 1);  // Of equal parts that end here, by query part.
  std::vector<bool> quoted(query.size());
  for (const TermKey key : text) {
    for (size_t i = query.size(); i > 0; --i) {
      runs[i] = key == query[i - 1] ? runs[i - 1] + 1 : 0;
      if (runs[i] >= kMinRun) quoted[i - 1] = quoted[i - 2] = quoted[i - 3] = true;
    }
  }
  const float share =
      static_cast<float>(std::ranges::count(quoted, true)) / static_cast<float>(query.size() + 1);
  return share * share * share;
}

// Words and cosines are each scaled so that the best is 1 and an unrelated chunk is 0.
std::vector<Ranked> Fuse(const Retrieval& found) {
  float best_words = 0;
  float best_cosine = 0;
  for (const FoundChunk& chunk : found.chunks) {
    best_words = std::max(best_words, chunk.words * chunk.prior);
    best_cosine = std::max(best_cosine, chunk.cosine - found.mean_cosine);
  }
  std::vector<Ranked> ranked;
  for (const FoundChunk& chunk : found.chunks) {
    const ChunkRecord& record = chunk.segment->Chunk(chunk.chunk);
    const float above = std::max(0.0F, chunk.cosine - found.mean_cosine);
    ranked.push_back(
        {&chunk, chunk.segment->Label(record.name), chunk.segment->Label(record.scope),
         (best_words > 0 ? chunk.words / best_words : 0) +
             (best_cosine > 0 ? rank::kCosine * found.cosine_weight * above / best_cosine : 0)});
  }
  return ranked;
}

// A chunk is more likely right if the best others of its file are good too.
void AddFileEvidence(std::vector<Ranked>& ranked) {
  SortBestFirst(ranked);
  std::map<const std::string*, std::vector<float>> files;
  for (const Ranked& chunk : ranked) files[chunk.found->path].push_back(chunk.evidence);
  for (Ranked& chunk : ranked) {
    const std::vector<float>& all = files[chunk.found->path];
    for (size_t i = 0; i < std::min<size_t>(all.size(), 3); ++i) {
      chunk.evidence += rank::kFileEvidence * all[i];
    }
  }
}

// Lowers each further hit from one file, and each further copy of one chunk.
std::vector<SearchHit> Spread(const std::vector<Ranked>& ranked, size_t limit) {
  constexpr double kFurtherCopy = 0.7;
  std::map<const std::string*, std::vector<uint32_t>> shown;  // Start lines, by file.
  std::map<std::pair<const WordSegment*, uint32_t>, int> copies;
  std::vector<SearchHit> hits;
  for (const Ranked& chunk : ranked) {
    const FoundChunk& found = *chunk.found;
    const ChunkRecord& record = found.segment->Chunk(found.chunk);
    std::vector<uint32_t>& lines = shown[found.path];
    if (std::ranges::count(lines, record.start_line) > 0) continue;  // More of one long line.
    const double score = chunk.score() *
                         std::pow(rank::kFurtherHit, std::min<size_t>(lines.size(), 8)) *
                         std::pow(kFurtherCopy, copies[{found.segment, found.chunk}]++);
    lines.push_back(record.start_line);
    hits.push_back({*found.path, static_cast<int>(record.start_line),
                    static_cast<int>(record.end_line), score, DottedName(chunk.scope, chunk.name)});
  }
  std::ranges::stable_sort(hits, std::greater(), &SearchHit::score);
  hits.resize(std::min(hits.size(), limit));
  return hits;
}

}  // namespace

std::vector<SearchHit> RankChunks(const Retrieval& found, const WordQuery& query, size_t limit,
                                  Lexicon& lexicon, ChunkReader& reader) {
  std::vector<Ranked> ranked = Fuse(found);
  for (Ranked& chunk : ranked)
    chunk.evidence += NameEvidence(chunk, query, found.rarities, lexicon);
  AddFileEvidence(ranked);
  SortBestFirst(ranked);
  if (query.sequence.size() > 2) {
    const auto best = std::span(ranked).first(std::min(ranked.size(), kMaxChunksRead));
    std::ranges::sort(best, {}, &Ranked::found);  // By file, so that none is decoded twice.
    for (Ranked& chunk : best) {
      const std::string bytes =
          reader.Read(*chunk.found->segment, chunk.found->chunk, *chunk.found->path);
      const std::vector<TermKey> text = PartKeys(bytes, lexicon);
      if (bytes.find(query.verbatim) != bytes.npos) {
        chunk.evidence += rank::kVerbatim;
      }
      chunk.evidence += rank::kPhrase * Phrase(text, query.sequence);
    }
    SortBestFirst(ranked);
  }
  return Spread(ranked, limit);
}

}  // namespace caret
