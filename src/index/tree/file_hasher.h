// Reads a file to learn its standing and digest.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "index/tree/snapshot.h"

namespace caret {

// Keeps its buffer from file to file. It maps nothing, since a file that is cut short while it is
// mapped ends the process. One thread at a time.
class FileHasher {
 public:
  // Fills in all but the name. A file that cannot be read is kUnread. False if it is gone.
  bool Read(const std::string& path, FileNode& file);

 private:
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
};

}  // namespace caret
