#include "index/tree/file_hasher.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <string_view>

#include "base/file.h"

namespace caret {
namespace {

constexpr size_t kHeadBytes = size_t{64} << 10;

// ripgrep gives up on a file at the first read that holds a NUL, but has by then searched the whole
// lines of earlier reads. Its first read is of three bytes, to look for a byte-order mark, and its
// second is of more than 8,000. A marked file is decoded first, so grep must decide.
bool RipgrepPrintsNothing(std::string_view head) {
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF") ||
      head.starts_with("\xEF\xBB\xBF")) {
    return false;
  }
  const size_t nul = head.substr(0, 8000).find('\0');
  return nul < 3 || (nul != std::string_view::npos && head.find('\n') >= 3);
}

// Until `filled` reaches `wanted` or the file ends. False on an error.
bool Fill(const Descriptor& file, char* buffer, size_t wanted, size_t& filled) {
  while (filled < wanted) {
    const ssize_t count = read(file.get(), buffer + filled, wanted - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) filled += count;
  }
  return true;
}

}  // namespace

bool FileHasher::Read(const std::string& path, FileNode& file) {
  file = {.name = std::move(file.name), .standing = FileStanding::kUnread};
  const int64_t now_ns = StampClockNs();
  const Descriptor opened(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
  if (!opened) return errno != ENOENT && errno != ENOTDIR && errno != ELOOP && errno != ENXIO;
  struct stat status{};
  if (fstat(opened.get(), &status) != 0) return true;
  if (!S_ISREG(status.st_mode)) return false;
  file.stamp = StampOf(status);
  if (file.stamp.size_bytes > kMaxIndexedFileBytes) return true;

  // What is written from here on gives the file another stamp, and the watcher an event.
  const size_t size = file.stamp.size_bytes;
  if (size >= capacity_) {
    capacity_ = std::bit_ceil(std::max(size + 1, kHeadBytes));
    buffer_ = std::make_unique_for_overwrite<char[]>(capacity_);
  }
  size_t filled = 0;
  if (!Fill(opened, buffer_.get(), std::min(size, kHeadBytes), filled)) return true;
  if (RipgrepPrintsNothing({buffer_.get(), filled})) {
    file.standing = FileStanding::kBinary;
  } else if (Fill(opened, buffer_.get(), size, filled) && filled == size) {
    file.standing = FileStanding::kIndexed;
    file.digest = DigestOf({buffer_.get(), size});
  }
  file.racy = IsRacy(file.stamp, now_ns);
  return true;
}

}  // namespace caret
