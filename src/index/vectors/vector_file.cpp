#include "index/vectors/vector_file.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "base/error.h"
#include "index/vectors/vector_rows.h"

namespace caret {
namespace {

struct HeaderFields {
  std::array<char, 8> format = {'c', 'a', 'r', 'e', 't', 'v', 'e', 'c'};
  uint32_t version = 1;
  int32_t dimensions = 0;
};

}  // namespace

uint64_t VectorChecksum(const Digest& key, std::string_view row) {
  return DigestOf(row).low ^ key.low ^ (key.high * 0x9E3779B97F4A7C15);
}

VectorLayout::VectorLayout(int dimensions)
    : dimensions_(dimensions),
      row_bytes_(VectorRowBytes(dimensions)),
      block_bytes_(kLabelsBytes + kBlockRows * row_bytes_) {}

uint64_t VectorLayout::WholeRows(uint64_t file_bytes) const {
  const uint64_t body = std::max(file_bytes, kHeaderBytes) - kHeaderBytes;
  const uint64_t in_last = std::max(body % block_bytes_, kLabelsBytes) - kLabelsBytes;
  return body / block_bytes_ * kBlockRows + in_last / row_bytes_;
}

std::string VectorLayout::Header(const Digest& embedder) const {
  const HeaderFields fields{.dimensions = dimensions_};
  std::string header(reinterpret_cast<const char*>(&fields), sizeof fields);
  const uint64_t checksum = VectorChecksum(embedder, header);
  header.append(reinterpret_cast<const char*>(&checksum), sizeof checksum).resize(kHeaderBytes);
  return header;
}

int VectorLayout::ReadDimensions(const Descriptor& file, const Digest& embedder) {
  std::string header(kHeaderBytes, '\0');
  if (pread(file.get(), header.data(), header.size(), 0) != std::ssize(header)) return 0;
  int32_t dimensions = 0;
  std::memcpy(&dimensions, header.data() + offsetof(HeaderFields, dimensions), sizeof dimensions);
  if (dimensions < 1 || dimensions > kMaxVectorDimensions) return 0;
  return header == VectorLayout(dimensions).Header(embedder) ? dimensions : 0;
}

void VectorLayout::Write(const Descriptor& file, const std::filesystem::path& path,
                         uint64_t first_row, std::span<const Digest> keys,
                         std::string_view rows) const {
  while (!keys.empty()) {
    std::vector<VectorLabel> labels(
        std::min<uint64_t>(keys.size(), kBlockRows - first_row % kBlockRows));
    for (size_t i = 0; i < labels.size(); ++i) {
      labels[i] = {keys[i], VectorChecksum(keys[i], rows.substr(i * row_bytes_, row_bytes_))};
    }
    WriteAtOffset(file, LabelOffset(first_row),
                  {reinterpret_cast<const char*>(labels.data()), std::span(labels).size_bytes()},
                  path);
    WriteAtOffset(file, RowOffset(first_row), rows.substr(0, labels.size() * row_bytes_), path);
    first_row += labels.size();
    keys = keys.subspan(labels.size());
    rows.remove_prefix(labels.size() * row_bytes_);
  }
}

void WriteAtOffset(const Descriptor& file, uint64_t offset, std::string_view bytes,
                   const std::filesystem::path& path) {
  if (lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) < 0) {
    throw SystemError("write", path.native());
  }
  WriteAll(file, bytes, path);
}

}  // namespace caret
