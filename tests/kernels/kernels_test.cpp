// Every instruction set runs the same tests, against arithmetic in doubles and the scalar kernels.
#include "kernels/kernels.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "kernels/half.h"
#include "kernels/isa.h"

namespace caret {
namespace {

using Floats = std::vector<float>;
using Bytes = std::vector<std::byte>;

class KernelTest : public testing::TestWithParam<std::string_view> {
 protected:
  Floats Normal(size_t count, float spread = 1) {
    Floats values(count);
    for (float& value : values) value = std::normal_distribution<float>(0, spread)(generator);
    return values;
  }

  static Bytes Encode(WeightType type, const Floats& values) {
    const size_t size = FormatOf(type).block_bytes;
    Bytes bytes(values.size() * size);
    for (size_t i = 0; i < values.size(); ++i) {
      auto bits = std::bit_cast<uint32_t>(values[i]);
      if (type != WeightType::kF32) {
        bits = type == WeightType::kF16 ? FloatToHalf(values[i]) : bits >> 16;
      }
      std::memcpy(&bytes[i * size], &bits, size);
    }
    return bytes;
  }

  // Any bytes are a valid strip, once the 16-bit scales are finite. `fill` of -1 is random.
  Bytes Strip(WeightType type, int columns, int fill = -1) {
    if (!FormatOf(type).quantized()) return Encode(type, Normal(kStripRows * columns));
    Bytes strip(StripBytes(type, columns));
    for (std::byte& byte : strip) byte = static_cast<std::byte>(fill < 0 ? generator() : fill);
    const PackedLayout layout = LayoutOf(type);
    for (size_t at = 0; at < strip.size(); at += layout.block_bytes()) {
      Bytes scales = Encode(WeightType::kF16, Normal(layout.scale_planes_offset() / 2, 0.01));
      if (!layout.integer()) {  // Powers of two, and no code for NaN.
        Floats powers(kStripRows);
        for (float& power : powers) power = 1.F / static_cast<float>(1 << generator() % 4);
        scales = Encode(WeightType::kBF16, powers);
        for (std::byte& code : std::span(strip).subspan(at, layout.block_bytes())) {
          if ((code & std::byte{0x7F}) == std::byte{0x7F}) code ^= std::byte{1};
        }
      }
      std::memcpy(&strip[at], scales.data(), scales.size());
    }
    return strip;
  }

  static Bytes Tile(const Kernels& kernels, ActivationFormat format, const float* inputs,
                    int columns, int tokens) {
    Bytes tile(ActivationBytes(format, columns) * tokens);
    for (int token = 0; token < tokens; ++token) {
      kernels.quantize[static_cast<int>(format)](
          {inputs + token * columns, columns, tile.data(), token, tokens});
    }
    return tile;
  }

  static Floats Product(const Kernels& kernels, WeightType type, const Bytes& strip,
                        const float* inputs, int columns, int tokens,
                        Combine combine = Combine::kStore, Floats out = {}) {
    const Bytes tile = Tile(kernels, ActivationFormatFor(type), inputs, columns, tokens);
    out.resize(tokens * kStripRows);
    kernels.multiply[static_cast<int>(type)](
        {strip.data(), columns, tile.data(), tokens, out.data(), kStripRows, combine});
    return out;
  }

  // `tolerance` is a share of the expected values' root mean square.
  static void ExpectClose(const Floats& actual, const Floats& expected, double tolerance) {
    ASSERT_EQ(actual.size(), expected.size());
    double squares = 0;
    for (const double value : expected) squares += value * value;
    const double bound = tolerance * std::sqrt(squares / static_cast<double>(expected.size()));
    for (size_t i = 0; i < actual.size(); ++i) ASSERT_NEAR(actual[i], expected[i], bound) << i;
  }

  // Keys and values as the cache holds them. Positions past `length` are NaN, as stale ones may be.
  struct Cache {
    Floats keys, values;  // [position][dimension].
    std::vector<Bytes> pages;
    std::vector<const std::byte*> table;
  };

  Cache MakeByteCache(int length, int head_size) {
    Cache cache{Floats(length * head_size), Floats(length * head_size)};
    const size_t block_bytes = KvBlockBytes(WeightType::kQ8_0);
    for (int at = 0; at < length; ++at) {
      if (at % kPagePositions == 0) {
        cache.table.push_back(
            cache.pages.emplace_back(head_size / 16 * block_bytes, std::byte{0xFF}).data());
      }
      for (int first = 0; first < 2 * head_size; first += 32) {
        std::byte* block = &cache.pages.back()[first / 32 * block_bytes];
        const uint16_t scale = FloatToHalf(0.01F + 0.001F * static_cast<float>(generator() % 9));
        std::memcpy(block + kKvCodesBytes + at % 32 * 2, &scale, 2);
        const bool is_key = first < head_size;
        for (int i = 0; i < 32; ++i) {
          const auto code = static_cast<int8_t>(generator());
          block[is_key ? i * 32 + at % 32 : at % 32 * 32 + i] = static_cast<std::byte>(code);
          (is_key ? cache.keys : cache.values)[at * head_size + first % head_size + i] =
              static_cast<float>(code) * HalfToFloat(scale);
        }
      }
    }
    return cache;
  }

  Cache MakeCache(WeightType type, int length, int head_size) {
    if (type == WeightType::kQ8_0) return MakeByteCache(length, head_size);
    Cache cache{Normal(length * head_size), Normal(length * head_size)};
    for (Floats* numbers : {&cache.keys, &cache.values}) {
      WidenFloats(type, Encode(type, *numbers).data(), *numbers);
    }
    for (int first = 0; first < length; first += kPagePositions) {
      Floats page(2 * kPagePositions * head_size, NAN);
      for (int i = 0; i < std::min(kPagePositions, length - first); ++i) {
        for (int d = 0; d < head_size; ++d) {
          page[d * 32 + i] = cache.keys[(first + i) * head_size + d];
          page[(head_size + d / 32 * 32 + i) * 32 + d % 32] =
              cache.values[(first + i) * head_size + d];
        }
      }
      cache.table.push_back(cache.pages.emplace_back(Encode(type, page)).data());
    }
    return cache;
  }

  Floats Attend(WeightType type, const Cache& cache, const float* queries, const int* lengths,
                int rows, int head_size) const {
    Floats out(rows * head_size, NAN);
    subject.attend({queries, lengths, rows, head_size, type, cache.table.data(), 0, out.data()});
    return out;
  }

  const Kernels& subject = KernelsFor(GetParam());
  std::mt19937 generator{7};
};

TEST_P(KernelTest, ProductsMatchTheUnpackedWeightsAndTheScalarKernel) {
  for (const WeightFormat& format : WeightFormats()) {
    SCOPED_TRACE(format.name);
    const int columns = format.block_weights == 256 ? 512 : 160;
    const int tokens = 7;
    const Bytes strip = Strip(format.type, columns);
    const Floats inputs = Normal(tokens * columns);
    Floats exact(tokens * kStripRows);
    Floats weights(columns);
    for (int row = 0; row < kStripRows; ++row) {
      UnpackRow({format.type, kStripRows, columns, strip.data()}, row, weights.data());
      for (int token = 0; token < tokens; ++token) {
        exact[token * kStripRows + row] = static_cast<float>(
            std::inner_product(weights.begin(), weights.end(), &inputs[token * columns], 0.0));
      }
    }
    const Floats product = Product(subject, format.type, strip, inputs.data(), columns, tokens);
    ExpectClose(product, exact, LayoutOf(format.type).integer() ? 0.06 : 1e-5);
    ExpectClose(product,
                Product(kScalarKernels, format.type, strip, inputs.data(), columns, tokens), 1e-5);
  }
}

TEST_P(KernelTest, TheLargestCodesDoNotSaturate) {
  for (const WeightFormat& format : WeightFormats()) {
    SCOPED_TRACE(format.name);
    for (const int fill : {0x00, 0xFF, 0x7F}) {
      const Bytes strip = Strip(format.type, 256, fill);
      Floats inputs(512, 1);
      std::fill_n(inputs.begin(), 256, -1);
      ExpectClose(Product(subject, format.type, strip, inputs.data(), 256, 2),
                  Product(kScalarKernels, format.type, strip, inputs.data(), 256, 2), 1e-5);
    }
  }
}

TEST_P(KernelTest, ATokensProductIgnoresItsTile) {
  for (const WeightFormat& format : WeightFormats()) {
    const int columns = format.block_weights == 256 ? 512 : 96;
    const Bytes strip = Strip(format.type, columns);
    const Floats inputs = Normal(kTileTokens * columns);
    const Floats all = Product(subject, format.type, strip, inputs.data(), columns, kTileTokens);
    int first = 0;
    for (const int tokens : {1, 2, 3, 4, 5, 6, 7, 9, 27}) {
      ASSERT_EQ(Product(subject, format.type, strip, &inputs[first * columns], columns, tokens),
                Floats(all.data() + first * kStripRows, all.data() + (first + tokens) * kStripRows))
          << format.name << ", " << tokens << " tokens";
      first += tokens;
    }
  }
}

TEST_P(KernelTest, ProductsCombineWithTheOutput) {
  const Bytes strip = Strip(WeightType::kQ8_0, 32);
  const Floats inputs = Normal(64);
  Floats before = Normal(64, 4);
  before[0] = -500;
  before[1] = 100;
  const auto product = [&](Combine combine) {
    return Product(subject, WeightType::kQ8_0, strip, inputs.data(), 32, 2, combine, before);
  };
  Floats added = product(Combine::kStore);
  Floats gated = added;
  for (size_t i = 0; i < added.size(); ++i) {
    added[i] += before[i];
    gated[i] *= before[i] / (1 + std::exp(-before[i]));
  }
  EXPECT_EQ(product(Combine::kAdd), added);
  ExpectClose(product(Combine::kSwiGlu), gated, 1e-5);
}

TEST_P(KernelTest, QuantizesAsTheScalarKernelDoes) {
  Floats inputs = Normal(3 * 512);
  std::fill_n(inputs.begin(), 256, 0);
  std::fill_n(inputs.begin() + 512, 256, 1e-42F);
  inputs[1100] = -3e4;
  EXPECT_EQ(Tile(subject, ActivationFormat::kInt8, inputs.data(), 512, 3),
            Tile(kScalarKernels, ActivationFormat::kInt8, inputs.data(), 512, 3));
}

TEST_P(KernelTest, AttentionIsASoftmaxOverVisiblePositions) {
  const int head_size = 64;
  const std::vector<int> lengths = {1, 2, 31, 32, 33, 255, 256, 257, 300, 530};
  const int rows = static_cast<int>(lengths.size());
  for (const WeightType type : {WeightType::kF16, WeightType::kF32, WeightType::kQ8_0}) {
    const Cache cache = MakeCache(type, lengths.back(), head_size);
    const Floats queries = Normal(rows * head_size, 0.3);
    Floats expected(queries.size());
    for (int row = 0; row < rows; ++row) {
      std::vector<double> weights;
      const float* query = &queries[row * head_size];
      for (int at = 0; at < lengths[row]; ++at) {
        weights.push_back(std::exp(
            std::inner_product(query, query + head_size, &cache.keys[at * head_size], 0.0)));
      }
      const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
      for (int i = 0; i < lengths[row] * head_size; ++i) {
        expected[row * head_size + i % head_size] +=
            static_cast<float>(weights[i / head_size] / total * cache.values[i]);
      }
    }
    ExpectClose(Attend(type, cache, queries.data(), lengths.data(), rows, head_size), expected,
                3e-5);
  }
}

TEST_P(KernelTest, AQuerysAttentionIgnoresItsTile) {
  const int head_size = 32;
  std::vector<int> lengths(kMaxAttentionRows);
  std::iota(lengths.begin(), lengths.end(), 230);
  for (const WeightType type : {WeightType::kF16, WeightType::kQ8_0}) {
    const Cache cache = MakeCache(type, lengths.back(), head_size);
    const Floats queries = Normal(kMaxAttentionRows * head_size, 2);
    const Floats all =
        Attend(type, cache, queries.data(), lengths.data(), kMaxAttentionRows, head_size);
    int first = 0;
    for (const int rows : {1, 2, 3, 4, 5, 6, 7, 20}) {
      ASSERT_EQ(Attend(type, cache, &queries[first * head_size], &lengths[first], rows, head_size),
                Floats(all.data() + first * head_size, all.data() + (first + rows) * head_size));
      first += rows;
    }
  }
}

TEST_P(KernelTest, RowKernelsTakeAnyLength) {
  for (const int count : {1, 7, 16, 100}) {
    const Floats values = Normal(count, 5);
    const Floats weights = Normal(count);
    const float largest = *std::max_element(values.begin(), values.end());
    EXPECT_EQ(subject.largest(values.data(), count), largest);

    const double mean =
        std::inner_product(values.begin(), values.end(), values.begin(), 0.) / count;
    Floats normed(count);
    Floats powers(count);
    for (int i = 0; i < count; ++i) {
      normed[i] = static_cast<float>(values[i] * weights[i] / std::sqrt(mean + 0.5));
      powers[i] = std::exp((values[i] - largest) * 0.7F);
    }
    Floats out(count);
    subject.rms_norm(values.data(), weights.data(), count, 0.5, out.data());
    ExpectClose(out, normed, 1e-5);
    EXPECT_NEAR(subject.exponentiate(values.data(), count, largest, 0.7F, out.data()),
                std::accumulate(powers.begin(), powers.end(), 0.0), 1e-5);
    ExpectClose(out, powers, 1e-5);
  }
}

TEST_P(KernelTest, LayerNormCentresAndScales) {
  for (const int count : {1, 7, 48, 389}) {
    Floats values = Normal(count);
    for (float& value : values) value += 3;
    const Floats weights = Normal(count);
    const Floats biases = Normal(count);
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double variance = 0;
    for (const float value : values) variance += (value - mean) * (value - mean) / count;
    Floats expected(count);
    for (int i = 0; i < count; ++i) {
      expected[i] = static_cast<float>(
          (values[i] - mean) * weights[i] / std::sqrt(variance + 0.25) + biases[i]);
    }
    subject.layer_norm(values.data(), weights.data(), biases.data(), count, 0.25);
    ExpectClose(values, expected, 1e-5);
  }
}

TEST_P(KernelTest, GeluFollowsTheErrorFunction) {
  Floats inputs = {1e30, -1e30};
  while (inputs.size() < 2560) inputs.push_back(static_cast<float>(inputs.size()) / 128 - 10);
  Floats values = inputs;
  subject.gelu(values.data(), static_cast<int>(values.size()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    ASSERT_NEAR(values[i], inputs[i] * std::erfc(-inputs[i] / std::sqrt(2.0)) / 2, 2e-6) << i;
  }
}

TEST_P(KernelTest, SumsWeightedRowsOfAnyWidth) {
  const std::vector<int32_t> rows = {4, 0, 4, 2};
  const Floats weights = Normal(rows.size());
  for (const WeightType type : {WeightType::kF32, WeightType::kF16, WeightType::kBF16}) {
    for (const int columns : {3, 16, 163}) {
      Floats table = Normal(5 * static_cast<size_t>(columns));
      const Bytes bytes = Encode(type, table);
      WidenFloats(type, bytes.data(), table);
      Floats expected(columns);
      for (size_t i = 0; i < rows.size(); ++i) {
        for (int at = 0; at < columns; ++at)
          expected[at] += table[rows[i] * columns + at] * weights[i];
      }
      Floats sum(columns, NAN);
      subject.sum_rows({bytes.data(), type, columns, rows.data(), weights.data(), 4, sum.data()});
      ExpectClose(sum, expected, 1e-5);
    }
  }
}

TEST_P(KernelTest, NaNsAndInfinitiesCountForNothingInASoftmax) {
  Floats values(40, NAN);
  values[3] = 2;
  values[4] = -INFINITY;
  EXPECT_EQ(subject.largest(values.data(), 40), 2);
  EXPECT_EQ(subject.exponentiate(values.data(), 40, 2, 1, values.data()), 1);
}

TEST_P(KernelTest, HalvesRoundToEvenAndSaturate) {
  Floats values = {1, 1 + 0x1p-11F, 1 + 0x3p-11F, 0x1p-24F, 0x1p-25F, 0x3p-25F, 1e9, -INFINITY};
  std::vector<uint16_t> expected = {0x3C00, 0x3C00, 0x3C02, 1, 0, 2, 0x7BFF, 0xFBFF};
  for (uint16_t half = 0; half < 0x7C00 - 8; ++half) {
    values.push_back(HalfToFloat(half));
    expected.push_back(half);
  }
  std::vector<uint16_t> halves(values.size());
  subject.to_halves(values.data(), static_cast<int>(values.size()), halves.data());
  EXPECT_EQ(halves, expected);
}

INSTANTIATE_TEST_SUITE_P(Isa, KernelTest, testing::ValuesIn(SupportedIsas()),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace caret
