// One worktree's side of the vectors: what a search waits for, and what is left to the background.
// Any thread may call any method.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "index/repository_stores.h"
#include "index/segment_layer.h"

namespace caret {

struct QueryMeaning {
  std::shared_ptr<Meanings> meanings;  // Null for no model, or one that cannot be used.
  std::vector<float> vector;           // Empty if the search must go by words alone.
  std::string problem;                 // For people.
};

class VectorLayer {
 public:
  VectorLayer(std::filesystem::path root, RepositoryStores& stores, SegmentLayer& words)
      : root_(std::move(root)), stores_(stores), words_(words) {}

  uint64_t Missing(Meanings& meanings);

  // Begins no file after `deadline`. Returns how many chunks still lack a vector.
  uint64_t Embed(Meanings& meanings, const Effort& effort,
                 std::chrono::steady_clock::time_point deadline);

  enum class Rest : uint8_t {
    kLeftToBackground,
    kBegunHere,  // There is no background, so each search embeds a little more.
  };
  // Embeds the missing chunks if they are few, and then the query. A model that fails, or a server
  // that is slow, is a problem and no error.
  QueryMeaning Prepare(const SearchQuery& query, const Effort& effort, Rest rest);

 private:
  std::vector<float> EmbedQuery(Meanings& meanings, const std::string& text, const Effort& effort,
                                Rest rest);

  std::filesystem::path root_;
  RepositoryStores& stores_;
  SegmentLayer& words_;

  // A server that has just failed is not waited for again at once.
  std::mutex mutex_;
  EmbedderChoice failed_;
  std::string failure_;
  std::chrono::steady_clock::time_point failed_at_;
};

}  // namespace caret
