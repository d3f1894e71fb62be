// The Index of one worktree. Each question first catches up with the files, and does what little
// indexing that calls for; what is more than that is left to the background.
#pragma once

#include <filesystem>
#include <functional>
#include <mutex>

#include "index/background_worker.h"
#include "index/index.h"
#include "index/live_tree.h"
#include "index/repository_stores.h"
#include "index/segment_layer.h"
#include "index/vector_layer.h"

namespace caret {

// What a worktree needs of its repository.
struct WorktreeHost {
  RepositoryStores& stores;
  BackgroundWorker* worker = nullptr;  // Null in an index that lasts for one command.
  std::function<bool()> on_battery;
  std::function<void(const Effort& effort)> tidy;
};

class WorktreeIndex : public Index {
 public:
  WorktreeIndex(std::filesystem::path root, WorktreeHost host);

  IndexStatus Update(const UpdateRequest& request, Progress& progress,
                     const std::stop_token& stop) override;
  IndexStatus Status(const EmbedderChoice& embedder, const std::stop_token& stop) override;
  SearchResult Search(const SearchQuery& query, Progress& progress,
                      const std::stop_token& stop) override;
  std::vector<SymbolHit> Definitions(const SymbolQuery& query, Progress& progress,
                                     const std::stop_token& stop) override;
  std::optional<std::vector<std::string>> Candidates(const RegexQuery& query,
                                                     const FileScope& scope,
                                                     const std::stop_token& stop) override;

  // One background pass. What goes wrong shows in Status().
  BackgroundWorker::Again KeepUp(const std::stop_token& stop);

  // Returns when no file lacks its words, unless it keeps changing.
  void CompleteWords(const Effort& effort);

  const std::filesystem::path& root() const { return root_; }
  LiveTree& tree() { return tree_; }
  SegmentLayer& grams() { return grams_; }
  SegmentLayer& words() { return words_; }

 private:
  Effort EffortFor(const std::string& near, Progress& progress, const std::stop_token& stop);
  void Complete(SegmentLayer& layer, const Effort& effort);
  // False if too much is missing to wait for. It then reads only what was saved since we began.
  bool FreshenWords(const Effort& effort);
  void ReadFilesThatHold(const std::vector<std::string>& names, const Effort& effort);
  BackgroundWorker::Again EmbedInBackground(const Effort& effort);
  // For a question that finds work to do. Only it brings back a folder that the user has deleted.
  void PrepareForWork() const;

  std::filesystem::path root_;
  WorktreeHost host_;
  SegmentLayer grams_;
  SegmentLayer words_;
  VectorLayer vectors_;
  WordSearcher searcher_;
  const int64_t opened_ns_ = StampClockNs();
  std::timed_mutex update_turn_;
  std::timed_mutex freshen_turn_;

  mutable std::mutex mutex_;
  std::string near_;
  std::string background_problem_;

  LiveTree tree_;
};

}  // namespace caret
