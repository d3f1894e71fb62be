// The entries of one folder, which stays open for openat() and fstatat().
#pragma once

#include <dirent.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace caret {

struct FolderEntry {
  enum class Type : uint8_t { kFile, kFolder, kOther };  // kOther is a link, pipe or device.

  std::string name;
  Type type = Type::kOther;
};

class FolderListing {
 public:
  // `path` ends with a slash. Throws if it cannot be opened, with kNotFound if it is gone or has
  // become a file or a link.
  explicit FolderListing(const std::string& path);

  int descriptor() const { return dirfd(stream_.get()); }

  // All of them, in no order. Call it once. Throws kIo.
  std::vector<FolderEntry> Read();
  // One, which is of type kOther if it is not there.
  FolderEntry Look(std::string name) const;

 private:
  struct Closer {
    void operator()(DIR* stream) const { closedir(stream); }
  };

  std::string path_;
  std::unique_ptr<DIR, Closer> stream_;
};

}  // namespace caret
