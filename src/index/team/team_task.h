// What a worktree can do with its team's index. Each call throws if the server fails or refuses.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "index/index.h"
#include "index/store/coverage.h"
#include "index/team/team_client.h"
#include "index/team/team_keys.h"
#include "index/vectors/vector_store.h"
#include "models/embedder.h"

namespace caret {

struct TeamTask {
  std::filesystem::path root;
  TeamClient& client;
  Embedder& embedder;
  Progress& progress;

  // While `vectors` is empty, this embeds one word to learn the dimensions. The server's word for
  // them could spoil the store.
  TeamKeys KeysFor(const VectorStore& vectors) const;

  // The texts of the chunks of one content; nullopt if none of its files is still as it was
  // indexed.
  std::optional<std::vector<std::string>> TextsOf(const CoveredSegment& covered,
                                                  uint32_t ordinal) const;
};

// Adds the server's vectors for the chunks that have none here. Returns how many.
uint64_t FetchVectors(const TeamTask& task, const Coverage& words, VectorStore& vectors);

// Whether the worktree has chunks, and the server has none of a small sample of them.
bool SharesNoChunk(const TeamTask& task, const Coverage& words, const VectorStore& vectors);

struct PublishReport {
  uint64_t files = 0;           // In the tree.
  uint64_t files_left_out = 0;  // Not embedded yet, or changed meanwhile.
  uint64_t sent_vectors = 0;
  uint64_t dropped_items = 0;  // On the server, since no tree leads to them now.
};

// Makes the worktree's tree on the server equal to `words`, sending only what the server lacks.
PublishReport PublishTree(const TeamTask& task, const Coverage& words, const VectorStore& vectors);

struct TeamSearchResult {
  std::vector<SearchHit> hits;  // Best first. The score is the cosine.
  uint64_t files = 0;
  uint64_t unknown_files = 0;  // Not on the server as they are here, and so not searched.
};

// Needs no local index: it hashes the files of `tree`, and embeds only the query.
TeamSearchResult SearchTeam(const TeamTask& task, const Snapshot& tree, std::string_view query,
                            int limit);

struct AuthorAudit {
  uint64_t checked = 0;
  uint64_t wrong = 0;
};

// Embeds up to `samples` random chunks afresh, and compares the server's vectors. By who sent them.
std::map<std::string, AuthorAudit> AuditVectors(const TeamTask& task, const Coverage& words,
                                                const VectorStore& vectors, size_t samples);

}  // namespace caret
