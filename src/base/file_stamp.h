// What shows, without reading a file, that it is still as it was read.
#pragma once

#include <sys/stat.h>

#include <cstdint>

namespace caret {

struct FileStamp {
  uint64_t size_bytes = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;
  uint64_t inode = 0;

  bool operator==(const FileStamp&) const = default;
};

FileStamp StampOf(const struct stat& status);

// The clock of stamps.
int64_t StampClockNs();

// Whether the file could change again and keep this stamp, since its file system's clock has not
// ticked since the last change. Read `now_ns` before taking the stamp.
bool IsRacy(const FileStamp& stamp, int64_t now_ns);

}  // namespace caret
