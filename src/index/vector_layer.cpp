#include "index/vector_layer.h"

#include <optional>

#include "base/time_limit.h"

namespace caret {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// A search waits for this many chunks to be embedded, or for as many as take kAwaitedEmbedding.
constexpr uint64_t kAwaitedChunks = 64;
constexpr auto kAwaitedEmbedding = 500ms;
constexpr auto kServerPatience = 10s;
constexpr auto kServerRest = 30s;

}  // namespace

uint64_t VectorLayer::Missing(Meanings& meanings) {
  return words_.Read([&](const Coverage& words) { return meanings.Count(words).missing(); });
}

uint64_t VectorLayer::Embed(Meanings& meanings, const Effort& effort, Clock::time_point deadline) {
  try {
    meanings.Embed(root_,
                   words_.Read([&](const Coverage& words) { return meanings.Missing(words); }),
                   effort, deadline);
  } catch (const DamagedSegment& damage) {
    stores_.words().Drop(damage.path());
    throw;
  }
  return Missing(meanings);
}

std::vector<float> VectorLayer::EmbedQuery(Meanings& meanings, const std::string& text,
                                           const Effort& effort, Rest rest) {
  uint64_t missing = Missing(meanings);
  if (missing == 0) return meanings.EmbedQuery(text, effort.stop);
  if (missing <= kAwaitedChunks || meanings.TimeFor(missing).value_or(1h) <= kAwaitedEmbedding) {
    missing = Embed(meanings, effort, Clock::time_point::max());
  } else if (rest == Rest::kBegunHere) {
    missing = Embed(meanings, effort, Clock::now() + kAwaitedEmbedding);
  }
  // A file that is saved all the time is never caught up with, and must not cost the others theirs.
  return missing <= kAwaitedChunks ? meanings.EmbedQuery(text, effort.stop) : std::vector<float>();
}

QueryMeaning VectorLayer::Prepare(const SearchQuery& query, const Effort& effort, Rest rest) {
  std::optional<TimeLimit> patience;
  Effort limited = effort;
  if (!query.embedder.url.empty()) {
    const std::lock_guard lock(mutex_);
    if (query.embedder == failed_ && Clock::now() - failed_at_ < kServerRest) {
      return {.problem = failure_};
    }
    limited.stop = patience.emplace(kServerPatience, effort.stop).token();
  }
  try {
    QueryMeaning meaning{stores_.MeaningsOf(query.embedder)};
    if (meaning.meanings) meaning.vector = EmbedQuery(*meaning.meanings, query.text, limited, rest);
    return meaning;
  } catch (const DamagedSegment&) {
    throw;
  } catch (const Error& error) {
    const bool was_stopped = error.code() == Code::kInterrupted;
    if (was_stopped && (effort.stop.stop_requested() || !patience)) throw;
    const std::lock_guard lock(mutex_);
    failed_ = query.embedder;
    failed_at_ = Clock::now();
    failure_ = was_stopped ? fmt::format("{} gave no answer in {} s", query.embedder.name,
                                         kServerPatience.count())
                           : error.what();
    return {.problem = failure_};
  }
}

}  // namespace caret
