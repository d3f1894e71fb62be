// One expert at a time: A is rounded to MXFP8 and back, B is quantized strip by strip as it is
// needed, and the engine's own kernel for MXFP8 weights multiplies them.

#include <algorithm>
#include <array>
#include <vector>

#include "base/aligned_array.h"
#include "base/thread_pool.h"
#include "kernels/isa.h"
#include "kernels/kernels.h"
#include "kernels/mxfp8.h"
#include "kernels/training/grouped_product.h"

namespace caret {
namespace {

constexpr size_t kFileBlockBytes = 1 + kMxBlockValues;

using Block = std::array<uint8_t, kFileBlockBytes>;

// Calls take(row, index, block) for every block of up to 32 rows. Both ways of walking a matrix
// then stay within a few cache lines.
template <class Take>
void QuantizeRows(const StridedMatrix& matrix, int expert, IndexRange rows, IndexRange depth,
                  const Take& take) {
  for (int first = depth.first; first < depth.end; first += kMxBlockValues) {
    for (int row = rows.first; row < rows.end; ++row) {
      std::array<float, kMxBlockValues> values{};
      for (int i = 0; i < std::min(kMxBlockValues, depth.end - first); ++i) {
        values[i] = matrix.Get(matrix.Index(expert, row, first + i));
      }
      Block block;
      block[0] = QuantizeMxBlock(values.data(), &block[1]);
      take(row, (first - depth.first) / kMxBlockValues, block);
    }
  }
}

class ExpertProduct {
 public:
  ExpertProduct(const GroupedProduct& product, int expert, const Kernels& kernels, int threads)
      : product_(product),
        expert_(expert),
        kernels_(kernels),
        rows_(product.Rows(expert)),
        depth_(product.Depth(expert)),
        padded_(PadToStrip(depth_.end - depth_.first)),
        blocks_(padded_ / kMxBlockValues),
        inputs_((rows_.end - rows_.first) * padded_),
        quantized_(threads * blocks_ * kStripRows),
        strips_(threads * StripBytes(WeightType::kMXFP8, static_cast<int>(padded_))) {}

  int row_strips() const { return PadToStrip(rows_.end - rows_.first) / kStripRows; }

  void RoundInputs(int strip) const {
    const int first = rows_.first + strip * kStripRows;
    QuantizeRows(product_.a, expert_, {first, std::min(first + kStripRows, rows_.end)}, depth_,
                 [&](int row, size_t index, const Block& block) {
                   float* out =
                       inputs_.data() + (row - rows_.first) * padded_ + index * kMxBlockValues;
                   const float scale = MxScaleToFloat(block[0]);
                   for (int i = 0; i < kMxBlockValues; ++i)
                     out[i] = E4M3ToFloat(block[1 + i]) * scale;
                 });
  }

  void MultiplyStrip(int index, int thread) const {
    const IndexRange columns = {index * kStripRows,
                                std::min((index + 1) * kStripRows, product_.columns)};
    const std::byte* strip = PackWeights(columns, thread);
    std::array<std::array<float, kStripRows>, kTileTokens> sums;
    for (int first = rows_.first; first < rows_.end; first += kTileTokens) {
      const int tokens = std::min(kTileTokens, rows_.end - first);
      const float* tile = inputs_.data() + (first - rows_.first) * padded_;
      kernels_.multiply[static_cast<int>(WeightType::kMXFP8)](
          {strip, static_cast<int>(padded_), reinterpret_cast<const std::byte*>(tile), tokens,
           sums[0].data(), kStripRows, Combine::kStore});
      for (int token = 0; token < tokens; ++token) {
        for (int column = columns.first; column < columns.end; ++column) {
          product_.out.Set(product_.out.Index(expert_, first + token, column),
                           sums[token][column - columns.first]);
        }
      }
    }
  }

 private:
  const std::byte* PackWeights(IndexRange columns, int thread) const {
    Block* const blocks = quantized_.data() + thread * blocks_ * kStripRows;
    QuantizeRows(product_.b, expert_, columns, depth_,
                 [&](int row, size_t index, const Block& block) {
                   blocks[(row - columns.first) * blocks_ + index] = block;
                 });
    std::array<const std::byte*, kStripRows> rows{};
    for (size_t row = 0; row < rows.size(); ++row) {
      rows[row] = reinterpret_cast<const std::byte*>(blocks + row * blocks_);
    }
    const int width = static_cast<int>(padded_);
    std::byte* const strip = strips_.data() + thread * StripBytes(WeightType::kMXFP8, width);
    PackStrip(WeightType::kMXFP8, std::span(rows).first(columns.end - columns.first), width, strip);
    return strip;
  }

  const GroupedProduct& product_;
  int expert_;
  const Kernels& kernels_;
  IndexRange rows_, depth_;
  size_t padded_, blocks_;  // Of the depth.
  AlignedArray<float> inputs_;
  AlignedArray<Block> quantized_;
  AlignedArray<std::byte> strips_;
};

}  // namespace

void MultiplyOnCpu(const GroupedProduct& product, int threads) {
  const Kernels& kernels = KernelsFor(ChosenIsa());
  ThreadPool pool(threads);
  for (int expert = 0; expert < product.experts; ++expert) {
    const ExpertProduct work(product, expert, kernels, pool.size());
    if (work.row_strips() == 0) continue;
    pool.Run(work.row_strips(), [&](int strip, int /*thread*/) { work.RoundInputs(strip); });
    pool.Run(PadToStrip(product.columns) / kStripRows,
             [&](int strip, int thread) { work.MultiplyStrip(strip, thread); });
  }
}

}  // namespace caret
