#include "index/tree/file_tree.h"

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "base/error.h"
#include "base/file.h"
#include "index/tree/folder_ledger.h"
#include "index/tree/saved_tree.h"
#include "index/tree/tree_pass.h"
#include "workspace/ignore/rule_book.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

// A few milliseconds of work, at the most.
constexpr size_t kFewEvents = 512;
constexpr size_t kFewPolledEntries = 2000;

bool RunsAtIdlePriority() {
#ifdef SCHED_IDLE
  return sched_getscheduler(0) == SCHED_IDLE;
#else
  return false;
#endif
}

Snapshot LoadTree(const fs::path& path) {
  try {
    return DecodeTree(ReadFile(path));
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

class FileTree::Impl {
 public:
  Impl(fs::path root, FileTreeOptions options)
      : root_path_(std::move(root)),
        options_(std::move(options)),
        ledger_(options_),
        root_(ledger_, nullptr, "", root_path_ / ""),
        choice_(root_.path, options_.only_folders),
        watching_(ledger_.watcher() != nullptr),
        problems_(ledger_.Report().problems) {}

  Snapshot CatchUp(Progress& progress, const std::stop_token& stop) {
    // On a busy machine a thread of idle priority hardly runs, so no one else may wait for it.
    const bool idle = RunsAtIdlePriority();
    const PassControl control{
        progress, [&] { return stop.stop_requested() || (idle && urgent_callers_ > 0); }, behind_};
    while (true) {
      const Turn turn(*this, idle ? 0 : 1, stop);
      if (Work(control)) return root_.node;
    }
  }

  bool IsNearlyCurrent() const {
    return !behind_ && ledger_.watcher() != nullptr && ledger_.watcher()->backlog() <= kFewEvents;
  }

  bool watching() const { return watching_; }

  std::vector<std::string> problems() const {
    const std::lock_guard lock(mutex_);
    return problems_;
  }

  void Save() {
    const std::lock_guard saving(save_mutex_);
    std::unique_lock lock(mutex_);
    const Snapshot tree = current_;
    if (options_.saved_tree.empty() || !tree) return;
    if (std::error_code unknown;
        tree == saved_.lock() && std::filesystem::exists(options_.saved_tree, unknown))
      return;
    lock.unlock();
    CreateFolders(options_.saved_tree.parent_path());
    AtomicFile file(options_.saved_tree, 0600);
    file.Write(EncodeTree(*tree));
    file.Commit();
    lock.lock();
    saved_ = tree;
  }

 private:
  // The right to work on the folders.
  class Turn {
   public:
    Turn(Impl& tree, int urgency, const std::stop_token& stop) : tree_(tree) {
      std::unique_lock lock(tree.mutex_);
      tree.urgent_callers_ += urgency;
      tree.turn_ended_.wait(lock, stop, [&] {
        return !tree.turn_taken_ && (urgency > 0 || tree.urgent_callers_ == 0);
      });
      tree.urgent_callers_ -= urgency;
      if (stop.stop_requested()) {
        tree.turn_ended_.notify_all();
        throw Error(Code::kInterrupted, "interrupted");
      }
      tree.turn_taken_ = true;
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    ~Turn() {
      const std::lock_guard lock(tree_.mutex_);
      tree_.turn_taken_ = false;
      tree_.turn_ended_.notify_all();
    }

   private:
    Impl& tree_;
  };

  // False if it was stopped.
  bool Work(const PassControl& control) {
    if (!outer_rules_ && !options_.saved_tree.empty()) {
      root_.node = LoadTree(options_.saved_tree);
      const std::lock_guard lock(mutex_);
      saved_ = root_.node;
    }
    ledger_.MarkChanges(root_);
    if (!outer_rules_ ||
        std::ranges::any_of(outer_log_.distant_sources, &RuleSource::MayHaveChanged)) {
      ReadOuterRules();
    }
    if (!root_.stale) return true;
    const bool finished = RunPass(root_, outer_rules_, choice_, control);
    ledger_.Tidy(root_);
    if (finished) Publish();
    return finished;
  }

  void ReadOuterRules() {
    RuleBook book(root_path_);
    outer_rules_ = book.Around(root_.path);
    outer_log_ = book.TakeLog();
    if (root_.path != "/" && outer_rules_->IsPrivate(root_path_.native(), EntryKind::kFolder)) {
      outer_rules_ = outer_rules_->Probe(root_.path, outer_log_);
      outer_log_.problems.push_back(
          fmt::format("{} is private as a whole, so nothing is indexed", root_path_.native()));
    }
    root_.Require(LiveFolder::Need::kTouched);
  }

  void Publish() {
    WatchReport report = ledger_.Report();
    std::vector<std::string>& problems = report.problems;
    problems.insert(problems.end(), outer_log_.problems.begin(), outer_log_.problems.end());
    for (const std::string& chosen : choice_.folders()) {
      if (!chosen.starts_with(root_.path) ||
          FindFolder(root_.node, chosen.substr(root_.path.size())) == nullptr) {
        problems.push_back(fmt::format(
            "{} was chosen for the index, but is missing, ignored or outside the workspace",
            chosen));
      }
    }
    watching_ = root_.watch >= 0 && report.unwatched_folders == 0;
    behind_ = report.polled_entries > kFewPolledEntries;
    Snapshot tree = root_.node;  // The old one is freed after the lock.
    const std::lock_guard lock(mutex_);
    problems_.swap(problems);
    current_.swap(tree);
  }

  const fs::path root_path_;
  const FileTreeOptions options_;

  // For whoever has the turn.
  FolderLedger ledger_;
  LiveFolder root_;
  const FolderChoice choice_;
  SharedRules outer_rules_;
  RuleLog outer_log_;

  std::atomic<bool> behind_ = true;
  std::atomic<bool> watching_;
  std::atomic<int> urgent_callers_ = 0;  // Waiting for a turn.

  mutable std::mutex mutex_;  // Never held for long.
  std::condition_variable_any turn_ended_;
  bool turn_taken_ = false;
  std::vector<std::string> problems_;
  Snapshot current_;
  std::weak_ptr<const FolderNode> saved_;

  std::mutex save_mutex_;
};

FileTree::FileTree(fs::path root, FileTreeOptions options)
    : impl_(std::make_unique<Impl>(std::move(root), std::move(options))) {}

FileTree::~FileTree() = default;

Snapshot FileTree::CatchUp(Progress& progress, const std::stop_token& stop) {
  return impl_->CatchUp(progress, stop);
}

bool FileTree::IsNearlyCurrent() const { return impl_->IsNearlyCurrent(); }
bool FileTree::watching() const { return impl_->watching(); }
std::vector<std::string> FileTree::problems() const { return impl_->problems(); }
void FileTree::Save() { impl_->Save(); }

}  // namespace caret
