#include "engine/weights/packer.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "base/interrupt.h"
#include "base/os/machine.h"
#include "base/thread_pool.h"
#include "engine/weights/adapter.h"
#include "kernels/mxfp8.h"

namespace caret {
namespace {

constexpr size_t kBatchBytes = 8 * kHugePageBytes;

struct alignas(64) CacheLine {
  std::array<std::byte, 64> bytes;
};

struct Strip {
  const PackJob* job;
  int first_row;
  size_t offset;  // In the batch.
};

bool NeedsBlocks(const PackJob& job) {
  return job.type != job.source.type || !job.source.scales.empty() || job.change;
}

// Room for one thread to make the blocks of the rows of one strip.
class RowQuantizer {
 public:
  explicit RowQuantizer(int max_columns)
      : row_bytes_(PadToStrip(max_columns) * sizeof(float)),
        values_(PadToStrip(max_columns)),
        blocks_(row_bytes_ * kStripRows) {}

  // The result is good until `slot` is used again.
  const std::byte* Quantize(const PackJob& job, int row, int slot) {
    const TensorView& source = job.source;
    std::byte* const blocks = &blocks_[row_bytes_ * slot];
    if (!source.scales.empty()) {
      const size_t count = source.columns / kMxBlockValues;
      for (size_t i = 0; i < count; ++i) {
        std::byte* block = blocks + i * (1 + kMxBlockValues);
        block[0] = source.scales[row * count + i];
        std::memcpy(block + 1, source.Row(row) + i * kMxBlockValues, kMxBlockValues);
      }
      return blocks;
    }
    const auto padded = std::span(values_).first(PadToStrip(source.columns));
    WidenFloats(source.type, source.Row(row), padded.first(source.columns));
    std::ranges::fill(padded.subspan(source.columns), 0.0F);
    if (job.change) job.change->AddToRow(row, padded.first(source.columns));
    if (job.type == WeightType::kF32) {
      std::memcpy(blocks, padded.data(), padded.size_bytes());
    } else {
      (job.type == WeightType::kQ8_0 ? QuantizeQ8_0 : QuantizeMxFp8)(padded, blocks);
    }
    return blocks;
  }

 private:
  size_t row_bytes_;
  std::vector<float> values_;
  std::vector<std::byte> blocks_;
};

void PackOne(const Strip& strip, RowQuantizer& quantizer, std::byte* batch) {
  const PackJob& job = *strip.job;
  const int count = std::min(kStripRows, job.source.rows - strip.first_row);
  std::array<const std::byte*, kStripRows> rows{};
  for (int i = 0; i < count; ++i) {
    int row = strip.first_row + i;
    if (job.interleaved_rows != 0) row = InterleavedRow(row, job.interleaved_rows);
    rows[i] = NeedsBlocks(job) ? quantizer.Quantize(job, row, i) : job.source.Row(row);
  }
  PackStrip(job.type, std::span(rows).first(count), job.source.columns, batch + strip.offset);
}

// Gathers strips until they fill a batch, and packs them side by side.
class Batcher {
 public:
  Batcher(std::span<const PackJob> jobs, const std::function<void(std::string_view)>& write,
          Progress& progress)
      : write_(write), progress_(progress), total_bytes_(PackedBytes(jobs)) {
    size_t largest_strip = 0;
    int widest_quantized = 0;
    for (const PackJob& job : jobs) {
      largest_strip = std::max(largest_strip, StripBytes(job.type, job.source.columns));
      if (!NeedsBlocks(job)) continue;
      widest_quantized = std::max(widest_quantized, job.source.columns);
    }
    lines_.resize((std::min<uint64_t>(kBatchBytes, total_bytes_) + largest_strip) /
                  sizeof(CacheLine));
    quantizers_.assign(pool_.size(), RowQuantizer(widest_quantized));
  }

  void Add(const PackJob& job, int first_row) {
    strips_.push_back({&job, first_row, filled_bytes_});
    filled_bytes_ += StripBytes(job.type, job.source.columns);
    if (written_bytes_ + filled_bytes_ == total_bytes_) {
      Flush(filled_bytes_);
    } else if (filled_bytes_ >= kBatchBytes) {
      Flush(filled_bytes_ / kHugePageBytes * kHugePageBytes);
    }
  }

 private:
  // What lies past `bytes` starts the next batch.
  void Flush(size_t bytes) {
    ThrowIfInterrupted();
    auto* batch = reinterpret_cast<std::byte*>(lines_.data());
    pool_.Run(static_cast<int>(strips_.size()),
              [&](int index, int thread) { PackOne(strips_[index], quantizers_[thread], batch); });
    for (const PackJob* job = strips_.front().job; job <= strips_.back().job; ++job) {
      AdviseDone(job->source.bytes);
      AdviseDone(job->source.scales);
    }
    strips_.clear();

    write_({reinterpret_cast<const char*>(batch), bytes});
    filled_bytes_ -= bytes;
    std::memmove(batch, batch + bytes, filled_bytes_);
    written_bytes_ += bytes;
    progress_.Advance("Preparing weights", written_bytes_, total_bytes_);
  }

  const std::function<void(std::string_view)>& write_;
  Progress& progress_;
  ThreadPool pool_{0};
  std::vector<RowQuantizer> quantizers_;  // One a thread.
  std::vector<CacheLine> lines_;
  std::vector<Strip> strips_;
  size_t filled_bytes_ = 0;
  uint64_t written_bytes_ = 0;
  uint64_t total_bytes_;
};

}  // namespace

uint64_t PackedBytes(const PackJob& job) {
  return PadToStrip(job.source.rows) / kStripRows * StripBytes(job.type, job.source.columns);
}

uint64_t PackedBytes(std::span<const PackJob> jobs) {
  uint64_t bytes = 0;
  for (const PackJob& job : jobs) bytes += PackedBytes(job);
  return bytes;
}

void PlacePacked(std::span<const PackJob> jobs, std::span<PackedMatrix* const> targets,
                 const std::byte* packed) {
  for (size_t i = 0; i < jobs.size(); ++i) {
    const PackJob& job = jobs[i];
    *targets[i] = {job.type, job.source.rows, job.source.columns, packed};
    packed += PackedBytes(job);
  }
}

void Pack(std::span<const PackJob> jobs, const std::function<void(std::string_view)>& write,
          Progress& progress) {
  Batcher batcher(jobs, write, progress);
  for (const PackJob& job : jobs) {
    for (int row = 0; row < job.source.rows; row += kStripRows) batcher.Add(job, row);
  }
}

}  // namespace caret
