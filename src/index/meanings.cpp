#include "index/meanings.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "base/os/machine.h"
#include "base/task_pile.h"
#include "index/store/segment_store.h"
#include "workspace/ignore/privacy.h"

namespace caret {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kBatchTexts = 64;
// Looking for so many vectors again takes under a millisecond.
constexpr uint64_t kFewMissing = 4096;
constexpr uint64_t kBytesWorthAThread = 4 << 20;  // Of source.
constexpr FileStamp kDisturbed = {.size_bytes = UINT64_MAX};

// Calls visit(ordinal, run) for each content of the segment that is in the worktree.
template <class Visit>
void ForEachLiveRun(const CoveredSegment& covered, const Visit& visit) {
  for (uint32_t ordinal = 0; ordinal < covered.paths.size(); ++ordinal) {
    if (!covered.paths[ordinal].empty()) visit(ordinal, ChunksOf(*covered.segment, ordinal));
  }
}

uint64_t MissingIn(const std::vector<VectorRow>& rows, ChunkRun run) {
  return std::ranges::count(std::span(rows).subspan(run.first, run.count), kNoVector);
}

}  // namespace

struct Meanings::Batch {
  std::vector<Digest> keys;
  std::vector<std::string> texts;
  // Read afresh for each batch: a file may be listed while hours of embedding lie before it.
  std::optional<PrivateFiles> private_files;
};

uint64_t CountChunks(const Coverage& words) {
  uint64_t chunks = 0;
  for (const auto& covered : words.segments()) {
    ForEachLiveRun(*covered, [&](uint32_t, ChunkRun run) { chunks += run.count; });
  }
  return chunks;
}

Meanings::Meanings(std::shared_ptr<Embedder> embedder, const std::filesystem::path& folder)
    : embedder_(std::move(embedder)),
      vectors_(folder, embedder_->identity()),
      file_stamp_(vectors_.stamp()) {}

bool Meanings::IsDisturbed() {
  const std::lock_guard lock(mutex_);
  return writers_ == 0 && vectors_.stamp() != file_stamp_;
}

std::optional<std::chrono::duration<double>> Meanings::TimeFor(uint64_t chunks) const {
  if (seconds_for_a_chunk_ == 0) return std::nullopt;
  return std::chrono::duration<double>(seconds_for_a_chunk_ * static_cast<double>(chunks));
}

Meanings::Rows Meanings::RowsOf(const std::shared_ptr<const Segment>& segment) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = rows_.find(segment); known != rows_.end()) return known->second;
  }
  return LookAgain(segment);
}

Meanings::Rows Meanings::LookAgain(const std::shared_ptr<const Segment>& segment) {
  const std::span<const Digest> keys = ChunkDigests(*segment);
  std::unique_lock lock(mutex_);
  const auto known = rows_.find(segment);
  std::vector<VectorRow> rows =
      known != rows_.end() ? known->second->by_chunk : std::vector(keys.size(), kNoVector);
  lock.unlock();

  std::vector<Digest> wanted;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] == kNoVector) wanted.push_back(keys[i]);
  }
  std::vector<VectorRow> found(wanted.size());
  vectors_.Find(wanted, found);
  auto next = found.begin();
  for (VectorRow& row : rows) {
    if (row == kNoVector) row = *next++;
  }

  const uint64_t missing = std::ranges::count(found, kNoVector);
  uint64_t source_bytes = 0;
  for (const SegmentContent& content : segment->contents()) source_bytes += content.size_bytes;

  lock.lock();
  std::erase_if(rows_, [](const auto& entry) { return entry.first.expired(); });
  return rows_[segment] = std::make_shared<const SegmentRows>(
             SegmentRows{std::move(rows), missing, source_bytes});
}

ChunkCount Meanings::Count(const Coverage& words) {
  ChunkCount all;
  for (const auto& covered : words.segments()) {
    const auto count_with = [&](const Rows& rows) {
      if (covered->live_bytes == rows->source_bytes) {
        return ChunkCount{rows->by_chunk.size(), rows->by_chunk.size() - rows->missing};
      }
      ChunkCount count;
      ForEachLiveRun(*covered, [&](uint32_t, ChunkRun run) {
        count.chunks += run.count;
        count.embedded += run.count - MissingIn(rows->by_chunk, run);
      });
      return count;
    };
    ChunkCount count = count_with(RowsOf(covered->segment));
    if (count.missing() > 0 && all.missing() + count.missing() <= kFewMissing) {
      count = count_with(LookAgain(covered->segment));
    }
    all.chunks += count.chunks;
    all.embedded += count.embedded;
  }
  return all;
}

std::vector<UnembeddedFile> Meanings::Missing(const Coverage& words) {
  std::vector<UnembeddedFile> files;
  for (const auto& covered : words.segments()) {
    const Rows rows = RowsOf(covered->segment);
    if (rows->missing == 0) continue;
    ForEachLiveRun(*covered, [&](uint32_t ordinal, ChunkRun run) {
      if (MissingIn(rows->by_chunk, run) == 0) return;
      files.push_back({covered->segment, ordinal, covered->paths[ordinal].front()});
    });
  }
  return files;
}

void Meanings::Store(std::span<const Digest> keys, std::span<const float> values) {
  std::unique_lock lock(mutex_);
  const bool was_disturbed = writers_++ == 0 && vectors_.stamp() != file_stamp_;
  if (was_disturbed) file_stamp_ = kDisturbed;
  lock.unlock();
  std::exception_ptr failure;
  try {
    vectors_.Add(keys, values);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  if (--writers_ == 0 && file_stamp_ != kDisturbed) file_stamp_ = vectors_.stamp();
  if (failure) std::rethrow_exception(failure);
}

void Meanings::Submit(Batch& batch, const std::stop_token& stop) {
  if (batch.keys.empty()) return;
  const Clock::time_point start = Clock::now();
  const std::vector<std::string_view> texts(batch.texts.begin(), batch.texts.end());
  Store(batch.keys, embedder_->Embed(texts, TextUse::kPassage, stop).values);
  seconds_for_a_chunk_ = std::chrono::duration<double>(Clock::now() - start).count() /
                         static_cast<double>(texts.size());
  embedded_here_ += texts.size();
  batch.keys.clear();
  batch.texts.clear();
  batch.private_files.reset();
}

void Meanings::Embed(const std::filesystem::path& root, std::vector<UnembeddedFile> files,
                     const Effort& effort, Clock::time_point deadline) {
  std::ranges::sort(
      files, [&](auto& one, auto& other) { return IsNearer(one.path, other.path, effort.near); });
  const auto content_of = [](const UnembeddedFile& file) {
    return file.segment->contents()[file.ordinal];
  };
  uint64_t total_bytes = 0;
  for (const UnembeddedFile& file : files) total_bytes += content_of(file).size_bytes;
  Tally tally(effort.progress, "Embedding", total_bytes);

  std::mutex claims_mutex;
  std::unordered_set<Digest, DigestHash> claims;
  const auto claim = [&](const Digest& key) {
    const std::lock_guard lock(claims_mutex);
    return claims.insert(key).second;
  };
  const auto take = [&](const UnembeddedFile& file, Batch& batch) {
    const ChunkRun run = ChunksOf(*file.segment, file.ordinal);
    const auto keys = ChunkDigests(*file.segment).subspan(run.first, run.count);
    std::vector<VectorRow> rows(keys.size());
    vectors_.Find(keys, rows);
    if (std::ranges::count(rows, kNoVector) == 0) return;
    const auto is_private = [&] {
      if (!batch.private_files) batch.private_files.emplace(root);
      return batch.private_files->Contains(file.path);
    };
    const auto bytes = ReadContent(root / file.path, content_of(file).key);
    if (!bytes) return;
    std::vector<std::string> texts = ChunkTexts(*file.segment, file.ordinal, *bytes);
    for (size_t i = 0; i < keys.size(); ++i) {
      if ((i == 0 || !batch.private_files) && is_private()) return;
      if (rows[i] != kNoVector || !claim(keys[i])) continue;
      batch.keys.push_back(keys[i]);
      batch.texts.push_back(std::move(texts.at(i)));
      if (batch.keys.size() == kBatchTexts) Submit(batch, effort.stop);
    }
  };

  std::atomic<size_t> taken = 0;
  std::atomic<bool> failed = false;
  const int threads = files.size() > 1 ? DefaultThreadCount() : 1;
  effort.Run(std::min<size_t>(threads, files.size()), threads, [&](size_t) {
    try {
      Batch batch;
      for (size_t i; !failed && Clock::now() < deadline && (i = taken++) < files.size();) {
        if (effort.stop.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
        take(files[i], batch);
        tally.Add(content_of(files[i]).size_bytes);
      }
      Submit(batch, effort.stop);
    } catch (...) {
      failed = true;
      throw;
    }
  });
  if (taken >= files.size()) tally.Finish();

  std::set<std::shared_ptr<const Segment>> touched;
  for (size_t i = 0; i < std::min<size_t>(taken, files.size()); ++i)
    touched.insert(files[i].segment);
  for (const auto& segment : touched) LookAgain(segment);
}

std::vector<float> Meanings::EmbedQuery(std::string_view text, const std::stop_token& stop) {
  return embedder_->Embed({&text, 1}, TextUse::kQuery, stop).values;
}

ChunkCosines Meanings::Cosines(const Coverage& words, std::span<const float> query) {
  const auto segments = words.segments();
  ChunkCosines cosines(segments.size());
  const auto scan = [&](size_t index) {
    const Rows rows = RowsOf(segments[index]->segment);
    cosines[index].resize(rows->by_chunk.size());
    vectors_.Similarities(query, rows->by_chunk, cosines[index]);
  };
  // One segment is seldom enough for the store to share among threads.
  TaskPile pile(DefaultThreadCount());
  for (size_t index = 0; index < segments.size(); ++index) {
    if (segments[index]->live_bytes < kBytesWorthAThread) {
      scan(index);
    } else {
      pile.Add([&scan, index](int) { scan(index); });
    }
  }
  pile.Run();
  return cosines;
}

void AverageTheMissing(ChunkCosines& cosines) {
  // A sample will do.
  constexpr size_t kMostSampled = 256;
  double sum = 0;
  double count = 0;
  for (const std::vector<float>& some : cosines) {
    for (size_t i = 0; i < some.size(); i += some.size() / kMostSampled + 1) {
      if (some[i] == -1) continue;
      sum += some[i];
      ++count;
    }
  }
  const auto average = static_cast<float>(count > 0 ? sum / count : 0);
  for (std::vector<float>& some : cosines) std::ranges::replace(some, -1.F, average);
}

}  // namespace caret
