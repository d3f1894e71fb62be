// The file of a VectorStore.
//
// Layout, little-endian: a header with the format's version, the dimensions and a checksum that
// also covers the embedder; then blocks of 512 rows. A block has its rows' labels first, so that
// the keys can be read without the vectors. A label is written before its row, so the file's length
// tells how many rows there are, and a write that is cut short leaves nothing to repair.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "base/digest.h"
#include "base/file.h"

namespace caret {

struct VectorLabel {
  Digest key;
  uint64_t checksum = 0;  // Of the key and the row.
};

uint64_t VectorChecksum(const Digest& key, std::string_view row);

class VectorLayout {
 public:
  static constexpr uint64_t kHeaderBytes = 64;

  explicit VectorLayout(int dimensions);

  int dimensions() const { return dimensions_; }
  uint64_t row_bytes() const { return row_bytes_; }

  uint64_t LabelOffset(uint64_t row) const {
    return BlockOffset(row) + row % kBlockRows * sizeof(VectorLabel);
  }
  uint64_t RowOffset(uint64_t row) const {
    return BlockOffset(row) + kLabelsBytes + row % kBlockRows * row_bytes_;
  }
  uint64_t WholeRows(uint64_t file_bytes) const;

  std::string Header(const Digest& embedder) const;
  // 0 unless `file` starts with a sound header for that embedder.
  static int ReadDimensions(const Descriptor& file, const Digest& embedder);

  // `rows` holds one for each key. `path` names the file in errors.
  void Write(const Descriptor& file, const std::filesystem::path& path, uint64_t first_row,
             std::span<const Digest> keys, std::string_view rows) const;

 private:
  static constexpr uint64_t kBlockRows = 512;
  static constexpr uint64_t kLabelsBytes = kBlockRows * sizeof(VectorLabel);

  uint64_t BlockOffset(uint64_t row) const {
    return kHeaderBytes + row / kBlockRows * block_bytes_;
  }

  int dimensions_;
  uint64_t row_bytes_;
  uint64_t block_bytes_;
};

// Moves the file's position, so one writer at a time.
void WriteAtOffset(const Descriptor& file, uint64_t offset, std::string_view bytes,
                   const std::filesystem::path& path);

}  // namespace caret
