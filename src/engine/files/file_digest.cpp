#include "engine/files/file_digest.h"

#include <sys/stat.h>

#include <ctime>

#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"

namespace caret {
namespace {

constexpr int kVersion = 1;
constexpr size_t kDigestBytes = 32;
// A file that changed this recently could change again and keep its times.
constexpr std::time_t kSettledSeconds = 2;

// The digest, and a check that covers it and the state of the file that it came from.
std::string NoteOf(const std::string& digest, const struct stat& status) {
  return digest + ContentHash(fmt::format("{} {} {} {} {} {}", kVersion, digest, status.st_ino,
                                          status.st_size, status.st_mtime, status.st_ctime));
}

}  // namespace

std::string FileDigest(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw SystemError("read", path.native());
  const bool is_settled = std::time(nullptr) - status.st_ctime >= kSettledSeconds;
  const std::filesystem::path note_path =
      CacheFolder() / "digests" / ContentHash(std::filesystem::absolute(path).native());
  try {
    const std::string note = ReadFile(note_path, 2 * kDigestBytes);
    std::string digest = note.substr(0, kDigestBytes);
    if (note == NoteOf(digest, status)) return digest;
  } catch (const Error&) {
    // It is written anew.
  }
  std::string digest = ContentHash(MappedFile(path).text());
  if (!is_settled) return digest;
  try {
    CreateFolders(note_path.parent_path());
    AtomicFile note(note_path);
    note.Write(NoteOf(digest, status));
    note.Commit();
  } catch (const Error&) {
    // The next caller reads the file again.
  }
  return digest;
}

}  // namespace caret
