#include "index/tree/folder_ledger.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace caret {
namespace {

void MarkHardLinks(LiveFolder& folder) {
  for (const std::string& name : folder.hard_links) {
    const FileNode* const file = FileNamed(folder.files(), name);
    struct stat status{};
    if (file == nullptr || file->racy || lstat((folder.path + name).c_str(), &status) != 0 ||
        StampOf(status) != file->stamp) {
      folder.Touch(name);
    }
  }
}

// No event tells that a folder above the root was renamed, or that something was mounted on it.
bool IsStillThere(const LiveFolder& root) {
  struct stat status{};
  return stat(root.path.c_str(), &status) == 0 && status.st_dev == root.device &&
         status.st_ino == root.inode;
}

}  // namespace

FolderLedger::FolderLedger(const FileTreeOptions& options) {
  if (!options.watch) return;
  watcher_ = std::make_unique<FolderWatcher>(options.max_events, options.on_change);
  failure_ = watcher_->failure();
  if (!failure_.empty()) watcher_.reset();
  max_watches_ = std::min(options.max_watches, FolderWatcher::SystemWatchLimit() / 2);
}

void FolderLedger::MarkChanges(LiveFolder& root) {
  if (!watcher_) return root.Require(LiveFolder::Need::kAll);
  const WatchNews news = watcher_->Take();
  if (news.overflowed || !IsStillThere(root)) root.Require(LiveFolder::Need::kAll);
  MarkEvents(news.events);
  for (LiveFolder* const folder : attended_) {
    if (folder->watch < 0) {
      folder->Require(LiveFolder::Need::kAll);
      continue;
    }
    if (std::ranges::any_of(folder->log.distant_sources, &RuleSource::MayHaveChanged)) {
      folder->Require(LiveFolder::Need::kRules);
    }
    MarkHardLinks(*folder);
  }
}

void FolderLedger::MarkEvents(const std::vector<WatchEvent>& events) {
  std::unordered_map<uint32_t, Snapshot> moving;
  for (const WatchEvent& event : events) {
    const auto watched = by_watch_.find(event.watch);
    if (watched == by_watch_.end()) continue;
    for (LiveFolder* const folder : watched->second) {
      if (event.name.empty()) {
        folder->Require(LiveFolder::Need::kAll);
        continue;
      }
      folder->Touch(event.name);
      if (event.move == 0) continue;
      if (const auto moved = moving.find(event.move); moved != moving.end()) {
        folder->moved_in[event.name] = moved->second;
      } else if (const auto child = folder->children.find(event.name);
                 child != folder->children.end()) {
        moving[event.move] = child->second->node;
      }
    }
  }
}

bool FolderLedger::GivesEvents(const LiveFolder& folder, int descriptor) {
  const auto [known, is_new] = gives_events_.try_emplace(folder.device);
  if (is_new) known->second = FolderWatcher::GivesEvents(descriptor);
  return known->second;
}

void FolderLedger::Watch(LiveFolder& folder, int descriptor) {
  if (!watcher_) return;
  const std::lock_guard lock(mutex_);
  const bool may_add = folder.watch >= 0 || by_watch_.size() < max_watches_;
  Detach(folder);
  if (!GivesEvents(folder, descriptor) || !may_add) return;
  folder.watch = watcher_->Add(folder.path.substr(0, std::max<size_t>(folder.path.size() - 1, 1)));
  if (folder.watch >= 0) {
    by_watch_[folder.watch].push_back(&folder);
  } else if (errno == ENOSPC) {
    // We have taken the user's last watch, which their editor needs more than we do.
    max_watches_ = std::min(max_watches_, by_watch_.size() / 2);
  }
}

void FolderLedger::Record(LiveFolder& folder) {
  const std::lock_guard lock(mutex_);
  if (folder.access != LiveFolder::Access::kListed) Detach(folder);
  if ((watcher_ && folder.watch < 0) || !folder.hard_links.empty() ||
      !folder.log.distant_sources.empty() || !folder.log.problems.empty()) {
    attended_.insert(&folder);
  } else {
    attended_.erase(&folder);
  }
}

void FolderLedger::Forget(LiveFolder& folder) {
  const std::lock_guard lock(mutex_);
  Detach(folder);
  attended_.erase(&folder);
}

void FolderLedger::Detach(LiveFolder& folder) {
  if (folder.watch < 0) return;
  std::erase(by_watch_[folder.watch], &folder);
  maybe_unused_.push_back(std::exchange(folder.watch, -1));
}

// The deepest go first, since all beneath an unwatched folder is looked at anyway.
void FolderLedger::Shed(LiveFolder& folder, size_t& excess) {
  for (const auto& [name, child] : folder.children) {
    if (excess > 0) Shed(*child, excess);
  }
  if (excess == 0 || folder.watch < 0) return;
  --excess;
  Detach(folder);
  attended_.insert(&folder);
}

void FolderLedger::Tidy(LiveFolder& root) {
  const auto remove_unused = [&] {
    for (const int watch : std::exchange(maybe_unused_, {})) {
      const auto watched = by_watch_.find(watch);
      if (watched == by_watch_.end() || !watched->second.empty()) continue;
      watcher_->Remove(watch);
      by_watch_.erase(watched);
    }
  };
  remove_unused();
  if (by_watch_.size() <= max_watches_) return;
  size_t excess = by_watch_.size() - max_watches_;
  Shed(root, excess);
  remove_unused();
}

WatchReport FolderLedger::Report() const {
  constexpr size_t kMaxProblems = 20;
  WatchReport report;
  size_t silent = 0;
  for (const LiveFolder* const folder : attended_) {
    const std::vector<std::string>& problems = folder->log.problems;
    report.problems.insert(report.problems.end(), problems.begin(), problems.end());
    report.polled_entries += folder->hard_links.size();
    if (!watcher_ || folder->watch >= 0 || folder->access != LiveFolder::Access::kListed) continue;
    ++report.unwatched_folders;
    report.polled_entries += 1 + folder->files().size();
    const auto known = gives_events_.find(folder->device);
    if (known != gives_events_.end() && !known->second) ++silent;
  }
  std::ranges::sort(report.problems);
  if (const size_t count = report.problems.size(); count > kMaxProblems) {
    report.problems.resize(kMaxProblems);
    report.problems.push_back(fmt::format("and {} more of the kind", count - kMaxProblems));
  }
  if (!failure_.empty()) {
    report.problems.push_back(
        fmt::format("cannot watch for changes, so each search looks at every file: {}", failure_));
  }
  if (silent > 0) {
    report.problems.push_back(
        fmt::format("each search looks at the files of {} folders on a network or FUSE file "
                    "system, which does not tell of changes",
                    silent));
  }
  if (report.unwatched_folders > silent) {
    report.problems.push_back(
        fmt::format("too few inotify watches, so each search looks at the files of {} folders; "
                    "raise fs.inotify.max_user_watches",
                    report.unwatched_folders - silent));
  }
  return report;
}

}  // namespace caret
