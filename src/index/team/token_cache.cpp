// The file is a digest of the rest, whose seed covers the version, and then pairs of key and token.
#include "index/team/token_cache.h"

#include "base/error.h"
#include "base/file.h"
#include "index/store/coverage.h"

namespace caret {
namespace {

constexpr uint64_t kVersion = 1;

}  // namespace

TokenCache::TokenCache(std::filesystem::path path, std::string_view context)
    : path_(std::move(path)), seed_(DigestOf(context, kVersion).low) {
  try {
    const std::string bytes = ReadFile(path_);
    TeamReader reader(bytes);
    const auto checksum = reader.Get<Digest>();
    if (checksum != DigestOf(std::string_view(bytes).substr(sizeof(Digest)), seed_)) return;
    tokens_.reserve(bytes.size() / (2 * sizeof(Digest)));
    while (!reader.done()) {
      const auto key = reader.Get<Digest>();
      tokens_[key] = reader.Get<TeamToken>();
    }
  } catch (const Error&) {
    tokens_.clear();
  }
}

Digest TokenCache::KeyOf(const FileNode& file) { return ContentKey(file); }

Digest TokenCache::KeyOf(std::string_view path, const FolderNode& folder) {
  return DigestOf(TeamWriter().Put(folder.digest).Append(path).bytes(), kVersion);
}

std::optional<TeamToken> TokenCache::Find(const Digest& key) const {
  const auto found = tokens_.find(key);
  return found != tokens_.end() ? std::optional(found->second) : std::nullopt;
}

void TokenCache::Add(const Digest& key, const TeamToken& token) {
  changed_ |= tokens_.emplace(key, token).second;
}

void TokenCache::Save(const Snapshot& tree) const {
  if (!changed_ || !tree) return;
  TeamWriter pairs;
  const auto keep = [&](const Digest& key) {
    if (const auto token = Find(key)) pairs.Put(key).Put(*token);
  };
  std::vector<std::pair<std::string, const FolderNode*>> folders = {{"", tree.get()}};
  while (!folders.empty()) {
    const auto [path, folder] = folders.back();
    folders.pop_back();
    keep(KeyOf(path, *folder));
    for (const FileNode& file : folder->files) keep(KeyOf(file));
    for (const Snapshot& child : folder->folders) {
      folders.emplace_back(path + child->name + '/', child.get());
    }
  }
  try {
    CreatePrivateFolder(path_.parent_path());
    AtomicFile file(path_, 0600);
    file.Write(TeamWriter().Put(DigestOf(pairs.bytes(), seed_)).Append(pairs.bytes()).bytes());
    file.Commit();
  } catch (const Error&) {
    return;
  }
}

}  // namespace caret
