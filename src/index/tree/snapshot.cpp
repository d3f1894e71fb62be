#include "index/tree/snapshot.h"

#include <algorithm>

namespace caret {
namespace {

using ChangeVisitor = std::function<void(const std::string&, const FileNode*, const FileNode*)>;

std::string_view NameOf(const FileNode& file) { return file.name; }
std::string_view NameOf(const Snapshot& folder) { return folder->name; }

template <class Entry>
const Entry* Named(const std::vector<Entry>& entries, std::string_view name) {
  const auto found =
      std::ranges::lower_bound(entries, name, {}, [](const Entry& entry) { return NameOf(entry); });
  return found != entries.end() && NameOf(*found) == name ? &*found : nullptr;
}

// Calls pair(before, after) once for each name in either list.
template <class Entry, class Pair>
void PairByName(const std::vector<Entry>& before, const std::vector<Entry>& after,
                const Pair& pair) {
  auto one = before.begin();
  auto other = after.begin();
  while (one != before.end() || other != after.end()) {
    const bool take_one =
        one != before.end() && (other == after.end() || NameOf(*one) <= NameOf(*other));
    const bool take_other =
        other != after.end() && (one == before.end() || NameOf(*other) <= NameOf(*one));
    pair(take_one ? &*one++ : nullptr, take_other ? &*other++ : nullptr);
  }
}

// The depth is bounded by the longest path that the system opens.
void Compare(const FolderNode* before, const FolderNode* after, std::string& path,
             const ChangeVisitor& visit) {
  static const FolderNode kEmpty;
  if (before != nullptr && after != nullptr && before->digest == after->digest) return;
  const FolderNode& one = before != nullptr ? *before : kEmpty;
  const FolderNode& other = after != nullptr ? *after : kEmpty;
  const size_t length = path.size();
  PairByName(one.files, other.files, [&](const FileNode* was, const FileNode* is) {
    if (was && is && was->standing == is->standing && was->digest == is->digest) return;
    path += (is ? is : was)->name;
    visit(path, was, is);
    path.resize(length);
  });
  PairByName(one.folders, other.folders, [&](const Snapshot* was, const Snapshot* is) {
    path.append(NameOf(is ? *is : *was)) += '/';
    Compare(was ? was->get() : nullptr, is ? is->get() : nullptr, path, visit);
    path.resize(length);
  });
}

}  // namespace

Snapshot SealFolder(FolderNode folder) {
  const auto by_name = [](const auto& entry) { return NameOf(entry); };
  if (!std::ranges::is_sorted(folder.files, {}, by_name)) {
    std::ranges::sort(folder.files, {}, by_name);
  }
  std::ranges::sort(folder.folders, {}, by_name);
  std::ranges::sort(folder.skipped_folders);
  std::ranges::sort(folder.unread_folders);

  std::string listing;
  const auto list = [&](char kind, std::string_view name, const Digest& digest) {
    listing += kind;
    listing.append(reinterpret_cast<const char*>(&digest), sizeof digest).append(name) += '\0';
  };
  folder.indexed_files = folder.indexed_bytes = 0;
  folder.has_unread_folders = !folder.unread_folders.empty();
  for (const FileNode& file : folder.files) {
    list(static_cast<char>(file.standing), file.name, file.digest);
    if (file.standing != FileStanding::kIndexed) continue;
    ++folder.indexed_files;
    folder.indexed_bytes += file.stamp.size_bytes;
  }
  for (const Snapshot& child : folder.folders) {
    list('/', child->name, child->digest);
    folder.indexed_files += child->indexed_files;
    folder.indexed_bytes += child->indexed_bytes;
    folder.has_unread_folders |= child->has_unread_folders;
  }
  for (const std::string& name : folder.skipped_folders) list('-', name, {});
  for (const std::string& name : folder.unread_folders) list('?', name, {});
  folder.digest = DigestOf(listing);
  return std::make_shared<const FolderNode>(std::move(folder));
}

const FolderNode* FindFolder(const Snapshot& tree, std::string_view path) {
  const FolderNode* folder = tree.get();
  while (folder != nullptr && !path.empty()) {
    const size_t slash = path.find('/');
    const Snapshot* const child = Named(folder->folders, path.substr(0, slash));
    folder = child != nullptr ? child->get() : nullptr;
    path.remove_prefix(slash == std::string_view::npos ? path.size() : slash + 1);
  }
  return folder;
}

const FileNode* FindFile(const Snapshot& tree, std::string_view path) {
  const size_t name_start = path.rfind('/') + 1;
  const FolderNode* const folder = FindFolder(tree, path.substr(0, name_start));
  return folder != nullptr ? Named(folder->files, path.substr(name_start)) : nullptr;
}

const FileNode* FileNamed(const std::vector<FileNode>& files, std::string_view name) {
  return Named(files, name);
}

Snapshot FolderNamed(const std::vector<Snapshot>& folders, std::string_view name) {
  const Snapshot* const found = Named(folders, name);
  return found != nullptr ? *found : nullptr;
}

void ForEachFile(const Snapshot& tree,
                 const std::function<void(const std::string& path, const FileNode& file)>& visit) {
  ForEachChange(nullptr, tree, [&](const std::string& path, const FileNode*, const FileNode* file) {
    visit(path, *file);
  });
}

void ForEachChange(const Snapshot& old_tree, const Snapshot& new_tree, const ChangeVisitor& visit) {
  std::string path;
  Compare(old_tree.get(), new_tree.get(), path, visit);
}

}  // namespace caret
