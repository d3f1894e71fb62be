// Finds the chunks most like a query, among those that lie under the items that a client has
// proved.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "serve/team/team_store.h"

namespace caret {

// Keeps the vectors of files in memory, ready to scan. Items never change, so none goes stale.
// Any thread may call Search().
class TeamSearcher {
 public:
  explicit TeamSearcher(uint64_t cache_bytes) : cache_bytes_(cache_bytes) {}

  // Best first. `proved` has a file or a folder, or the id 0, for each proof of the request. A file
  // that lies in several places is found in one. Linear in what lies under them.
  std::vector<SealedHit> Search(TeamStore& store, std::span<const ItemLink> proved,
                                std::string_view query_codes, size_t limit,
                                const std::stop_token& stop);

 private:
  struct CachedFile {
    std::shared_ptr<const std::string> rows;
    uint64_t last_search = 0;
  };

  std::shared_ptr<const std::string> CachedRows(ItemId file, uint64_t search);
  void Cache(ItemId file, const std::shared_ptr<const std::string>& rows, uint64_t search);
  uint64_t BeginSearch();

  const uint64_t cache_bytes_;
  std::mutex mutex_;
  std::unordered_map<ItemId, CachedFile> files_;
  uint64_t used_bytes_ = 0;
  uint64_t searches_ = 0;
  bool full_ = false;
};

}  // namespace caret
