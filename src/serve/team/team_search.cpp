#include "serve/team/team_search.h"

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "index/vectors/vector_rows.h"

namespace caret {
namespace {

constexpr size_t kScanBytesAtOnce = size_t{64} << 20;
// A short file item may list one long vector very often, so its rows are never held whole.
constexpr size_t kPieceBytes = size_t{16} << 20;
constexpr uint64_t kBytesToCacheAFile = 150;
// Far more than a real path takes, and it bounds the size of a reply.
constexpr size_t kMaxPathBytes = 16'000;
constexpr size_t kBytesForEachLevel = 8;

struct Place {
  ItemLink link;
  uint32_t proof = 0;
  size_t parent = SIZE_MAX;  // Among the places.
  size_t path_bytes = 0;
};

struct Candidate {
  float cosine = 0;
  uint32_t place = 0;
  uint32_t chunk = 0;
};

bool IsBetter(const Candidate& one, const Candidate& other) {
  return std::tie(other.cosine, one.place, one.chunk) <
         std::tie(one.cosine, other.place, other.chunk);
}

void ThrowIfStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(Code::kInterrupted, "the search was called off");
}

// Each item once, however many ways lead to it.
std::vector<Place> PlacesUnder(TeamStore& store, std::span<const ItemLink> proved,
                               const std::stop_token& stop) {
  std::vector<Place> places;
  std::unordered_set<ItemId> seen = {0};
  for (uint32_t proof = 0; proof < proved.size(); ++proof) {
    if (seen.insert(proved[proof].id).second) places.push_back({proved[proof], proof});
  }
  for (size_t at = 0; at < places.size(); ++at) {
    if (places[at].link.kind != ItemKind::kFolder) continue;
    ThrowIfStopped(stop);
    for (ItemLink& link : store.Links(places[at].link.id)) {
      const size_t path_bytes = places[at].path_bytes + link.name.size() + kBytesForEachLevel;
      if (path_bytes > kMaxPathBytes || !seen.insert(link.id).second) continue;
      places.push_back({std::move(link), places[at].proof, at, path_bytes});
    }
  }
  return places;
}

std::shared_ptr<const std::string> ReadRows(TeamStore& store, std::span<const ItemLink> chunks,
                                            size_t dimensions) {
  auto rows = std::make_shared<std::string>();
  rows->reserve(chunks.size() * VectorRowBytes(dimensions));
  for (const ItemLink& chunk : chunks) {
    std::string codes = store.Codes(chunk.id);
    codes.resize(dimensions);
    AppendVectorRow(codes, *rows);
  }
  return rows;
}

// Scans rows in large batches, and keeps the best.
class Ranking {
 public:
  Ranking(std::string_view query_codes, size_t limit)
      : query_codes_(query_codes), limit_(limit), row_bytes_(VectorRowBytes(query_codes.size())) {}

  void Add(uint32_t place, uint32_t first_chunk, std::shared_ptr<const std::string> rows) {
    for (size_t at = 0; at < rows->size(); at += row_bytes_) {
      addresses_.push_back(reinterpret_cast<const std::byte*>(rows->data() + at));
    }
    pieces_.push_back({place, first_chunk, std::move(rows)});
    if (addresses_.size() * row_bytes_ >= kScanBytesAtOnce) Scan();
  }

  std::vector<Candidate> Finish() {
    Scan();
    std::ranges::sort_heap(best_, IsBetter);
    return std::move(best_);
  }

 private:
  struct Piece {
    uint32_t place;
    uint32_t first_chunk;
    std::shared_ptr<const std::string> rows;
  };

  void Scan() {
    std::vector<float> cosines(addresses_.size());
    const auto locate = [&](size_t first, std::span<const std::byte*> rows) {
      std::copy_n(&addresses_[first], rows.size(), rows.begin());
    };
    ScanVectorRows(query_codes_, locate, cosines);
    auto cosine = cosines.begin();
    for (const auto& [place, first_chunk, rows] : pieces_) {
      const size_t chunks = rows->size() / row_bytes_;
      for (uint32_t chunk = 0; chunk < chunks; ++chunk)
        Consider({*cosine++, place, first_chunk + chunk});
    }
    addresses_.clear();
    pieces_.clear();
  }

  void Consider(const Candidate& candidate) {
    if (best_.size() == limit_) {
      if (limit_ == 0 || !IsBetter(candidate, best_.front())) return;
      std::ranges::pop_heap(best_, IsBetter);
      best_.pop_back();
    }
    best_.push_back(candidate);
    std::ranges::push_heap(best_, IsBetter);
  }

  const std::string_view query_codes_;
  const size_t limit_;
  const size_t row_bytes_;
  std::vector<const std::byte*> addresses_;
  std::vector<Piece> pieces_;
  std::vector<Candidate> best_;  // A heap, with the worst on top.
};

}  // namespace

// When the cache has filled up, it keeps only the files of the last search. Dropping the oldest
// instead would make every file miss once a repository is larger than the cache.
uint64_t TeamSearcher::BeginSearch() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(full_, false)) {
    std::erase_if(files_, [&](const auto& entry) {
      if (entry.second.last_search == searches_) return false;
      used_bytes_ -= entry.second.rows->size() + kBytesToCacheAFile;
      return true;
    });
  }
  return ++searches_;
}

std::shared_ptr<const std::string> TeamSearcher::CachedRows(ItemId file, uint64_t search) {
  const std::lock_guard lock(mutex_);
  const auto found = files_.find(file);
  if (found == files_.end()) return nullptr;
  found->second.last_search = search;
  return found->second.rows;
}

void TeamSearcher::Cache(ItemId file, const std::shared_ptr<const std::string>& rows,
                         uint64_t search) {
  const std::lock_guard lock(mutex_);
  const uint64_t bytes = rows->size() + kBytesToCacheAFile;
  if (used_bytes_ + bytes > cache_bytes_) {
    full_ = true;
  } else if (files_.try_emplace(file, CachedFile{rows, search}).second) {
    used_bytes_ += bytes;
  }
}

std::vector<SealedHit> TeamSearcher::Search(TeamStore& store, std::span<const ItemLink> proved,
                                            std::string_view query_codes, size_t limit,
                                            const std::stop_token& stop) {
  const uint64_t search = BeginSearch();
  const std::vector<Place> places = PlacesUnder(store, proved, stop);
  Ranking ranking(query_codes, limit);
  const size_t piece_chunks = kPieceBytes / VectorRowBytes(query_codes.size());
  for (uint32_t at = 0; at < places.size(); ++at) {
    if (places[at].link.kind != ItemKind::kFile) continue;
    ThrowIfStopped(stop);
    const ItemId file = places[at].link.id;
    if (auto rows = CachedRows(file, search)) {
      ranking.Add(at, 0, std::move(rows));
      continue;
    }
    const std::vector<ItemLink> chunks = store.Links(file);
    for (size_t first = 0; first < chunks.size() || first == 0; first += piece_chunks) {
      ThrowIfStopped(stop);
      const size_t count = std::min(piece_chunks, chunks.size() - first);
      auto rows = ReadRows(store, std::span(chunks).subspan(first, count), query_codes.size());
      if (count == chunks.size()) Cache(file, rows, search);
      ranking.Add(at, static_cast<uint32_t>(first), std::move(rows));
    }
  }
  std::vector<SealedHit> hits;
  for (const Candidate& best : ranking.Finish()) {
    SealedHit hit{.proof = places[best.place].proof, .chunk = best.chunk, .cosine = best.cosine};
    for (size_t at = best.place; at != SIZE_MAX; at = places[at].parent) {
      if (!places[at].link.name.empty()) hit.names.push_back(places[at].link.name);
    }
    std::ranges::reverse(hit.names);
    hits.push_back(std::move(hit));
  }
  return hits;
}

}  // namespace caret
