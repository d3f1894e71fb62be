#include "index/vectors/vector_rows.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <system_error>
#include <thread>

#include "base/os/machine.h"
#include "kernels/isa.h"
#include "kernels/kernels.h"

namespace caret {
namespace {

constexpr int kLargestCode = 127;
constexpr size_t kRowsAtOnce = 2048;
// About ten times what it costs to start a thread.
constexpr size_t kBytesForEachThread = size_t{6} << 20;
// More do not fetch from memory any faster.
constexpr int kMaxThreads = 8;

float UnitScale(std::string_view codes) {
  int squares = 0;
  for (const char code : codes) squares += static_cast<int8_t>(code) * static_cast<int8_t>(code);
  return squares == 0 ? 0 : 1 / std::sqrt(static_cast<float>(squares));
}

}  // namespace

std::string VectorCodes(std::span<const float> values) {
  std::string codes(values.size(), '\0');
  float largest = 0;
  for (const float value : values) {
    if (!std::isfinite(value)) return codes;
    largest = std::max(largest, std::abs(value));
  }
  const float scale = kLargestCode / largest;
  if (!std::isfinite(scale)) return codes;
  for (size_t i = 0; i < values.size(); ++i) {
    const float scaled = values[i] * scale;
    codes[i] = static_cast<char>(static_cast<int>(scaled + std::copysign(0.5F, scaled)));
  }
  return codes;
}

void AppendVectorRow(std::string_view codes, std::string& rows) {
  const size_t start = rows.size();
  rows.resize(start + VectorRowBytes(codes.size()));
  char* const stored = rows.data() + start + sizeof(float);
  std::ranges::replace_copy(codes, stored, static_cast<char>(-128),
                            static_cast<char>(-kLargestCode));
  const float scale = UnitScale({stored, codes.size()});
  std::memcpy(rows.data() + start, &scale, sizeof scale);
}

std::vector<float> VectorValues(std::string_view codes) {
  const float scale = UnitScale(codes);
  std::vector<float> values(codes.size());
  for (size_t i = 0; i < codes.size(); ++i) {
    values[i] = scale * static_cast<float>(static_cast<int8_t>(codes[i]));
  }
  return values;
}

void ScanVectorRows(std::string_view query_codes, const LocateRows& locate,
                    std::span<float> cosines) {
  static const Kernels& kKernels = KernelsFor(ChosenIsa());
  std::string query_row;
  AppendVectorRow(query_codes, query_row);
  const auto* const query = reinterpret_cast<const std::byte*>(query_row.data());

  std::atomic<size_t> next = 0;
  const auto work = [&] {
    std::array<const std::byte*, kRowsAtOnce> rows;
    for (size_t first = 0; (first = next.fetch_add(kRowsAtOnce)) < cosines.size();) {
      const std::span batch(rows.data(), std::min(kRowsAtOnce, cosines.size() - first));
      locate(first, batch);
      std::ranges::replace(batch, nullptr, query);
      kKernels.scan_vectors({.query = query,
                             .code_bytes = static_cast<int>(query_row.size() - sizeof(float)),
                             .rows = batch.data(),
                             .count = static_cast<int>(batch.size()),
                             .out = &cosines[first]});
      for (size_t i = 0; i < batch.size(); ++i) {
        // A row that was damaged after it was checked may give anything, a NaN included.
        if (batch[i] == query || !(std::abs(cosines[first + i]) < 2)) cosines[first + i] = -1;
      }
    }
  };
  std::vector<std::jthread> helpers;
  if (const size_t worthwhile = cosines.size() * query_row.size() / kBytesForEachThread) {
    static const size_t kThreads = std::min(DefaultThreadCount(), kMaxThreads);
    try {
      while (helpers.size() + 1 < std::min(worthwhile, kThreads)) helpers.emplace_back(work);
    } catch (const std::system_error&) {
      // Fewer threads do the same work.
    }
  }
  work();
}

}  // namespace caret
