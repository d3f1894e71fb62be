#include "index/worktree_index.h"

#include "index/grep/gram_index.h"
#include "index/index_folder.h"

namespace caret {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// A question waits for this much source to be read, which takes some seconds.
constexpr uint64_t kAwaitedBytes = 48 << 20;
// Of more, it waits for the nearest, so that there is something to search.
constexpr uint64_t kFirstBytes = 8 << 20;
// Less than this may be indexed twice, rather than make the background drop what it is doing.
constexpr uint64_t kTrivialBytes = 1 << 20;
// A search waits for this many chunks to be embedded, or for as many as take kAwaitedEmbedding.
constexpr uint64_t kAwaitedChunks = 64;
constexpr auto kAwaitedEmbedding = 500ms;
// How often the background looks up from embedding, for new files and at the battery.
constexpr auto kEmbeddingSlice = 10s;
constexpr auto kRetryWait = 60s;
// Files that change while they are read are tried this often.
constexpr int kRounds = 3;

// Each round has deleted a damaged segment, so the bound matters only if the disk spoils new ones.
template <class Ask>
auto Healing(const Ask& ask) {
  for (int rounds_left = 1000;; --rounds_left) {
    try {
      return ask();
    } catch (const DamagedSegment&) {
      if (rounds_left == 0) throw;
    }
  }
}

std::unique_lock<std::timed_mutex> TakeTurn(std::timed_mutex& turn, const std::stop_token& stop) {
  std::unique_lock lock(turn, std::defer_lock);
  // ThreadSanitizer follows a wait on this clock, but not on the steady one.
  while (!lock.try_lock_until(std::chrono::system_clock::now() + 5ms)) {
    if (stop.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
  }
  return lock;
}

uint64_t BytesOnDisk(const Coverage& coverage) {
  uint64_t bytes = 0;
  for (const auto& covered : coverage.segments()) bytes += covered->segment->file_bytes();
  return bytes;
}

}  // namespace

WorktreeIndex::WorktreeIndex(std::filesystem::path root, WorktreeHost host)
    : root_(std::move(root)),
      host_(std::move(host)),
      grams_(root_, host_.stores.grams(), [this] { return tree_.latest(); }, "Indexing for grep"),
      words_(root_, host_.stores.words(), [this] { return tree_.latest(); }, "Indexing for search"),
      searcher_(root_),
      tree_(root_, {.saved_tree = WorktreeFile(host_.stores.folder(), root_, "tree"),
                    .watch = host_.worker != nullptr,
                    .on_change = [this] { host_.worker->Wake(); }}) {}

void WorktreeIndex::PrepareForWork() const {
  if (!host_.stores.exists()) ClaimIndexFolder(host_.stores.folder(), root_);
  if (host_.worker != nullptr) host_.worker->Wake();
}

EmbedderChoice WorktreeIndex::embedder() const {
  const std::lock_guard lock(mutex_);
  return embedder_;
}

Effort WorktreeIndex::EffortFor(const std::string& near, Progress& progress,
                                const std::stop_token& stop) {
  const std::lock_guard lock(mutex_);
  if (!near.empty()) near_ = near;
  return {Urgency::kAwaited, near_, progress, stop};
}

void WorktreeIndex::Complete(SegmentLayer& layer, const Effort& effort) {
  for (int round = 0; round < kRounds; ++round) {
    tree_.CatchUp(effort);
    if (layer.MissingBytes() == 0) return;
    layer.Fill(effort);
    if (layer.MissingBytes() == 0) return;
  }
}

void WorktreeIndex::CompleteWords(const Effort& effort) {
  PrepareForWork();
  const BackgroundWorker::Precedence precedence(host_.worker);
  Complete(words_, effort);
}

void WorktreeIndex::FreshenWords(const Effort& effort) {
  tree_.CatchUp(effort);
  if (words_.MissingBytes() == 0) return;
  const auto turn = TakeTurn(freshen_turn_, effort.stop);
  const uint64_t missing = words_.MissingBytes();
  PrepareForWork();
  if (missing <= kTrivialBytes) return words_.Fill(effort);
  if (missing <= kAwaitedBytes || host_.worker == nullptr) return CompleteWords(effort);
  if (missing >= tree_.latest()->indexed_bytes) {
    const BackgroundWorker::Precedence precedence(host_.worker);
    words_.Fill(effort, kFirstBytes);
  }
}

uint64_t WorktreeIndex::Embed(Meanings& meanings, const Effort& effort,
                              Clock::time_point deadline) {
  meanings.Embed(root_, words_.Read([&](const Coverage& words) { return meanings.Missing(words); }),
                 effort, deadline);
  return words_.Read([&](const Coverage& words) { return meanings.Count(words).missing(); });
}

void WorktreeIndex::FreshenVectors(Meanings& meanings, const Effort& effort) {
  const uint64_t missing =
      words_.Read([&](const Coverage& words) { return meanings.Count(words).missing(); });
  if (missing == 0) return;
  if (missing <= kAwaitedChunks || meanings.TimeFor(missing).value_or(1h) <= kAwaitedEmbedding) {
    const auto turn = TakeTurn(freshen_turn_, effort.stop);
    Embed(meanings, effort, Clock::time_point::max());
  } else if (host_.worker == nullptr) {
    Embed(meanings, effort, Clock::now() + kAwaitedEmbedding);
  }
  PrepareForWork();
}

IndexStatus WorktreeIndex::Update(const UpdateRequest& request, Progress& progress,
                                  const std::stop_token& stop) {
  const Effort effort = EffortFor(request.near, progress, stop);
  const BackgroundWorker::Precedence precedence(host_.worker);
  const auto turn = TakeTurn(update_turn_, stop);
  ClaimIndexFolder(host_.stores.folder(), root_);
  {
    const std::lock_guard lock(mutex_);
    embedder_ = request.embedder;
    background_problem_.clear();
  }
  PrepareForWork();  // If this is interrupted, the background takes over.
  for (SegmentLayer* const layer : {&grams_, &words_}) {
    layer->Verify();
    Complete(*layer, effort);
  }
  tree_.files()->Save();
  host_.tidy(effort);
  if (const auto meanings = host_.stores.MeaningsOf(request.embedder)) {
    for (int round = 0; round < kRounds; ++round) {
      if (Embed(*meanings, effort, Clock::time_point::max()) == 0) break;
      Complete(words_, effort);
    }
  }
  return Status(request.embedder, stop);
}

IndexStatus WorktreeIndex::Status(const EmbedderChoice& embedder, const std::stop_token& stop) {
  Progress silent;
  tree_.CatchUp(EffortFor("", silent, stop));
  IndexStatus status{.files = tree_.latest()->indexed_files,
                     .source_bytes = tree_.latest()->indexed_bytes,
                     .embedder = embedder.name,
                     .watching = tree_.files()->watching(),
                     .problems = tree_.files()->problems()};
  std::shared_ptr<Meanings> meanings;
  try {
    meanings = host_.stores.MeaningsOf(embedder);
  } catch (const Error& error) {
    status.problems.emplace_back(error.what());
  }
  Healing([&] {
    grams_.Read([&](const Coverage& grams) {
      status.files_without_grams = grams.uncovered().size();
      status.gram_bytes = BytesOnDisk(grams);
    });
    words_.Read([&](const Coverage& words) {
      status.files_without_words = words.uncovered().size();
      status.word_bytes = BytesOnDisk(words);
      status.chunks = CountChunks(words);
      if (meanings) status.embedded_chunks = meanings->Count(words).embedded;
    });
  });
  if (meanings) {
    status.embedded_here = meanings->embedded_here();
    status.vector_bytes = meanings->file_bytes();
    status.paused_on_battery = status.embedded_chunks < status.chunks && host_.on_battery();
  }
  const std::lock_guard lock(mutex_);
  if (!background_problem_.empty()) status.problems.push_back(background_problem_);
  return status;
}

SearchResult WorktreeIndex::Search(const SearchQuery& query, Progress& progress,
                                   const std::stop_token& stop) {
  const Effort effort = EffortFor(query.near, progress, stop);
  if (!query.embedder.name.empty()) {
    const std::lock_guard lock(mutex_);
    embedder_ = query.embedder;
  }
  return Healing([&] {
    FreshenWords(effort);
    SearchResult result;
    std::shared_ptr<Meanings> meanings;
    std::vector<float> direction;
    try {
      meanings = host_.stores.MeaningsOf(query.embedder);
      if (meanings) {
        FreshenVectors(*meanings, effort);
        direction = meanings->EmbedQuery(query.text, stop);
      }
    } catch (const DamagedSegment& damage) {
      host_.stores.words().Drop(damage.path());
      throw;
    } catch (const Error& error) {
      if (error.code() == Code::kInterrupted) throw;
      result.embedding_problem = error.what();
      meanings.reset();
    }
    words_.Read([&](const Coverage& words) {
      const ChunkCount count = meanings ? meanings->Count(words) : ChunkCount{CountChunks(words)};
      result.chunks = count.chunks;
      result.embedded_chunks = count.embedded;
      result.unread_files = words.uncovered().size();
      const bool by_meaning = count.embedded > 0 && count.missing() == 0;
      result.hits = searcher_.Search(words, query,
                                     by_meaning ? meanings->Cosines(words, direction) : ChunkCosines());
    });
    return result;
  });
}

std::vector<SymbolHit> WorktreeIndex::Definitions(const SymbolQuery& query, Progress& progress,
                                                  const std::stop_token& stop) {
  const Effort effort = EffortFor(query.near, progress, stop);
  return Healing([&] {
    FreshenWords(effort);
    return words_.Read([&](const Coverage& words) { return searcher_.Definitions(words, query); });
  });
}

std::optional<std::vector<std::string>> WorktreeIndex::Candidates(const RegexQuery& query,
                                                                  const FileScope& scope,
                                                                  const std::stop_token& stop) {
  Progress silent;
  const Effort effort = EffortFor(scope.folder, silent, stop);
  if (host_.worker != nullptr && !tree_.latest()) return std::nullopt;
  tree_.CatchUp(effort);
  return Healing([&] {
    return grams_.Read([&](const Coverage& grams) {
      if (!grams.uncovered().empty()) PrepareForWork();
      return FindCandidates(root_, grams, query, scope);
    });
  });
}

BackgroundWorker::Again WorktreeIndex::EmbedInBackground(const Effort& effort) {
  const auto meanings = host_.stores.MeaningsOf(embedder());
  if (!meanings) return std::nullopt;
  const uint64_t missing =
      words_.Read([&](const Coverage& words) { return meanings->Count(words).missing(); });
  if (missing == 0) return std::nullopt;
  if (host_.on_battery()) return kRetryWait;
  const uint64_t left = Embed(*meanings, effort, Clock::now() + kEmbeddingSlice);
  if (left == 0) return std::nullopt;
  return left < missing ? 0s : kRetryWait;
}

BackgroundWorker::Again WorktreeIndex::KeepUp(const std::stop_token& stop) {
  Progress silent;
  Effort effort = EffortFor("", silent, stop);
  effort.urgency = Urgency::kIdle;
  std::string problem;
  BackgroundWorker::Again again;
  try {
    const bool is_first = !tree_.latest();
    tree_.CatchUp(effort);
    if (!host_.stores.exists()) return std::nullopt;
    if (is_first) tree_.files()->Save();
    grams_.Fill(effort);
    words_.Fill(effort);
    again = EmbedInBackground(effort);
  } catch (const DamagedSegment& damage) {
    host_.stores.words().Drop(damage.path());
    host_.worker->Wake();
  } catch (const std::exception& error) {
    if (!stop.stop_requested()) problem = error.what();
    again = kRetryWait;
  }
  const std::lock_guard lock(mutex_);
  background_problem_ = std::move(problem);
  return again;
}

}  // namespace caret
