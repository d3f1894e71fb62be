// Keeps packed weights in the cache folder, so that only a model's first start pays for packing.
//
// Invariant: the cache changes how soon a model starts, never its weights. An entry is used only
// if it is whole and its sources are as they were. Held by the PackedCache tests.
//
// Any number of processes may share the folder. One writes at a time, and readers take no lock.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>

#include "base/progress.h"
#include "engine/weights/packer.h"

namespace caret {

// The jobs' matrices, back to back and aligned to a page. `sources` are the files that the jobs
// point into. If the cache cannot be written, says so and packs into memory.
std::shared_ptr<const std::byte> PackOrReuse(std::span<const std::filesystem::path> sources,
                                             std::span<const PackJob> jobs, Progress& progress);

// The same bytes, with no cache.
std::shared_ptr<const std::byte> PackIntoMemory(std::span<const PackJob> jobs, Progress& progress);

// Removes the packed copies of models that are gone or have changed, and what killed runs left.
// Call it after deleting a model. Returns the bytes freed. Throws only kInterrupted.
uint64_t PrunePackedWeights();

}  // namespace caret
