// One embedder's vectors, in 8 bits, by the digest of the text that was embedded.
//
// Rows are only added, so a row's number holds for as long as the store is open. Any thread, and
// any number of processes, may use one folder at once. Reading never waits for the disk to be
// written. Rows that a crash or damage has spoiled are treated as missing. If the file is deleted,
// those who have it open go on with it, unseen by later comers.
//
// Opening reads nothing. The first Find() reads the keys, and keeps 10 to 20 bytes for each.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "base/file_stamp.h"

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
  // Of the file that now has our name; all 0 if there is none.
  FileStamp stamp() const;

  // 0 until there is a row.
  int dimensions() const;

  // kNoVector for a key that has none. Checks each row that it finds, so keep the numbers.
  void Find(std::span<const Digest> keys, std::span<VectorRow> rows) const;

  // `values` holds a vector of length 1 for each key. The first call fixes the dimensions.
  // A key that has a vector keeps it. Throws kIo for a full disk, and kBadInput for other
  // dimensions.
  void Add(std::span<const Digest> keys, std::span<const float> values);

  // The cosine of `query`, which has length 1, with each row; -1 for kNoVector.
  void Similarities(std::span<const float> query, std::span<const VectorRow> rows,
                    std::span<float> cosines) const;

  // Of length 1. Adding it to another store gives the same row there. Empty if the row is gone.
  std::vector<float> Read(VectorRow row) const;

  // Drops the rows whose keys are not `wanted`, and stores the rest in that order, which is then
  // the fastest to scan in. False, with nothing changed, if any VectorStore has the file open.
  static bool Compact(const std::filesystem::path& folder, std::string_view embedder_identity,
                      std::span<const Digest> wanted);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace caret
