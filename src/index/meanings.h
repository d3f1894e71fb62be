// One embedder and its vectors, for all worktrees of a repository: which chunks have a vector, how
// like a query each is, and the making of those that are missing.
//
// Invariant: a text that has a vector is never embedded again, wherever it moves.
// Held by Embedding.SwitchingBranchesEmbedsNothingTwice. Any thread may call any method.
#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "index/effort.h"
#include "index/search/word_index.h"
#include "index/vectors/vector_store.h"
#include "models/embedder.h"

namespace caret {

struct ChunkCount {
  uint64_t chunks = 0;
  uint64_t embedded = 0;

  uint64_t missing() const { return chunks - embedded; }
};

// A file that has a chunk without a vector.
struct UnembeddedFile {
  std::shared_ptr<const Segment> segment;
  uint32_t ordinal = 0;
  std::string path;
};

uint64_t CountChunks(const Coverage& words);

// So that a chunk without a vector is neither lifted nor lowered.
void AverageTheMissing(ChunkCosines& cosines);

class Meanings {
 public:
  Meanings(std::shared_ptr<Embedder> embedder, const std::filesystem::path& folder);

  const std::shared_ptr<Embedder>& embedder() const { return embedder_; }
  uint64_t file_bytes() const { return vectors_.file_bytes(); }
  uint64_t rows() const { return vectors_.rows(); }
  uint64_t embedded_here() const { return embedded_here_; }
  // Whether someone else has written to the vectors' file, or deleted it. What we know of its rows
  // may then be wrong.
  bool IsDisturbed();
  // At the rate so far. Nullopt before there is one.
  std::optional<std::chrono::duration<double>> TimeFor(uint64_t chunks) const;

  // While thousands are missing, it may overlook what other processes have added.
  ChunkCount Count(const Coverage& words);
  std::vector<UnembeddedFile> Missing(const Coverage& words);

  // Embeds the files, nearest first, and begins no more after `deadline`.
  void Embed(const std::filesystem::path& root, std::vector<UnembeddedFile> files,
             const Effort& effort, std::chrono::steady_clock::time_point deadline);

  std::vector<float> EmbedQuery(std::string_view text, const std::stop_token& stop);
  // -1 for a chunk that has no vector.
  ChunkCosines Cosines(const Coverage& words, std::span<const float> query);

 private:
  struct SegmentRows {
    std::vector<VectorRow> by_chunk;
    uint64_t missing = 0;
    uint64_t source_bytes = 0;
  };
  using Rows = std::shared_ptr<const SegmentRows>;
  struct Batch;

  // RowsOf() looks in the store only for a segment that is new.
  Rows RowsOf(const std::shared_ptr<const Segment>& segment);
  Rows LookAgain(const std::shared_ptr<const Segment>& segment);
  void Store(std::span<const Digest> keys, std::span<const float> values);
  void Submit(Batch& batch, const std::stop_token& stop);

  std::shared_ptr<Embedder> embedder_;
  VectorStore vectors_;
  std::atomic<uint64_t> embedded_here_ = 0;
  std::atomic<double> seconds_for_a_chunk_ = 0;

  std::mutex mutex_;
  FileStamp file_stamp_;  // As we left it.
  int writers_ = 0;
  std::map<std::weak_ptr<const Segment>, Rows, std::owner_less<>> rows_;
};

}  // namespace caret
