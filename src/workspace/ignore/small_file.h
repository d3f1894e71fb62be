// Reads the files of settings that a walk comes across, whatever they turn out to be.
#pragma once

#include <cstddef>
#include <string>

namespace caret {

inline constexpr size_t kMaxSmallFileBytes = size_t{16} << 20;

// Follows links and never blocks. Empty if nothing is there, or a folder, pipe or device is.
// Throws if the file cannot be read or is larger than the limit.
std::string ReadSmallFile(const std::string& path);

}  // namespace caret
