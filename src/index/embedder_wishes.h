// Which model the background embeds with, in all worktrees of a repository.
//
// That of `caret index` holds until the next. A search with another model has that one served
// first. But a server gets only what that search lacked: one query does not start an upload of all
// later saves. Any thread may call any method.
#pragma once

#include <atomic>
#include <mutex>

#include "models/embedder_choice.h"

namespace caret {

class EmbedderWishes {
 public:
  void IndexWith(const EmbedderChoice& choice) {
    const std::lock_guard lock(mutex_);
    lasting_ = choice;
    searched_ = {};
  }

  void SearchWith(const EmbedderChoice& choice) {
    const std::lock_guard lock(mutex_);
    if (!choice.name.empty() || !searched_.url.empty()) searched_ = choice;
    ++searches_;
  }

  uint64_t searches() const { return searches_; }
  // A pass that began after so many searches() found nothing more to embed.
  void Served(uint64_t searches) {
    const std::lock_guard lock(mutex_);
    if (searches == searches_ && !searched_.url.empty()) searched_ = {};
  }

  EmbedderChoice current() const {
    const std::lock_guard lock(mutex_);
    return searched_.name.empty() ? lasting_ : searched_;
  }

 private:
  mutable std::mutex mutex_;
  EmbedderChoice lasting_;
  EmbedderChoice searched_;
  std::atomic<uint64_t> searches_ = 0;
};

}  // namespace caret
