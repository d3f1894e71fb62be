#include "index/worktree_index.h"

#include <set>

#include "base/utf8.h"
#include "index/grep/gram_index.h"
#include "index/index_folder.h"
#include "index/references.h"

namespace caret {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::literals;

// A question waits for this much source to be read, which takes some seconds.
constexpr uint64_t kAwaitedBytes = 48 << 20;
// Of more, it waits for the nearest, so that there is something to search.
constexpr uint64_t kFirstBytes = 8 << 20;
// Less than this may be indexed twice, rather than make the background drop what it is doing.
constexpr uint64_t kTrivialBytes = 1 << 20;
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
      grams_(
          root_, host_.stores.grams(), [this] { return tree_.latest(); }, "Indexing for grep"),
      words_(
          root_, host_.stores.words(), [this] { return tree_.latest(); }, "Indexing for search"),
      vectors_(root_, host_.stores, words_),
      searcher_(root_),
      tree_(root_, {.saved_tree = WorktreeFile(host_.stores.folder(), root_, "tree"),
                    .watch = host_.worker != nullptr,
                    .on_change = [this] { host_.worker->Wake(); }}) {}

void WorktreeIndex::PrepareForWork() const {
  if (!host_.stores.exists()) ClaimIndexFolder(host_.stores.folder(), root_);
  if (host_.worker != nullptr) host_.worker->Wake();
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

bool WorktreeIndex::FreshenWords(const Effort& effort) {
  tree_.CatchUp(effort);
  if (words_.MissingBytes() == 0) return true;
  const auto turn = TakeTurn(freshen_turn_, effort.stop);
  const uint64_t missing = words_.MissingBytes();
  PrepareForWork();
  if (missing <= kTrivialBytes) {
    words_.Fill(effort);
  } else if (missing <= kAwaitedBytes || host_.worker == nullptr) {
    CompleteWords(effort);
  } else {
    if (missing >= tree_.latest()->indexed_bytes) {
      const BackgroundWorker::Precedence precedence(host_.worker);
      words_.Fill(effort, kFirstBytes);
    }
    words_.Fill(effort, kTrivialBytes, [this](const std::string&, const FileNode& file) {
      return file.stamp.changed_ns >= opened_ns_;
    });
    return false;
  }
  return true;
}

// The files that hold a name are all that its definitions need.
void WorktreeIndex::ReadFilesThatHold(const std::vector<std::string>& names, const Effort& effort) {
  std::vector<std::string> words;
  for (const std::string& name : names) {
    const std::string word = name.substr(name.find_last_of(".:#") + 1);
    if (!word.empty() && IsValidUtf8(word) && word.find_first_of("\n\0"sv) == std::string::npos) {
      words.push_back(word);
    }
  }
  if (words.empty()) return;
  const std::shared_ptr<Index> unowned(std::shared_ptr<void>(), this);
  const std::vector<std::string> found =
      FilesWithWords(root_, unowned, std::move(words), effort.stop);
  const std::set<std::string> paths(found.begin(), found.end());
  words_.Fill(effort, kFirstBytes,
              [&](const std::string& path, const FileNode&) { return paths.contains(path); });
}

IndexStatus WorktreeIndex::Update(const UpdateRequest& request, Progress& progress,
                                  const std::stop_token& stop) {
  const Effort effort = EffortFor(request.near, progress, stop);
  const BackgroundWorker::Precedence precedence(host_.worker);
  const auto turn = TakeTurn(update_turn_, stop);
  ClaimIndexFolder(host_.stores.folder(), root_);
  host_.stores.wishes().IndexWith(request.embedder);
  {
    const std::lock_guard lock(mutex_);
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
      if (vectors_.Embed(*meanings, effort, Clock::time_point::max()) == 0) break;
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
  host_.stores.wishes().SearchWith(query.embedder);
  return Healing([&] {
    FreshenWords(effort);
    const QueryMeaning meaning =
        vectors_.Prepare(query, effort,
                         host_.worker != nullptr ? VectorLayer::Rest::kLeftToBackground
                                                 : VectorLayer::Rest::kBegunHere);
    return words_.Read([&](const Coverage& words) {
      const ChunkCount count =
          meaning.meanings ? meaning.meanings->Count(words) : ChunkCount{CountChunks(words)};
      if (meaning.meanings && count.missing() > 0) PrepareForWork();
      const bool by_meaning = !meaning.vector.empty() && count.embedded > count.missing();
      ChunkCosines cosines;
      if (by_meaning) cosines = meaning.meanings->Cosines(words, meaning.vector);
      if (count.missing() > 0) AverageTheMissing(cosines);
      const float weight = by_meaning ? meaning.meanings->embedder()->search_weight() : 1;
      return SearchResult{.hits = searcher_.Search(words, query, cosines, weight),
                          .chunks = count.chunks,
                          .embedded_chunks = by_meaning ? count.chunks : count.embedded,
                          .unread_files = words.uncovered().size(),
                          .embedding_problem = meaning.problem};
    });
  });
}

std::vector<SymbolHit> WorktreeIndex::Definitions(const SymbolQuery& query, Progress& progress,
                                                  const std::stop_token& stop) {
  const Effort effort = EffortFor(query.near, progress, stop);
  return Healing([&] {
    if (!FreshenWords(effort)) ReadFilesThatHold(query.names, effort);
    return words_.Read([&](const Coverage& words) { return searcher_.Definitions(words, query); });
  });
}

std::optional<std::vector<std::string>> WorktreeIndex::Candidates(const RegexQuery& query,
                                                                  const FileScope& scope,
                                                                  const std::stop_token& stop) {
  Progress silent;
  const Effort effort = EffortFor(scope.folder, silent, stop);
  if (host_.worker != nullptr) {
    const std::shared_ptr<FileTree> files = tree_.files();
    if (!tree_.latest() || (files->watching() && !files->IsNearlyCurrent())) {
      PrepareForWork();
      return std::nullopt;
    }
  }
  tree_.CatchUp(effort);
  return Healing([&] {
    return grams_.Read([&](const Coverage& grams) {
      if (!grams.uncovered().empty()) PrepareForWork();
      return FindCandidates(root_, grams, query, scope);
    });
  });
}

BackgroundWorker::Again WorktreeIndex::EmbedInBackground(const Effort& effort) {
  const auto meanings = host_.stores.MeaningsOf(host_.stores.wishes().current());
  const uint64_t missing = meanings ? vectors_.Missing(*meanings) : 0;
  if (missing == 0) return std::nullopt;
  if (host_.on_battery()) return kRetryWait;
  const uint64_t left = vectors_.Embed(*meanings, effort, Clock::now() + kEmbeddingSlice);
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
  } catch (const DamagedSegment&) {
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
