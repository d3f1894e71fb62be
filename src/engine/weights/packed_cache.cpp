#include "engine/weights/packed_cache.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "base/environment.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/os/machine.h"
#include "base/units.h"
#include "engine/weights/packed_file.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using Bytes = std::shared_ptr<const std::byte>;

constexpr std::string_view kLockName = "lock";

fs::path Folder() { return CacheFolder() / "weights"; }

// Changes when the file does, or goes.
std::string StateOf(const fs::path& source) {
  std::error_code error;
  return fmt::format("{} {}", fs::file_size(source, error),
                     fs::last_write_time(source, error).time_since_epoch().count());
}

// Covers what is packed and how. The first bytes of matrices tell apart two models of one shape,
// where a tool has put one in the other's place and kept the modification time. Each look costs a
// read of the disk, and a mixture of experts has tens of thousands of matrices, so some are
// skipped.
std::string RecipeOf(std::span<const PackJob> jobs) {
  constexpr size_t kSampleBytes = 64;
  constexpr size_t kMostSamples = 512;
  const size_t stride = jobs.size() / kMostSamples + 1;
  std::string recipe;
  for (const PackJob& job : jobs) {
    recipe += fmt::format("{} {} {} {};", FormatOf(job.type).name, job.source.rows,
                          job.source.columns, job.interleaved_rows);
    if ((&job - jobs.data()) % stride != 0) continue;
    recipe.append(reinterpret_cast<const char*>(job.source.bytes.data()),
                  std::min(kSampleBytes, job.source.bytes.size()));
  }
  return ContentHash(recipe);
}

// The label is the recipe, and then each source's path and state. A zero byte ends each field.
struct Entry {
  fs::path path;
  std::string label;
  uint64_t matrix_bytes = 0;
};

Entry EntryFor(std::span<const fs::path> sources, std::span<const PackJob> jobs) {
  // Each quantization has its own entry.
  std::string key =
      fmt::format("{} {}", FormatOf(jobs.front().type).name, FormatOf(jobs.back().type).name);
  std::string label = RecipeOf(jobs) + '\0';
  for (const fs::path& source : sources) {
    std::error_code error;
    const fs::path real = fs::canonical(source, error);
    key += '\0' + real.native();
    label += real.native() + '\0' + StateOf(source) + '\0';
  }
  return {Folder() / (ContentHash(key) + ".packed"), label, PackedBytes(jobs)};
}

bool IsCurrent(const fs::path& path) {
  if (path.extension() != ".packed") return false;
  const std::optional<std::string> label = ReadPackedLabel(path);
  if (!label) return false;
  std::istringstream fields(label->substr(label->find('\0') + 1));
  std::string source;
  std::string state;
  while (std::getline(fields, source, '\0') && std::getline(fields, state, '\0')) {
    if (StateOf(source) != state) return false;
  }
  return true;
}

// The caller holds the lock, so a temporary file has no writer.
uint64_t RemoveStale() {
  uint64_t freed_bytes = 0;
  std::error_code error;
  for (fs::directory_iterator at(Folder(), error), end; at != end; at.increment(error)) {
    const fs::path& path = at->path();
    if ((path.extension() != ".packed" && path.extension() != ".tmp") || IsCurrent(path)) continue;
    const uint64_t bytes = fs::file_size(path, error);
    if (!error && fs::remove(path, error)) freed_bytes += bytes;
  }
  return freed_bytes;
}

Bytes Open(const Entry& entry) {
  std::optional<MappedFile> file = OpenPackedFile(entry.path, entry.label, entry.matrix_bytes);
  if (!file) return nullptr;
  const auto owner = std::make_shared<MappedFile>(std::move(*file));
  return {owner, owner->bytes().data()};
}

Descriptor LockForWriting(Progress& progress) {
  CreateFolders(Folder());
  const fs::path path = Folder() / kLockName;
  if (Descriptor lock = OpenFile(path, O_RDWR | O_CREAT);
      flock(lock.get(), LOCK_EX | LOCK_NB) == 0) {
    return lock;
  }
  progress.Note("Waiting for another process that is preparing weights.");
  return LockFile(path);
}

Bytes PackIntoCache(const Entry& entry, std::span<const PackJob> jobs, Progress& progress) {
  const Descriptor lock = LockForWriting(progress);
  if (Bytes written_meanwhile = Open(entry)) return written_meanwhile;

  std::error_code error;
  fs::remove(entry.path, error);
  RemoveStale();
  if (const uint64_t free_bytes = fs::space(Folder(), error).available;
      free_bytes < entry.matrix_bytes) {
    throw Error(Code::kIo, "they take {}, and the disk of {} has {} free",
                FormatBytes(entry.matrix_bytes), Folder().native(), FormatBytes(free_bytes));
  }
  WritePackedFile(entry.path, jobs, entry.label, progress);
  if (Bytes written = Open(entry)) return written;
  throw Error(Code::kIo, "cannot map {}", entry.path.native());
}

}  // namespace

Bytes PackIntoMemory(std::span<const PackJob> jobs, Progress& progress) {
  const size_t size = (PackedBytes(jobs) + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
  const std::shared_ptr<std::byte> memory(
      static_cast<std::byte*>(std::aligned_alloc(kHugePageBytes, size)), std::free);
  if (!memory) {
    throw Error(Code::kOutOfMemory, "cannot get {} of memory for the weights", FormatBytes(size));
  }
  AdviseHot({memory.get(), size});
  char* next = reinterpret_cast<char*>(memory.get());
  Pack(jobs, [&](std::string_view piece) { next += piece.copy(next, piece.size()); }, progress);
  return memory;
}

Bytes PackOrReuse(std::span<const fs::path> sources, std::span<const PackJob> jobs,
                  Progress& progress) {
  try {
    const Entry entry = EntryFor(sources, jobs);
    if (Bytes cached = Open(entry)) return cached;
    return PackIntoCache(entry, jobs, progress);
  } catch (const Error& error) {
    if (error.code() == Code::kInterrupted) throw;
    progress.Note(fmt::format(
        "The prepared weights cannot be cached ({}), so each start will prepare them again. "
        "CARET_HOME chooses another folder.",
        error.what()));
  }
  return PackIntoMemory(jobs, progress);
}

uint64_t PrunePackedWeights() {
  try {
    const Descriptor lock = LockFile(Folder() / kLockName);
    return RemoveStale();
  } catch (const Error& error) {
    if (error.code() == Code::kInterrupted) throw;
    return 0;  // There is no cache, or none that we may change.
  }
}

}  // namespace caret
