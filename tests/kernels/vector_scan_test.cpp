#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <vector>

#include "kernels/isa.h"
#include "kernels/kernels.h"

namespace caret {
namespace {

using Row = std::vector<std::byte>;

template <class Code>
Row MakeRow(float scale, int code_bytes, Code code) {
  Row row(sizeof scale + code_bytes);
  std::memcpy(row.data(), &scale, sizeof scale);
  for (int i = 0; i < code_bytes; ++i) row[sizeof scale + i] = static_cast<std::byte>(code());
  return row;
}

std::vector<float> Scan(std::string_view isa, const Row& query, const std::vector<Row>& rows) {
  std::vector<const std::byte*> addresses(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) addresses[i] = rows[i].data();
  std::vector<float> out(rows.size());
  KernelsFor(isa).scan_vectors({query.data(), static_cast<int>(query.size() - sizeof(float)),
                                addresses.data(), static_cast<int>(rows.size()), out.data()});
  return out;
}

TEST(VectorScan, TheLargestCodesDoNotSaturate) {
  const Row high = MakeRow(1, kMaxScanBytes, [] { return 127; });
  const Row low = MakeRow(0.5, kMaxScanBytes, [] { return -127; });
  constexpr float kSum = 127.F * 127 * kMaxScanBytes;
  for (const std::string_view isa : SupportedIsas()) {
    EXPECT_EQ(Scan(isa, high, {high, low}), (std::vector{kSum, -kSum / 2})) << isa;
    EXPECT_EQ(Scan(isa, low, {high, low}), (std::vector{-kSum / 2, kSum / 4})) << isa;
  }
}

TEST(VectorScan, EveryInstructionSetEqualsTheScalarKernel) {
  std::mt19937 random(7);
  const auto code = [&] { return static_cast<int>(random() % 255) - 127; };
  for (const int code_bytes : {64, 256, 384, 1536}) {
    const Row query = MakeRow(0.003F, code_bytes, code);
    std::vector<Row> rows(1 + random() % 150);
    for (Row& row : rows) row = MakeRow(static_cast<float>(code()) / 999, code_bytes, code);
    for (const std::string_view isa : SupportedIsas()) {
      EXPECT_EQ(Scan(isa, query, rows), Scan("scalar", query, rows)) << isa << ' ' << code_bytes;
    }
  }
}

}  // namespace
}  // namespace caret
