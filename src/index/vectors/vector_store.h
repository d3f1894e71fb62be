// One embedder's vectors, in 8 bits, by the digest of the text that was embedded.
//
// Rows are only added, so a row's number holds for as long as the store is open. Any thread, and any
// number of processes, may use one folder at once. Reading never waits for the disk to be written.
// Rows that a crash or damage has spoiled are treated as missing.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "base/digest.h"

namespace caret {

using VectorRow = uint32_t;
inline constexpr VectorRow kNoVector = UINT32_MAX;

class VectorStore {
 public:
  // Each `embedder_identity` has its own files in `folder`.
  VectorStore(const std::filesystem::path& folder, std::string_view embedder_identity);
  ~VectorStore();

  uint64_t rows() const;
  uint64_t file_bytes() const;

  // kNoVector for a key that has none.
  void Find(std::span<const Digest> keys, std::span<VectorRow> rows) const;

  // `values` holds a vector of length 1 for each key. The first call fixes the dimensions.
  void Add(std::span<const Digest> keys, std::span<const float> values);

  // The cosine of `query`, which has length 1, with each row; -1 for kNoVector.
  void Similarities(std::span<const float> query, std::span<const VectorRow> rows,
                    std::span<float> cosines) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace caret
