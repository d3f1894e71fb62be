// Reads chunks' text back from the worktree, since the index does not hold it.
#pragma once

#include <filesystem>
#include <string>

#include "index/search/word_segment.h"

namespace caret {

// Keeps the last file that it had to decode. One thread at a time.
class ChunkReader {
 public:
  explicit ChunkReader(std::filesystem::path root) : root_(std::move(root)) {}

  // Clean text. Empty if the file is gone, or no longer has the size that it was indexed at.
  std::string Read(const WordSegment& segment, uint32_t chunk, const std::string& path);

 private:
  std::filesystem::path root_;
  std::string decoded_path_;
  std::string decoded_;
};

}  // namespace caret
