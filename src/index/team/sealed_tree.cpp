#include "index/team/sealed_tree.h"

#include <algorithm>
#include <array>

#include "base/environment.h"
#include "index/search/word_index.h"
#include "index/store/segment_store.h"

namespace caret {
namespace {

constexpr std::string_view kReadingTask = "Hashing for the team index";
constexpr size_t kWays = 16;
constexpr size_t kTagDigits = 32;  // An encrypted name starts with a tag that looks random.

uint32_t ChunkerVersion() { return WordSegmentKind().format.version; }

std::vector<SealedEntry> EntriesOf(const std::vector<SealedNode>& nodes) {
  std::vector<SealedEntry> entries;
  entries.reserve(nodes.size());
  for (const SealedNode& node : nodes) entries.push_back(node.entry);
  return entries;
}

std::vector<SealedNode> SplitIfWide(std::vector<SealedNode> nodes, const std::string& path,
                                    size_t digit) {
  if (nodes.size() <= kMaxFolderEntries || digit == kTagDigits) return nodes;
  std::array<std::vector<SealedNode>, kWays> groups;
  for (SealedNode& node : nodes) {
    const auto byte = static_cast<uint8_t>(node.entry.name[digit / 2]);
    groups[digit % 2 == 0 ? byte / kWays : byte % kWays].push_back(std::move(node));
  }
  std::vector<SealedNode> parts;
  for (std::vector<SealedNode>& group : groups) {
    if (group.empty()) continue;
    SealedNode part{.path = path, .children = SplitIfWide(std::move(group), path, digit + 1)};
    part.entry.proof = {ItemKind::kFolder, FolderToken(EntriesOf(part.children))};
    parts.push_back(std::move(part));
  }
  return parts;
}

}  // namespace

std::filesystem::path TeamCacheFile(const std::filesystem::path& root, std::string_view extension) {
  return CacheFolder() / "team" / DigestOf(root.native()).hex().append(extension);
}

SealedTree::SealedTree(std::filesystem::path root, Snapshot tree, const TeamKeys& keys,
                       std::set<std::string> left_out, Progress& progress)
    : root_(std::move(root)),
      tree_(tree ? std::move(tree) : SealFolder({})),
      keys_(keys),
      left_out_(std::move(left_out)),
      progress_(progress),
      cache_(TeamCacheFile(root_, ".tokens"),
             TeamWriter().Put(keys.space()).Put(ChunkerVersion()).bytes()) {}

bool SealedTree::IsWhole(const std::string& folder_path) const {
  const auto next = left_out_.lower_bound(folder_path);
  return next == left_out_.end() || !next->starts_with(folder_path);
}

std::optional<TeamToken> SealedTree::TokenOfFile(const std::string& path, const FileNode& file) {
  if (file.standing != FileStanding::kIndexed || left_out_.contains(path)) return std::nullopt;
  const Digest key = TokenCache::KeyOf(file);
  if (const auto cached = cache_.Find(key)) return cached;
  if (stop_.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
  const std::optional<std::string> bytes = ReadContent(root_ / path, ContentKey(file));
  if (!bytes) {
    left_out_.insert(path);
    return std::nullopt;
  }
  progress_.Advance(kReadingTask, read_bytes_ += bytes->size(), tree_->indexed_bytes);
  const TeamToken token =
      keys_.FileToken(TeamWriter().Put(ChunkerVersion()).Put(ContentKey(file)).bytes(), *bytes);
  cache_.Add(key, token);
  return token;
}

// Nullopt for a folder with nothing to share.
std::optional<TeamToken> SealedTree::TokenOfFolder(const std::string& path,
                                                   const FolderNode& folder) {
  if (folder.indexed_files == 0) return std::nullopt;
  const Digest key = TokenCache::KeyOf(path, folder);
  if (const auto cached = cache_.Find(key); cached && IsWhole(path)) return cached;
  if (const auto seen = partial_folders_.find(path); seen != partial_folders_.end()) {
    return seen->second;
  }
  const std::vector<SealedEntry> entries = EntriesOf(ChildrenOf(path, folder));
  const auto token = entries.empty() ? std::nullopt : std::optional(FolderToken(entries));
  if (token && IsWhole(path)) {
    cache_.Add(key, *token);
  } else {
    partial_folders_[path] = token;
  }
  return token;
}

std::vector<SealedNode> SealedTree::ChildrenOf(const std::string& path, const FolderNode& folder) {
  std::vector<SealedNode> nodes;
  for (const FileNode& file : folder.files) {
    if (const auto token = TokenOfFile(path + file.name, file)) {
      nodes.push_back(
          {{{ItemKind::kFile, *token}, keys_.SealName(path, file.name)}, path + file.name});
    }
  }
  for (const Snapshot& child : folder.folders) {
    std::string child_path = path + child->name + '/';
    if (const auto token = TokenOfFolder(child_path, *child)) {
      nodes.push_back({{{ItemKind::kFolder, *token}, keys_.SealName(path, child->name)},
                       std::move(child_path),
                       child.get()});
    }
  }
  // The order of the plain names would help to guess them.
  std::ranges::sort(nodes, {},
                    [](const SealedNode& node) { return std::string_view(node.entry.name); });
  return SplitIfWide(std::move(nodes), path, 0);
}

TreeComparison SealedTree::Compare(TeamClient& client) {
  stop_ = client.stop();
  TreeComparison comparison{.root = TokenOfFolder("", *tree_).value_or(FolderToken({}))};
  if (read_bytes_ > 0) progress_.Advance(kReadingTask, tree_->indexed_bytes, tree_->indexed_bytes);
  cache_.Save(tree_);

  std::vector<SealedNode> level = {{{{ItemKind::kFolder, comparison.root}}, "", tree_.get()}};
  while (!level.empty()) {
    std::vector<Proof> proofs;
    proofs.reserve(level.size());
    for (const SealedNode& node : level) proofs.push_back(node.entry.proof);
    const std::vector<bool> known = client.Known(keys_.space(), proofs);
    std::vector<SealedNode> below;
    for (size_t i = 0; i < level.size(); ++i) {
      SealedNode& node = level[i];
      if (known[i]) {
        comparison.known.push_back(std::move(node));
      } else if (node.entry.proof.kind == ItemKind::kFile) {
        comparison.new_files.push_back(std::move(node));
      } else {
        if (node.folder != nullptr) node.children = ChildrenOf(node.path, *node.folder);
        comparison.new_folders.push_back(EntriesOf(node.children));
        std::ranges::move(node.children, std::back_inserter(below));
      }
    }
    level = std::move(below);
  }
  return comparison;
}

}  // namespace caret
