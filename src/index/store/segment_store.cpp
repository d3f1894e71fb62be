#include "index/store/segment_store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <unordered_set>

#include "base/folder.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".segment";

}  // namespace

SegmentStore::SegmentStore(const fs::path& folder, const SegmentKind& kind)
    : kind_(kind), folder_(folder / fmt::format("{}-{}", kind.format.name, kind.format.version)) {}

Segments SegmentStore::List() {
  const std::lock_guard lock(mutex_);
  std::map<fs::path, Opened> present;
  Segments segments;
  for (const fs::path& path : ListFolder(folder_)) {
    struct stat status{};
    if (!path.native().ends_with(kExtension) || dropped_.contains(path) ||
        stat(path.c_str(), &status) != 0) {
      continue;
    }
    Opened opened{StampOf(status)};
    // One that was written to since is opened again, so that its blocks are checked again.
    const auto known = open_.find(path);
    try {
      opened.segment = known != open_.end() && known->second.stamp == opened.stamp
                           ? known->second.segment
                           : std::make_shared<const Segment>(path, kind_.format);
    } catch (const Error&) {
      unlink(path.c_str());
      continue;
    }
    segments.push_back(opened.segment);
    present.emplace(path, std::move(opened));
  }
  open_ = std::move(present);
  return segments;
}

void SegmentStore::Build(const fs::path& root, const Snapshot& tree,
                         std::span<const std::string> paths, const std::stop_token& stop,
                         const std::function<void(uint64_t bytes)>& on_file) {
  const std::unique_ptr<SegmentBuilder> builder = kind_.make_builder();
  std::vector<SegmentContent> contents;
  std::unordered_set<Digest, DigestHash> keys;
  for (const std::string& path : paths) {
    if (stop.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
    const FileNode* const file = FindFile(tree, path);
    if (file == nullptr) continue;
    const Digest key = ContentKey(*file);
    if (!keys.contains(key)) {
      if (const std::optional<std::string> bytes = ReadContent(root / path, key)) {
        builder->Add(file->name, *bytes);
        contents.push_back({key, bytes->size()});
        keys.insert(key);
      }
    }
    if (on_file) on_file(file->stamp.size_bytes);
  }
  if (contents.empty()) return;

  CreateFolders(folder_);
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  SegmentWriter writer(
      folder_ / fmt::format("{:016x}-{:08x}{}", now, std::random_device()(), kExtension),
      kind_.format);
  builder->Finish(writer);
  writer.Commit(contents);
}

void SegmentStore::Drop(const fs::path& segment_path) {
  if (unlink(segment_path.c_str()) == 0 || errno == ENOENT) return;
  const std::lock_guard lock(mutex_);
  dropped_.insert(segment_path);
}

void SegmentStore::Sweep() {
  std::error_code ignored;
  for (const fs::path& path : ListFolder(folder_)) {
    if (path.extension() == ".tmp" && IsOlderThan(path, std::chrono::hours(1))) {
      fs::remove(path, ignored);
    }
  }
  // A version that is still installed beside this one keeps its folder by using it.
  for (const fs::path& path : ListFolder(folder_.parent_path())) {
    if (path != folder_ &&
        path.filename().native().starts_with(std::string(kind_.format.name) + '-') &&
        IsOlderThan(path, std::chrono::days(7))) {
      fs::remove_all(path, ignored);
    }
  }
}

std::optional<std::string> ReadContent(const fs::path& path, const Digest& key) {
  // It may have become a link or a pipe since it was listed.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      static_cast<uint64_t>(status.st_size) > kMaxIndexedFileBytes) {
    return std::nullopt;
  }
  std::string bytes(status.st_size, '\0');
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = read(file.get(), bytes.data() + done, bytes.size() - done);
    if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
    if (count > 0) done += count;
  }
  if (ContentKey({.name = path.filename(), .digest = DigestOf(bytes)}) != key) return std::nullopt;
  return bytes;
}

std::vector<std::vector<std::string>> SplitIntoBatches(const Snapshot& tree,
                                                       std::vector<std::string> paths,
                                                       uint64_t source_bytes) {
  std::vector<std::vector<std::string>> batches;
  std::unordered_set<Digest, DigestHash> keys;
  uint64_t filled = 0;
  for (std::string& path : paths) {
    const FileNode* const file = FindFile(tree, path);
    if (file == nullptr || !keys.insert(ContentKey(*file)).second) continue;
    if (batches.empty() || filled + file->stamp.size_bytes > source_bytes) {
      batches.emplace_back();
      filled = 0;
    }
    filled += file->stamp.size_bytes;
    batches.back().push_back(std::move(path));
  }
  return batches;
}

}  // namespace caret
