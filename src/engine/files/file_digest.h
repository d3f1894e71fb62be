// The hash of a large file, remembered in the cache folder so that it is read only once.
#pragma once

#include <filesystem>
#include <string>

namespace caret {

// ContentHash() of its bytes. The cache changes only how soon it is known, and need not be
// writable. Throws kNotFound or kIo.
std::string FileDigest(const std::filesystem::path& path);

}  // namespace caret
