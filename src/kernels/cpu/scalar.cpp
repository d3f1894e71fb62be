// The kernels in plain C++: the oracle for the others, and the fallback for old CPUs.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>
#include <utility>

#include "kernels/half.h"
#include "kernels/kernels.h"

namespace caret {
namespace {

int Sum(const int8_t* codes, int count) { return std::accumulate(codes, codes + count, 0); }

void CopyFloats(const TileRow& row) {
  const size_t bytes = row.columns * sizeof(float);
  std::memcpy(row.tile + row.token * bytes, row.values, bytes);
}

void Quantize(const TileRow& row) {
  auto* group = reinterpret_cast<InputGroup*>(row.tile) + row.token;
  for (const float* values = row.values; values < row.values + row.columns;
       values += 32, group += row.tokens) {
    float largest = 0;
    for (int i = 0; i < 32; ++i) largest = std::max(largest, std::abs(values[i]));
    const float inverse = largest > 1e-30F ? 127 / largest : 0;
    int8_t* codes = group->codes.data();
    for (int i = 0; i < 32; ++i) codes[i] = static_cast<int8_t>(std::lrint(values[i] * inverse));
    group->scale = largest / 127;
    group->sum = static_cast<float>(Sum(codes, 32));
    group->correction = -128 * Sum(codes, 32);
    group->half_corrections = {-32 * Sum(codes, 16), -32 * Sum(codes + 16, 16)};
    group->negative_sum = 0;
    for (int i = 0; i < 32; ++i) group->negative_sum -= std::min<int>(codes[i], 0);
  }
}

float Dot(const WeightGroup& weights, const InputGroup& input) {
  float total = weights.offset * input.sum;
  for (int half = 0; half < 2; ++half) {
    int sum = 0;
    for (int i = 16 * half; i < 16 * half + 16; ++i) sum += weights.codes[i] * input.codes[i];
    total += weights.scales[half] * static_cast<float>(sum);
  }
  return total * input.scale;
}

using Sums = std::array<std::array<float, kStripRows>, kTileTokens>;

void SumQuantized(PackedLayout layout, const StripProduct& product, Sums& sums) {
  const auto* inputs = reinterpret_cast<const InputGroup*>(product.tile);
  for (int group = 0; group < product.columns / kGroupColumns; ++group) {
    for (int row = 0; row < kStripRows; ++row) {
      const WeightGroup weights = ReadGroup(layout, product.strip, row, group);
      for (int token = 0; token < product.tokens; ++token) {
        sums[token][row] += Dot(weights, inputs[group * product.tokens + token]);
      }
    }
  }
}

// Line `index` of a float strip, or of a page of keys or values.
std::array<float, 32> ReadLine(WeightType type, const std::byte* lines, size_t index) {
  std::array<float, 32> line;
  WidenFloats(type, lines + index * line.size() * LayoutOf(type).bits / 8, line);
  return line;
}

std::array<float, 32> ReadColumn(WeightType type, const std::byte* strip, int column) {
  if (!FormatOf(type).quantized()) return ReadLine(type, strip, column);
  std::array<float, kStripRows> weights;
  for (int row = 0; row < kStripRows; ++row) weights[row] = ReadFloat(type, strip, row, column);
  return weights;
}

// A line of keys has a position in each lane, and a line of values is all of one position.
std::array<float, 32> ReadCached(const AttentionTile& tile, const std::byte* page, int index) {
  if (tile.kv_type != WeightType::kQ8_0) return ReadLine(tile.kv_type, page, index);
  const std::byte* block = page + index / 32 * KvBlockBytes(tile.kv_type);
  const auto scales = ReadLine(WeightType::kF16, block + kKvCodesBytes, 0);
  std::array<float, 32> line;
  for (int lane = 0; lane < 32; ++lane) {
    line[lane] = static_cast<float>(static_cast<int8_t>(block[index % 32 * 32 + lane])) *
                 scales[index < tile.head_size ? lane : index % 32];
  }
  return line;
}

void SumFloats(WeightType type, const StripProduct& product, Sums& sums) {
  const auto* inputs = reinterpret_cast<const float*>(product.tile);
  for (int column = 0; column < product.columns; ++column) {
    const auto weights = ReadColumn(type, product.strip, column);
    for (int token = 0; token < product.tokens; ++token) {
      const float input = inputs[token * product.columns + column];
      for (int row = 0; row < kStripRows; ++row) sums[token][row] += weights[row] * input;
    }
  }
}

template <WeightType kType>
void Multiply(const StripProduct& product) {
  Sums sums;
  std::fill_n(sums.begin(), product.tokens, Sums::value_type{});
  if (LayoutOf(kType).integer()) {
    SumQuantized(LayoutOf(kType), product, sums);
  } else {
    SumFloats(kType, product, sums);
  }
  for (int token = 0; token < product.tokens; ++token) {
    for (int row = 0; row < kStripRows; ++row) {
      float& out = product.OutOf(token)[row];
      float sum = sums[token][row];
      if (product.combine == Combine::kAdd) sum += out;
      if (product.combine == Combine::kSwiGlu) sum *= out / (1 + std::exp(-out));
      out = sum;
    }
  }
}

float Largest(const float* values, int count) {
  float largest = -INFINITY;
  for (int i = 0; i < count; ++i) largest = std::max(largest, values[i]);
  return largest;
}

float Exponentiate(const float* values, int count, float shift, float scale, float* out) {
  double sum = 0;
  for (int i = 0; i < count; ++i) {
    const float exponent = (values[i] - shift) * scale;
    out[i] = exponent >= kLeastExponent ? std::exp(exponent) : 0;
    sum += out[i];
  }
  return static_cast<float>(sum);
}

// Softmax page by page: when a larger score turns up, what was summed so far is scaled down.
void AttendRow(const AttentionTile& tile, const float* query, int length, float* out) {
  std::fill_n(out, tile.head_size, 0);
  float largest = -INFINITY;
  float total = 0;
  for (int first = 0; first < length; first += kPagePositions) {
    const std::byte* page = tile.pages[first / kPagePositions] + tile.head_offset;
    const int count = std::min(kPagePositions, length - first);
    std::array<float, kPagePositions> scores{};
    for (int dimension = 0; dimension < tile.head_size; ++dimension) {
      const auto keys = ReadCached(tile, page, dimension);
      for (int i = 0; i < count; ++i) scores[i] += query[dimension] * keys[i];
    }
    const float before = std::exchange(largest, std::max(largest, Largest(scores.data(), count)));
    const float shrink = std::exp(before - largest);
    total = total * shrink + Exponentiate(scores.data(), count, largest, 1, scores.data());
    for (int at = 0; at < tile.head_size; at += 32) {
      for (int lane = 0; lane < 32; ++lane) out[at + lane] *= shrink;
      for (int i = 0; i < count; ++i) {
        const auto values = ReadCached(tile, page, tile.head_size + at + i);
        for (int lane = 0; lane < 32; ++lane) out[at + lane] += scores[i] * values[lane];
      }
    }
  }
  for (int dimension = 0; dimension < tile.head_size; ++dimension) out[dimension] /= total;
}

void Attend(const AttentionTile& tile) {
  for (int row = 0; row < tile.rows; ++row) {
    const int at = row * tile.head_size;
    AttendRow(tile, tile.queries + at, tile.lengths[row], tile.out + at);
  }
}

void ScanVectors(const VectorScan& scan) {
  const auto scale_of = [](const std::byte* row) {
    float scale = 0;
    std::memcpy(&scale, row, sizeof scale);
    return scale;
  };
  const auto* query = reinterpret_cast<const int8_t*>(scan.query + sizeof(float));
  for (int index = 0; index < scan.count; ++index) {
    const auto* codes = reinterpret_cast<const int8_t*>(scan.rows[index] + sizeof(float));
    const int dot = std::inner_product(codes, codes + scan.code_bytes, query, 0);
    scan.out[index] = static_cast<float>(dot) * scale_of(scan.rows[index]) * scale_of(scan.query);
  }
}

void RmsNorm(const float* values, const float* weights, int count, float epsilon, float* out) {
  const auto squares = static_cast<float>(std::inner_product(values, values + count, values, 0.0));
  const float scale = 1 / std::sqrt(squares / static_cast<float>(count) + epsilon);
  for (int i = 0; i < count; ++i) out[i] = values[i] * scale * weights[i];
}

void LayerNorm(float* values, const float* weights, const float* biases, int count, float epsilon) {
  const auto mean = static_cast<float>(std::accumulate(values, values + count, 0.0) / count);
  for (int i = 0; i < count; ++i) values[i] -= mean;
  RmsNorm(values, weights, count, epsilon, values);
  for (int i = 0; i < count; ++i) values[i] += biases[i];
}

void Gelu(float* values, int count) {
  for (int i = 0; i < count; ++i) {
    values[i] *= std::erfc(-values[i] / std::numbers::sqrt2_v<float>) / 2;
  }
}

void SumRows(const RowSum& sum) {
  const size_t number_bytes = FormatOf(sum.type).block_bytes;
  std::fill_n(sum.out, sum.columns, 0);
  for (int i = 0; i < sum.count; ++i) {
    const std::byte* row = sum.table + number_bytes * sum.columns * sum.rows[i];
    for (int first = 0; first < sum.columns; first += 32) {
      std::array<float, 32> room;
      const auto line = std::span(room).first(std::min(32, sum.columns - first));
      WidenFloats(sum.type, row + first * number_bytes, line);
      for (size_t at = 0; at < line.size(); ++at) sum.out[first + at] += line[at] * sum.weights[i];
    }
  }
}

void ToHalves(const float* values, int count, uint16_t* out) {
  for (int i = 0; i < count; ++i) {
    out[i] = FloatToHalf(std::clamp(values[i], -kLargestHalf, kLargestHalf));
  }
}

template <size_t... kTypes>
constexpr auto Multipliers(std::index_sequence<kTypes...> /*types*/) {
  return std::array{Multiply<static_cast<WeightType>(kTypes)>...};
}

}  // namespace

constinit const Kernels kScalarKernels = {
    .quantize = {CopyFloats, Quantize},
    .multiply = Multipliers(std::make_index_sequence<kWeightTypeCount>()),
    .attend = Attend,
    .scan_vectors = ScanVectors,
    .rms_norm = RmsNorm,
    .layer_norm = LayerNorm,
    .gelu = Gelu,
    .sum_rows = SumRows,
    .to_halves = ToHalves,
    .largest = Largest,
    .exponentiate = Exponentiate,
};

}  // namespace caret
