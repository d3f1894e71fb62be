// A vector file in memory, with room to grow, and a table from its keys to its rows.
//
// No thread ever waits for another, which might be of idle priority: each one that finds the table
// behind the file fills it in, and entering a row twice does no harm.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "index/vectors/vector_file.h"
#include "index/vectors/vector_store.h"

namespace caret {

class VectorView {
 public:
  // `file` may be shorter than `capacity` rows. Touch only the rows that it has.
  VectorView(const Descriptor& file, const std::filesystem::path& path, const VectorLayout& layout,
             uint64_t capacity);
  VectorView(const VectorView&) = delete;
  VectorView& operator=(const VectorView&) = delete;
  ~VectorView();

  uint64_t capacity() const { return capacity_; }
  std::span<const std::byte> bytes() const { return bytes_; }

  const std::byte* Address(uint64_t row) const { return bytes_.data() + layout_.RowOffset(row); }
  std::string_view Row(uint64_t row) const {
    return {reinterpret_cast<const char*>(Address(row)), layout_.row_bytes()};
  }

  // Among the first `row_count` rows, one with that key and a sound checksum; else kNoVector.
  void Find(uint64_t row_count, std::span<const Digest> keys, std::span<VectorRow> rows);

 private:
  VectorLabel Label(uint64_t row) const;
  size_t Home(const Digest& key) const;
  size_t After(size_t slot) const { return slot + 1 == slots_.size() ? 0 : slot + 1; }
  void CatchUp(uint64_t row_count);
  VectorRow FindOne(uint64_t row_count, const Digest& key) const;

  const VectorLayout layout_;
  const uint64_t capacity_;
  std::vector<std::atomic<uint32_t>> slots_;  // A row's number plus 1, or 0.
  std::span<const std::byte> bytes_;
  std::atomic<uint64_t> entered_ = 0;  // All rows below it are in the table.
};

}  // namespace caret
