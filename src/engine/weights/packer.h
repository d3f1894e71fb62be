// Turns a model's matrices into one run of strips, in the layout that the kernels want.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "base/progress.h"
#include "engine/files/tensor_table.h"

namespace caret {

// The size of a huge page. Writes of whole ones let the page cache hold the file in huge pages.
inline constexpr size_t kHugePageBytes = size_t{2} << 20;

struct LowRankChange;

struct PackJob {
  TensorView source;  // In a mapped file: its pages are dropped once they are read.
  WeightType type = WeightType::kF32;  // The source's; or Q8_0 or MXFP8, for a float source.
  // If not 0, each group of this many source rows is in the order 0, n/2, 1, n/2 + 1, ...
  int interleaved_rows = 0;
  // Added to a float source. `type` is then F32, Q8_0 or MXFP8.
  std::shared_ptr<const LowRankChange> change = {};
};

// Where `row` is found in a source whose groups of `group` rows are interleaved.
constexpr int InterleavedRow(int row, int group) {
  const int index = row % group;
  const int half = group / 2;
  return row - index + index % half * 2 + index / half;
}

uint64_t PackedBytes(const PackJob& job);
uint64_t PackedBytes(std::span<const PackJob> jobs);

// Points each job's target at its matrix in what Pack() wrote.
void PlacePacked(std::span<const PackJob> jobs, std::span<PackedMatrix* const> targets,
                 const std::byte* packed);

// Gives `write` the matrices back to back, in pieces of which all but the last are a multiple of
// kHugePageBytes. Uses every core, and under 100 MB however large the model. Throws kInterrupted.
void Pack(std::span<const PackJob> jobs, const std::function<void(std::string_view)>& write,
          Progress& progress);

}  // namespace caret
