#include "index/search/chunk_reader.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "index/search/clean_text.h"

namespace caret {
namespace {

std::string ReadAt(const Descriptor& file, uint64_t offset, uint64_t length) {
  std::string bytes(length, '\0');
  const ssize_t got = pread(file.get(), bytes.data(), length, static_cast<off_t>(offset));
  bytes.resize(std::max<ssize_t>(got, 0));
  return bytes;
}

}  // namespace

std::string ChunkReader::Read(const WordSegment& segment, uint32_t chunk, const std::string& path) {
  const ChunkRecord& record = segment.Chunk(chunk);
  const uint32_t length = record.end_byte - record.begin_byte;
  if (length > kMaxChunkBytes) segment.Damaged();
  if (path != decoded_path_) {
    const uint32_t ordinal = segment.OrdinalOf(chunk);
    const uint64_t size = segment.segment().contents()[ordinal].size_bytes;
    const Descriptor file(
        open((root_ / path).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
        static_cast<uint64_t>(status.st_size) != size) {
      return {};
    }
    if (segment.contents()[ordinal].saved_clean) return ReadAt(file, record.begin_byte, length);
    std::string storage;
    decoded_ = CleanText(ReadAt(file, 0, size), storage);
    decoded_path_ = path;
  }
  return decoded_.substr(std::min<size_t>(record.begin_byte, decoded_.size()), length);
}

}  // namespace caret
