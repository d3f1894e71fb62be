#include "kernels/byte_scan.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "kernels/isa.h"

namespace caret {
namespace {

TEST(ByteScan, FindsTheProbeThatTheScalarVersionFinds) {
  std::mt19937 random(1);
  int hits = 0;
  for (int round = 0; round < 3000; ++round) {
    ByteProbes probes{};
    for (size_t place = 0; place < kProbeBytes; ++place) {
      for (int nibble = 0; nibble < 16; ++nibble) {
        const auto bits = random();
        probes.low[place][nibble] = bits & bits >> 8;
        probes.high[place][nibble] = bits >> 16 | bits >> 24;
      }
    }
    std::vector<char> text(random() % 150);
    for (char& byte : text) byte = static_cast<char>(random());
    const size_t expected = kScalarByteScan.find_probe(probes, text.data(), text.size());
    hits += expected + kProbeBytes < text.size() ? 1 : 0;
    for (const std::string_view isa : SupportedIsas()) {
      ASSERT_EQ(ByteScanFor(isa).find_probe(probes, text.data(), text.size()), expected) << isa;
    }
  }
  EXPECT_GT(hits, 500);
  EXPECT_LT(hits, 2500);
}

TEST(ByteScan, CountsMoreNewlinesThanALaneHolds) {
  for (const size_t size : {0, 1, 31, 32, 33, 20'001}) {
    std::vector<char> text(size, '\n');
    text.push_back('x');
    for (const std::string_view isa : SupportedIsas()) {
      EXPECT_EQ(ByteScanFor(isa).count_newlines(text.data(), text.size()), size) << isa;
    }
  }
}

}  // namespace
}  // namespace caret
