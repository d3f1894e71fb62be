#include "models/hub/inventory.h"

#include <algorithm>

#include "base/folder.h"
#include "engine/embedding/folder.h"
#include "engine/weights/checkpoint.h"
#include "models/hub/cached_repository.h"
#include "models/hub/file_choice.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

bool IsRunnableFolder(const CachedModel& cached) {
  try {
    if (IsEmbeddingFolder(cached.path)) {
      ReadEmbeddingFolder(cached.path, cached.model.spec());
    } else {
      RequireRunnableFolder(cached.path, cached.model.spec());
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

InventoryEntry EntryOf(const CachedModel& cached) {
  InventoryEntry entry{cached.model, cached.path};
  for (const fs::path& file : cached.files) entry.bytes += SizeOrZero(file);
  return entry;
}

void ListRepository(const CachedRepository& cache, std::vector<InventoryEntry>& entries) {
  if (const auto cached = cache.Find("");
      cached && cached->model.file.empty() && IsRunnableFolder(*cached)) {
    entries.push_back(EntryOf(*cached));
  }
  std::set<std::string> ggufs;
  for (const fs::path& snapshot : cache.MainSnapshots()) {
    for (std::string& name : WholeGgufs(FilesBelow(snapshot))) ggufs.insert(std::move(name));
  }
  for (const std::string& name : ggufs) {
    if (const auto cached = cache.Find(name)) entries.push_back(EntryOf(*cached));
  }
  InventoryEntry partial{.model = {cache.name()}, .path = cache.folder(), .partial = true};
  for (const fs::path& blob : ListFolder(cache.folder() / "blobs")) {
    if (blob.extension() == kPartialExtension) partial.bytes += SizeOrZero(blob);
  }
  if (partial.bytes > 0) entries.push_back(std::move(partial));
}

// Links are not followed: what they lead to is counted where it lies, or is not ours.
uint64_t OwnBytes(const fs::path& folder) {
  if (fs::is_symlink(folder)) return 0;
  uint64_t bytes = 0;
  for (const std::string& name : FilesBelow(folder)) {
    if (!fs::is_symlink(folder / name)) bytes += SizeOrZero(folder / name);
  }
  return bytes;
}

// Returns whether it was there.
bool Remove(const fs::path& path) {
  std::error_code error;
  const uintmax_t count = fs::remove_all(path, error);
  if (error) throw Error(Code::kIo, "cannot remove {}: {}", path.native(), error.message());
  return count > 0;
}

// The blobs of this repository that its snapshots link to.
std::set<fs::path> LinkedBlobs(const CachedRepository& cache) {
  const fs::path snapshots = cache.folder() / "snapshots";
  std::set<fs::path> blobs;
  for (const std::string& name : FilesBelow(snapshots)) {
    std::error_code no_link;
    const fs::path target = fs::read_symlink(snapshots / name, no_link);
    if (target.parent_path().filename() == "blobs") blobs.insert(cache.Blob(target.filename()));
  }
  return blobs;
}

// Returns whether any part was there.
bool RemoveGguf(const CachedRepository& cache, const std::string& file) {
  const std::set<fs::path> linked_before = LinkedBlobs(cache);
  bool found = false;
  for (const fs::path& snapshot : ListFolder(cache.folder() / "snapshots")) {
    const std::set<std::string> present = FilesBelow(snapshot);
    for (const std::string& part : GgufParts(file)) {
      if (present.contains(part)) found |= Remove(snapshot / part);
    }
  }
  const std::set<fs::path> linked = LinkedBlobs(cache);
  for (const fs::path& blob : linked_before) {
    if (!linked.contains(blob)) Remove(blob);
  }
  const bool emptied = ListFolder(cache.folder() / "blobs").empty() &&
                       FilesBelow(cache.folder() / "snapshots").empty();
  if (found && emptied) Remove(cache.folder());
  return found;
}

}  // namespace

std::vector<InventoryEntry> ListCache(const fs::path& cache_folder) {
  std::vector<InventoryEntry> entries;
  for (const CachedRepository& cache : CachedRepository::All(cache_folder)) {
    ListRepository(cache, entries);
  }
  return entries;
}

uint64_t RemoveFromCache(const fs::path& cache_folder, const HubModel& model) {
  const CachedRepository cache(cache_folder, model.repository);
  const uint64_t bytes_before = OwnBytes(cache.folder());
  if (!(model.file.empty() ? Remove(cache.folder()) : RemoveGguf(cache, model.file))) {
    throw Error(Code::kNotFound, "{} is not in the cache; 'caret models list' shows what is",
                model.spec());
  }
  return bytes_before - std::min(bytes_before, OwnBytes(cache.folder()));
}

}  // namespace caret
