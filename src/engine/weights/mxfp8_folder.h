// Writes a model's folder again with its matrices in MXFP8. docs/mxfp8.md has the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "base/progress.h"

namespace caret {

// In config.json's quantization_config.
inline constexpr std::string_view kMxFp8Method = "mxfp8";
inline constexpr std::string_view kMxFp8VersionKey = "caret_format";
inline constexpr int kMxFp8Version = 1;

struct QuantizedFolder {
  uint64_t bytes_before = 0;  // Of the tensors.
  uint64_t bytes_after = 0;
};

// `target` must be missing or an empty folder. It is a model only once it is whole, and the memory
// taken does not grow with the model. Throws kBadInput, kIo, kInterrupted, and as LoadWeights()
// does.
QuantizedFolder WriteMxFp8Folder(const std::filesystem::path& source,
                                 const std::filesystem::path& target, Progress& progress);

}  // namespace caret
