// Reading vectors from the server: to use them, or to check them.
#include <algorithm>
#include <numeric>
#include <random>
#include <unordered_set>

#include "index/search/word_index.h"
#include "index/team/team_task.h"

namespace caret {
namespace {

constexpr size_t kChunksAtOnce = 4096;
constexpr size_t kProbedChunks = 32;
// Rounding to 8 bits costs about 0.0001, and a model's quantization about 0.005.
constexpr float kLeastHonestCosine = 0.97F;

struct ChunkPlace {
  const CoveredSegment* covered = nullptr;
  uint32_t ordinal = 0;
  uint32_t chunk = 0;  // Within its content.
  Digest digest;
};

// Those of this worktree, content after content.
std::vector<ChunkPlace> ChunksIn(const CoveredSegment& covered) {
  std::vector<ChunkPlace> places;
  const std::span<const Digest> digests = ChunkDigests(*covered.segment);
  for (uint32_t ordinal = 0; ordinal < covered.paths.size(); ++ordinal) {
    if (covered.paths[ordinal].empty()) continue;
    const ChunkRun run = ChunksOf(*covered.segment, ordinal);
    for (uint32_t chunk = 0; chunk < run.count; ++chunk) {
      places.push_back({&covered, ordinal, chunk, digests[run.first + chunk]});
    }
  }
  return places;
}

std::vector<ChunkPlace> ChunksWithoutVectors(const Coverage& words, const VectorStore& vectors) {
  std::vector<ChunkPlace> missing;
  std::unordered_set<Digest, DigestHash> seen;
  for (const auto& covered : words.segments()) {
    const std::vector<ChunkPlace> places = ChunksIn(*covered);
    std::vector<Digest> digests(places.size());
    std::ranges::transform(places, digests.begin(), &ChunkPlace::digest);
    std::vector<VectorRow> rows(places.size());
    vectors.Find(digests, rows);
    for (size_t i = 0; i < places.size(); ++i) {
      if (rows[i] == kNoVector && seen.insert(digests[i]).second) missing.push_back(places[i]);
    }
  }
  return missing;
}

std::vector<ChunkPlace> SampleOfChunks(const Coverage& words, size_t count) {
  std::vector<ChunkPlace> all;
  for (const auto& covered : words.segments()) {
    std::ranges::copy(ChunksIn(*covered), std::back_inserter(all));
  }
  std::vector<ChunkPlace> chosen;
  std::sample(all.begin(), all.end(), std::back_inserter(chosen), count,
              std::mt19937_64(std::random_device()()));
  return chosen;
}

struct Download {
  Digest digest;
  std::string text;
  AuthoredCodes vector;
};

// With no vectors yet, and without the chunks whose files have changed.
std::vector<Download> ReadChunks(const TeamTask& task, std::span<const ChunkPlace> places) {
  std::vector<Download> downloads;
  std::optional<std::vector<std::string>> texts;
  const ChunkPlace* last = nullptr;
  for (const ChunkPlace& place : places) {
    if (last == nullptr || last->covered != place.covered || last->ordinal != place.ordinal) {
      texts = task.TextsOf(*place.covered, place.ordinal);
    }
    last = &place;
    if (!texts) continue;
    downloads.push_back({place.digest, std::move((*texts)[place.chunk])});
  }
  return downloads;
}

// For those of `places` that the server has.
std::vector<Download> DownloadVectors(const TeamTask& task, const TeamKeys& keys,
                                      std::span<const ChunkPlace> places) {
  std::vector<Download> downloads = ReadChunks(task, places);
  std::vector<TeamToken> tokens;
  tokens.reserve(downloads.size());
  for (const Download& download : downloads) tokens.push_back(keys.ChunkToken(download.text));
  std::vector<AuthoredCodes> answers = task.client.Vectors(keys.space(), tokens);
  for (size_t i = 0; i < answers.size(); ++i) downloads[i].vector = std::move(answers[i]);
  std::erase_if(downloads, [](const Download& download) { return download.vector.author.empty(); });
  return downloads;
}

}  // namespace

uint64_t FetchVectors(const TeamTask& task, const Coverage& words, VectorStore& vectors) {
  const std::vector<ChunkPlace> missing = ChunksWithoutVectors(words, vectors);
  if (missing.empty()) return 0;
  const TeamKeys keys = task.KeysFor(vectors);
  const uint64_t dimensions = keys.space().dimensions;
  uint64_t fetched = 0;
  for (size_t done = 0; done < missing.size();) {
    const auto batch =
        std::span(missing).subspan(done, std::min(kChunksAtOnce, missing.size() - done));
    std::vector<Digest> digests;
    std::vector<float> values;
    for (const Download& download : DownloadVectors(task, keys, batch)) {
      digests.push_back(download.digest);
      const std::vector<float> vector = keys.Reveal(download.vector.codes);
      values.insert(values.end(), vector.begin(), vector.end());
    }
    vectors.Add(digests, values);
    fetched += digests.size();
    done += batch.size();
    task.progress.Advance("Fetching the team's vectors", done * dimensions,
                          missing.size() * dimensions);
  }
  return fetched;
}

bool SharesNoChunk(const TeamTask& task, const Coverage& words, const VectorStore& vectors) {
  const std::vector<Download> chunks = ReadChunks(task, SampleOfChunks(words, kProbedChunks));
  if (chunks.empty()) return false;
  const TeamKeys keys = task.KeysFor(vectors);
  std::vector<Proof> proofs;
  proofs.reserve(chunks.size());
  for (const Download& chunk : chunks)
    proofs.push_back({ItemKind::kChunk, keys.ChunkToken(chunk.text)});
  return std::ranges::count(task.client.Known(keys.space(), proofs), true) == 0;
}

std::map<std::string, AuthorAudit> AuditVectors(const TeamTask& task, const Coverage& words,
                                                const VectorStore& vectors, size_t samples) {
  const TeamKeys keys = task.KeysFor(vectors);
  const std::vector<Download> downloads =
      DownloadVectors(task, keys, SampleOfChunks(words, samples));
  std::vector<std::string_view> texts;
  texts.reserve(downloads.size());
  for (const Download& download : downloads) texts.push_back(download.text);
  if (texts.empty()) return {};
  const Embeddings truth = task.embedder.Embed(texts, TextUse::kPassage, task.client.stop());

  std::map<std::string, AuthorAudit> audits;
  for (size_t i = 0; i < downloads.size(); ++i) {
    const std::vector<float> theirs = keys.Reveal(downloads[i].vector.codes);
    const std::span<const float> ours = truth.row(i);
    // By distance, so that two vectors of zeros agree.
    const bool agrees = ours.size() == theirs.size() &&
                        std::transform_reduce(ours.begin(), ours.end(), theirs.begin(), 0.F,
                                              std::plus(), [](float a, float b) {
                                                return (a - b) * (a - b);
                                              }) <= 2 * (1 - kLeastHonestCosine);
    AuthorAudit& audit = audits[downloads[i].vector.author];
    ++audit.checked;
    audit.wrong += agrees ? 0 : 1;
  }
  return audits;
}

}  // namespace caret
