#include "index/local_index.h"

#include <map>

#include "base/interrupt.h"
#include "index/upkeep.h"
#include "index/worktree_index.h"

namespace caret {

class RepositoryIndex::Impl {
 public:
  Impl(std::filesystem::path folder, Lifetime lifetime, IndexSurroundings surroundings)
      : stores_(std::move(folder), std::move(surroundings.open_embedder)),
        on_battery_(std::move(surroundings.on_battery)) {
    if (lifetime == Lifetime::kResident) {
      worker_.emplace([this](const std::stop_token& stop) { return KeepUp(stop); });
    }
  }

  ~Impl() {
    // Watchers wake the worker, and its passes use the worktrees.
    if (worker_) worker_->End();
    for (const auto& worktree : Worktrees()) {
      try {
        if (stores_.exists() && worktree->tree().latest()) worktree->tree().files()->Save();
      } catch (const Error&) {  // The next process reads the files again.
      }
    }
    worktrees_.clear();
  }

  std::shared_ptr<WorktreeIndex> Worktree(const std::filesystem::path& root) {
    const std::lock_guard lock(mutex_);
    if (const auto known = worktrees_.find(root); known != worktrees_.end()) return known->second;
    ClaimIndexFolder(stores_.folder(), root);
    BackgroundWorker* const worker = worker_ ? &*worker_ : nullptr;
    auto made = std::make_shared<WorktreeIndex>(
        root, WorktreeHost{stores_, worker, on_battery_, [this](const Effort& e) { Tidy(e); }});
    if (worker != nullptr) worker->Wake();
    return worktrees_[root] = std::move(made);
  }

  RepositoryStores& stores() { return stores_; }
  bool busy() const { return worker_ && worker_->busy(); }

  // With no background to do it, a command tidies after itself.
  void TidyIfDue() noexcept {
    if (worker_) return;
    Progress silent;
    try {
      Tidy({Urgency::kAwaited, "", silent, InterruptToken()});
    } catch (const std::exception&) {  // It can wait for the next command.
    }
  }

 private:
  // Lets go of those whose folders are gone, with their watchers.
  std::vector<std::shared_ptr<WorktreeIndex>> Worktrees() {
    std::vector<std::shared_ptr<WorktreeIndex>> gone;  // Ended after the lock is released.
    std::vector<std::shared_ptr<WorktreeIndex>> present;
    const std::lock_guard lock(mutex_);
    std::erase_if(worktrees_, [&](const auto& entry) {
      std::error_code ignored;
      const bool is_there = std::filesystem::is_directory(entry.first, ignored);
      (is_there ? present : gone).push_back(entry.second);
      return !is_there;
    });
    return present;
  }

  void Tidy(const Effort& effort) {
    if (!stores_.exists()) return;
    TidyIndex(stores_, Worktrees(), effort);
    std::call_once(swept_, [&] {
      stores_.grams().Sweep();
      stores_.words().Sweep();
      SweepIndexFolders(stores_.folder());
    });
  }

  BackgroundWorker::Again KeepUp(const std::stop_token& stop) {
    const uint64_t searches = stores_.wishes().searches();
    BackgroundWorker::Again soonest;
    for (const auto& worktree : Worktrees()) {
      const BackgroundWorker::Again again = worktree->KeepUp(stop);
      if (again && (!soonest || *again < *soonest)) soonest = again;
    }
    if (!soonest && !stop.stop_requested()) stores_.wishes().Served(searches);
    Progress silent;
    try {
      Tidy({Urgency::kIdle, "", silent, stop});
    } catch (const std::exception&) {  // The next pass tries again, and `caret index` reports it.
    }
    return soonest;
  }

  RepositoryStores stores_;
  std::function<bool()> on_battery_;
  std::once_flag swept_;
  std::mutex mutex_;
  std::map<std::filesystem::path, std::shared_ptr<WorktreeIndex>> worktrees_;
  std::optional<BackgroundWorker> worker_;
};

RepositoryIndex::RepositoryIndex(std::filesystem::path index_folder, Lifetime lifetime,
                                 IndexSurroundings surroundings)
    : impl_(std::make_unique<Impl>(std::move(index_folder), lifetime, std::move(surroundings))) {}

RepositoryIndex::~RepositoryIndex() { impl_->TidyIfDue(); }

std::shared_ptr<Index> RepositoryIndex::Worktree(const std::filesystem::path& root) {
  return impl_->Worktree(root);
}

void RepositoryIndex::WithChunks(
    const std::filesystem::path& root, std::string_view embedder_identity, Progress& progress,
    const std::stop_token& stop,
    const std::function<void(const Coverage& words, VectorStore& vectors)>& use) {
  const std::shared_ptr<WorktreeIndex> worktree = impl_->Worktree(root);
  worktree->words().Verify();
  worktree->CompleteWords({Urgency::kAwaited, "", progress, stop});
  Coverage words;
  words.Advance(worktree->tree().latest(), impl_->stores().words().List());
  VectorStore vectors(impl_->stores().vector_folder(), embedder_identity);
  use(words, vectors);
}

bool RepositoryIndex::busy() const { return impl_->busy(); }

std::shared_ptr<Index> OneCommandIndex(const std::filesystem::path& index_folder,
                                       const std::filesystem::path& root) {
  struct Held {
    RepositoryIndex repository;
    std::shared_ptr<Index> worktree;
  };
  const std::shared_ptr<Held> held(
      new Held{{index_folder, RepositoryIndex::Lifetime::kOneCommand}});
  held->worktree = held->repository.Worktree(root);
  return {held, held->worktree.get()};
}

}  // namespace caret
