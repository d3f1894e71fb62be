#include "index/tree/folder_refresh.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "index/tree/folder_ledger.h"
#include "workspace/ignore/file_filter.h"

namespace caret {
namespace {

using Need = LiveFolder::Need;

class Refresher {
 public:
  Refresher(LiveFolder& folder, const FolderChoice& choice)
      : folder_(folder), choice_(choice), covered_(choice.Covers(folder.path)) {}

  RefreshResult Run(const FolderRules& outer_rules) {
    try {
      FolderListing listing(folder_.path);
      descriptor_ = listing.descriptor();
      CheckIdentity();
      if (folder_.need == Need::kAll) folder_.ledger.Watch(folder_, descriptor_);
      Judge(folder_.need == Need::kTouched ? TouchedEntries(listing)
                                           : AllEntries(listing, outer_rules));
      folder_.access = LiveFolder::Access::kListed;
    } catch (const Error& error) {
      const bool gone = error.code() == Code::kNotFound && folder_.parent != nullptr;
      folder_.access = gone ? LiveFolder::Access::kGone : LiveFolder::Access::kRefused;
      folder_.log = {};
      if (!gone) folder_.log.problems.emplace_back(error.what());
      folder_.children.clear();
      folder_.skipped.clear();
      folder_.hard_links.clear();
    }
    folder_.new_files = std::move(files_);
    for (const size_t index : to_read_) result_.to_read.push_back(&(*folder_.new_files)[index]);
    folder_.outer_rules = outer_rules.fingerprint();
    folder_.need = Need::kTouched;
    folder_.touched.clear();
    folder_.moved_in.clear();
    folder_.ledger.Record(folder_);
    return std::move(result_);
  }

 private:
  void CheckIdentity() {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) throw SystemError("inspect", folder_.path);
    if (folder_.access != LiveFolder::Access::kListed || folder_.device != status.st_dev ||
        folder_.inode != status.st_ino) {
      folder_.need = Need::kAll;
    }
    folder_.device = status.st_dev;
    folder_.inode = status.st_ino;
  }

  // Each of these two takes out of the folder what it is about to judge again.
  std::vector<FolderEntry> TouchedEntries(const FolderListing& listing) {
    std::vector<FolderEntry> entries;
    for (const std::string& name : folder_.touched) {
      entries.push_back(listing.Look(name));
      old_children_.insert(folder_.children.extract(name));
      old_hard_links_.insert(folder_.hard_links.extract(name));
      folder_.skipped.erase(name);
    }
    return entries;
  }

  std::vector<FolderEntry> AllEntries(FolderListing& listing, const FolderRules& outer_rules) {
    std::vector<FolderEntry> entries = listing.Read();
    std::ranges::sort(entries, {}, &FolderEntry::name);
    // A name that is renamed away and back during the listing can be in it twice.
    entries.erase(std::ranges::unique(entries, {}, &FolderEntry::name).begin(), entries.end());
    folder_.log = {};
    folder_.rules = outer_rules.Enter(folder_.path, entries, folder_.log);
    old_children_ = std::exchange(folder_.children, {});
    old_hard_links_ = std::exchange(folder_.hard_links, {});
    folder_.skipped.clear();
    return entries;
  }

  // Merges `entries` with the old files. Both are sorted.
  void Judge(const std::vector<FolderEntry>& entries) {
    const std::vector<FileNode>& old_files = folder_.files();
    const bool keep_others = folder_.need == Need::kTouched;
    files_.reserve(entries.size() + (keep_others ? old_files.size() : 0));
    auto old = old_files.begin();
    std::string path = folder_.path;
    for (const FolderEntry& entry : entries) {
      for (; old != old_files.end() && old->name < entry.name; ++old) {
        if (keep_others) files_.push_back(*old);
      }
      const FileNode* const was =
          old != old_files.end() && old->name == entry.name ? &*old++ : nullptr;
      if (entry.type == FolderEntry::Type::kOther) continue;
      const EntryKind kind =
          entry.type == FolderEntry::Type::kFolder ? EntryKind::kFolder : EntryKind::kFile;
      path.replace(folder_.path.size(), std::string::npos, entry.name);
      if (folder_.rules->IsPrivate(path, kind)) continue;
      if (filter_.Admits(path, kind, folder_.rules->Ignores(path, kind))) {
        kind == EntryKind::kFolder ? TakeFolder(entry.name, path + '/') : TakeFile(entry.name, was);
      } else if (kind == EntryKind::kFolder) {
        folder_.skipped[entry.name] = LiveFolder::Skip::kByRules;
      } else {
        files_.push_back({entry.name, FileStanding::kSkipped});
      }
    }
    if (keep_others) files_.insert(files_.end(), old, old_files.end());
  }

  void TakeFolder(const std::string& name, std::string path) {
    if (!covered_ && !choice_.LeadsOn(path)) {
      folder_.skipped[name] = LiveFolder::Skip::kNotChosen;
      return;
    }
    std::unique_ptr<LiveFolder>& child = folder_.children[name];
    if (auto old = old_children_.extract(name)) {
      child = std::move(old.mapped());
    } else {
      child = std::make_unique<LiveFolder>(folder_.ledger, &folder_, name, std::move(path));
      if (folder_.node) child->node = FolderNamed(folder_.node->folders, name);
    }
    if (folder_.need != Need::kAll && !folder_.touched.contains(name)) return;
    child->need = Need::kAll;
    child->stale = true;
    if (const auto moved = folder_.moved_in.find(name); moved != folder_.moved_in.end()) {
      child->node = moved->second;
    }
  }

  void TakeFile(const std::string& name, const FileNode* was) {
    if (!covered_) return files_.push_back({name, FileStanding::kUnread});
    const bool touched = folder_.touched.contains(name);
    const bool was_read = was != nullptr && (was->standing == FileStanding::kIndexed ||
                                             was->standing == FileStanding::kBinary);
    if (was_read && !touched && folder_.need != Need::kAll) {
      folder_.hard_links.insert(old_hard_links_.extract(name));
      return files_.push_back(*was);
    }
    struct stat status{};
    if (fstatat(descriptor_, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
      if (errno != ENOENT) files_.push_back({name, FileStanding::kUnread});
      return;
    }
    if (!S_ISREG(status.st_mode)) return;
    if (status.st_nlink > 1 && folder_.watch >= 0) {
      folder_.hard_links.insert(name);
      result_.new_hard_link |= !old_hard_links_.contains(name);
    }
    // An event outweighs a stamp, which a write through a mapping may leave as it was.
    const FileStamp stamp = StampOf(status);
    if (was_read && !touched && !was->racy && was->stamp == stamp) return files_.push_back(*was);
    if (stamp.size_bytes <= kMaxIndexedFileBytes) to_read_.push_back(files_.size());
    files_.push_back({name, FileStanding::kUnread, {}, stamp});
  }

  LiveFolder& folder_;
  const FolderChoice& choice_;
  const bool covered_;
  const FileFilter filter_;
  int descriptor_ = -1;
  std::map<std::string, std::unique_ptr<LiveFolder>> old_children_;
  std::set<std::string> old_hard_links_;
  std::vector<FileNode> files_;
  std::vector<size_t> to_read_;
  RefreshResult result_;
};

}  // namespace

FolderChoice::FolderChoice(const std::string& root, const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    folders_.push_back(std::filesystem::path(root + folder + '/').lexically_normal());
  }
}

bool FolderChoice::Covers(std::string_view folder) const {
  return folders_.empty() ||
         std::ranges::any_of(folders_, [&](const auto& one) { return folder.starts_with(one); });
}

bool FolderChoice::LeadsOn(std::string_view folder) const {
  return Covers(folder) ||
         std::ranges::any_of(folders_, [&](const auto& one) { return one.starts_with(folder); });
}

RefreshResult RefreshFolder(LiveFolder& folder, const FolderRules& outer_rules,
                            const FolderChoice& choice) {
  if (folder.outer_rules != outer_rules.fingerprint()) {
    folder.need = std::max(folder.need, Need::kRules);
  }
  if (folder.need == Need::kTouched && folder.touched.empty()) return {};
  return Refresher(folder, choice).Run(outer_rules);
}

}  // namespace caret
