#include "workspace/ignore/folder_listing.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>

#include "base/error.h"

namespace caret {

// With its slash, the path would be followed though it were a link.
FolderListing::FolderListing(const std::string& path)
    : path_(path.size() > 1 ? path.substr(0, path.size() - 1) : path) {
  const int folder = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder >= 0) stream_.reset(fdopendir(folder));
  if (stream_) return;
  const int reason = errno;
  if (folder >= 0) close(folder);
  errno = reason == ENOTDIR || reason == ELOOP ? ENOENT : reason;
  throw SystemError("open the folder", path_);
}

std::vector<FolderEntry> FolderListing::Read() {
  std::vector<FolderEntry> entries;
  while (true) {
    errno = 0;
    const dirent* const entry = readdir(stream_.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    if (entry->d_type == DT_UNKNOWN) {
      entries.push_back(Look(std::string(name)));
    } else {
      entries.push_back({std::string(name), entry->d_type == DT_REG   ? FolderEntry::Type::kFile
                                            : entry->d_type == DT_DIR ? FolderEntry::Type::kFolder
                                                                      : FolderEntry::Type::kOther});
    }
  }
  if (errno != 0) throw SystemError("list the folder", path_);
  return entries;
}

FolderEntry FolderListing::Look(std::string name) const {
  FolderEntry entry{std::move(name)};
  struct stat status{};
  if (fstatat(descriptor(), entry.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
    if (S_ISREG(status.st_mode)) entry.type = FolderEntry::Type::kFile;
    if (S_ISDIR(status.st_mode)) entry.type = FolderEntry::Type::kFolder;
  }
  return entry;
}

}  // namespace caret
