#include "index/tree/tree_pass.h"

#include <algorithm>
#include <mutex>
#include <span>

#include "base/task_pile.h"
#include "index/tree/file_hasher.h"

namespace caret {
namespace {

constexpr size_t kLongPassFolders = 64;
constexpr uint64_t kLongPassBytes = uint64_t{16} << 20;
// Opening a file costs about as much as hashing this much of it.
constexpr uint64_t kOpenCostBytes = uint64_t{16} << 10;
constexpr uint64_t kTaskCostBytes = uint64_t{1} << 20;

bool SameEntries(const FolderNode& old, const FolderNode& sealed, const LiveFolder& folder) {
  return old.name == sealed.name && old.folders == sealed.folders &&
         old.skipped_folders == sealed.skipped_folders &&
         old.unread_folders == sealed.unread_folders &&
         (!folder.new_files || old.files == *folder.new_files);
}

// A folder that is as it was keeps its node.
void Seal(LiveFolder& folder) {
  FolderNode sealed{.name = folder.name};
  for (const auto& [name, skip] : folder.skipped) {
    sealed.skipped_folders.push_back(name);
    if (skip == LiveFolder::Skip::kNotChosen) sealed.unread_folders.push_back(name);
  }
  for (const auto& [name, child] : folder.children) {
    if (child->stale) Seal(*child);
    if (child->access == LiveFolder::Access::kListed) sealed.folders.push_back(child->node);
    if (child->access != LiveFolder::Access::kRefused) continue;
    sealed.skipped_folders.push_back(name);
    sealed.unread_folders.push_back(name);
  }
  std::ranges::sort(sealed.skipped_folders);
  std::ranges::sort(sealed.unread_folders);
  if (!folder.node || !SameEntries(*folder.node, sealed, folder)) {
    sealed.files = folder.new_files ? std::move(*folder.new_files) : std::vector(folder.files());
    folder.node = SealFolder(std::move(sealed));
  }
  folder.new_files.reset();
  folder.stale = false;
}

class TreePass {
 public:
  TreePass(const FolderChoice& choice, const PassControl& control)
      : choice_(choice), control_(control) {}

  bool found_new_hard_link() const { return new_hard_link_; }

  bool Run(LiveFolder& root, const SharedRules& outer_rules) {
    try {
      pile_.Add([&](int) { List(root, outer_rules); });
      pile_.Run();
      if (!stopped_) ReadFiles();
    } catch (...) {
      Settle();
      root.Require(LiveFolder::Need::kAll);
      throw;
    }
    Settle();
    if (!stopped_) Seal(root);
    return !stopped_;
  }

 private:
  struct Reading {
    enum class State : uint8_t { kWaiting, kDone, kGone };

    LiveFolder* folder;
    FileNode* file;
    State state = State::kWaiting;
  };

  bool Stopping() {
    if (!stopped_ && control_.should_stop()) stopped_ = true;
    return stopped_;
  }

  void List(LiveFolder& folder, const SharedRules& outer_rules) {
    if (Stopping()) return;
    if (++folders_ == kLongPassFolders) control_.is_long = true;
    const RefreshResult result = RefreshFolder(folder, *outer_rules, choice_);
    if (result.new_hard_link) new_hard_link_ = true;
    if (!result.to_read.empty()) {
      const std::lock_guard lock(mutex_);
      for (FileNode* const file : result.to_read) readings_.push_back({&folder, file});
    }
    for (const auto& [name, child] : folder.children) {
      if (child->outer_rules != folder.rules->fingerprint()) child->stale = true;
      if (!child->stale) continue;
      pile_.Add([this, inner = child.get()](int) { List(*inner, inner->parent->rules); });
    }
  }

  void ReadFiles() {
    if (readings_.empty()) return;
    hashers_.resize(pile_.max_threads());
    uint64_t cost_bytes = 0;
    size_t first = 0;
    for (size_t end = 1; end <= readings_.size(); ++end) {
      const uint64_t size_bytes = readings_[end - 1].file->stamp.size_bytes;
      total_bytes_ += size_bytes;
      cost_bytes += size_bytes + kOpenCostBytes;
      if (cost_bytes < kTaskCostBytes && end < readings_.size()) continue;
      pile_.Add([this, some = std::span(readings_).subspan(first, end - first)](int thread) {
        Read(some, thread);
      });
      first = end;
      cost_bytes = 0;
    }
    if (total_bytes_ + readings_.size() * kOpenCostBytes > kLongPassBytes) control_.is_long = true;
    pile_.Run();
    if (!stopped_ && total_bytes_ > 0) Advance(total_bytes_);
  }

  void Read(std::span<Reading> some, int thread) {
    for (Reading& reading : some) {
      if (Stopping()) return;
      done_bytes_ += reading.file->stamp.size_bytes;
      const bool there =
          hashers_[thread].Read(reading.folder->path + reading.file->name, *reading.file);
      reading.state = there ? Reading::State::kDone : Reading::State::kGone;
    }
    if (const uint64_t done = done_bytes_; thread == 0 && done < total_bytes_) Advance(done);
  }

  void Advance(uint64_t done_bytes) const {
    control_.progress.Advance("Reading files", done_bytes, total_bytes_);
  }

  // Leaves what was not read to the next pass, and drops what was gone.
  void Settle() {
    std::set<LiveFolder*> thinned;
    for (const Reading& reading : readings_) {
      if (reading.state == Reading::State::kWaiting) reading.folder->Touch(reading.file->name);
      if (reading.state != Reading::State::kGone) continue;
      reading.file->name.clear();
      thinned.insert(reading.folder);
    }
    for (LiveFolder* const folder : thinned) {
      std::erase_if(*folder->new_files, [](const FileNode& file) { return file.name.empty(); });
    }
  }

  const FolderChoice& choice_;
  const PassControl& control_;
  TaskPile pile_;
  std::mutex mutex_;
  std::vector<Reading> readings_;
  std::vector<FileHasher> hashers_;
  uint64_t total_bytes_ = 0;
  std::atomic<uint64_t> done_bytes_ = 0;
  std::atomic<size_t> folders_ = 0;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> new_hard_link_ = false;
};

}  // namespace

bool RunPass(LiveFolder& root, const SharedRules& outer_rules, const FolderChoice& choice,
             const PassControl& control) {
  const bool looks_at_all = root.need == LiveFolder::Need::kAll;
  TreePass pass(choice, control);
  const bool finished = pass.Run(root, outer_rules);
  if (looks_at_all || !pass.found_new_hard_link()) return finished;
  // The file's older names got no event, and have to be looked at from now on too.
  root.Require(LiveFolder::Need::kAll);
  return finished && TreePass(choice, control).Run(root, outer_rules);
}

}  // namespace caret
