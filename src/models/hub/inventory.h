// Lists and removes what the cache holds. Nothing here uses the network.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "models/hub/hub_model.h"

namespace caret {

struct InventoryEntry {
  HubModel model;
  std::filesystem::path path;
  uint64_t bytes = 0;
  bool partial = false;  // The unfinished downloads of a repository, rather than a model.
};

// By name. Leaves out other programs' models whose architecture we cannot run, such as T5.
std::vector<InventoryEntry> ListCache(const std::filesystem::path& cache_folder);

// With a file named, removes its parts and those of their blobs that no other file uses. Otherwise
// removes the repository. Follows no link out of it. Returns the bytes freed.
// Throws kNotFound if the cache has none of it.
uint64_t RemoveFromCache(const std::filesystem::path& cache_folder, const HubModel& model);

}  // namespace caret
