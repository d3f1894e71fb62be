// For looking after our own folders, where what cannot be read counts as not there.
#pragma once

#include <chrono>
#include <filesystem>
#include <vector>

namespace caret {

// Sorted.
std::vector<std::filesystem::path> ListFolder(const std::filesystem::path& folder);

// By when it was last modified.
bool IsOlderThan(const std::filesystem::path& path, std::chrono::hours age);

}  // namespace caret
