// For our own folders and those of the system, where what cannot be read counts as not there.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

namespace caret {

// Sorted.
std::vector<std::filesystem::path> ListFolder(const std::filesystem::path& folder);

// Without its ending.
std::string FirstLineOf(const std::filesystem::path& file);

// By when it was last modified.
bool IsOlderThan(const std::filesystem::path& path, std::chrono::hours age);

}  // namespace caret
