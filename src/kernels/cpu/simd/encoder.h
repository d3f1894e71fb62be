// What embedding models need beyond a decoder's kernels. The references are in scalar.cpp.
#pragma once

#include "kernels/cpu/simd/float_product.h"

namespace caret {
namespace {

inline void LayerNorm(float* values, const float* weights, const float* biases, int count,
                      float epsilon) {
  const int whole = count / kLanes * kLanes;
  Floats sum = LoadTail(values + whole, count - whole, 0);
  for (int at = 0; at < whole; at += kLanes) sum += Load<Floats>(values + at);
  const float mean = Isa::Sum(sum) / static_cast<float>(count);
  for (int at = 0; at < count; ++at) values[at] -= mean;
  RmsNorm(values, weights, count, epsilon, values);
  for (int at = 0; at < count; ++at) values[at] += biases[at];
}

// gelu(x) = max(x, 0) - |x| * erfc(|x| / sqrt(2)) / 2, and erfc(z) is within 3e-7 of p(z)^-16 for
// the polynomial p of Abramowitz and Stegun's 7.1.28. Past |x| = 8 the second term is below 1e-13,
// so it is held there, and nothing overflows.
inline void Gelu(float* values, int count) {
  constexpr float kTerms[] = {2.765672e-4F,   1.520143e-4F,   9.2705272e-3F,
                              4.22820123e-2F, 7.05230784e-2F, 1};
  for (int at = 0; at < count; at += kLanes) {
    const auto x = Load<Floats>(values + at);
    const auto negative = BitCast<Floats>(BitCast<Words>(x) | 0x80000000);
    const Floats z = Isa::Max(negative, Splat<Floats>(-8.0F)) * -0.70710678F;
    auto power = Splat<Floats>(4.30638e-5F);
    CARET_UNROLL for (const float term : kTerms) power = Isa::Fma(power, z, Splat<Floats>(term));
    CARET_UNROLL for (int i = 0; i < 4; ++i) power *= power;
    Store(values + at, Isa::Fma(z / power, Splat<Floats>(-0.70710678F), Isa::Max(Floats{}, x)));
  }
}

// The sums of kVectors vectors of columns stay in registers while all the rows pass. Narrower runs
// take the columns that are left.
template <WeightType kType, int kVectors = 8>
void SumColumns(const RowSum& sum, int first = 0) {
  constexpr size_t kNumberBytes = LayoutOf(kType).bits / 8;
  const size_t row_bytes = kNumberBytes * sum.columns;
  for (; first + kVectors * kLanes <= sum.columns; first += kVectors * kLanes) {
    Floats sums[kVectors] = {};
    for (int i = 0; i < sum.count; ++i) {
      const std::byte* row = sum.table + row_bytes * sum.rows[i];
      const auto weight = Splat<Floats>(sum.weights[i]);
      CARET_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[v] = Isa::Fma(LoadNumbers<kType>(row, first + v * kLanes), weight, sums[v]);
      }
    }
    CARET_UNROLL for (int v = 0; v < kVectors; ++v) Store(sum.out + first + v * kLanes, sums[v]);
  }
  if constexpr (kVectors > 1) {
    SumColumns<kType, 1>(sum, first);
  } else if (const int left = sum.columns - first; left > 0) {
    Floats tail{};
    for (int i = 0; i < sum.count; ++i) {
      std::byte numbers[sizeof(Floats)] = {};
      __builtin_memcpy(numbers, sum.table + row_bytes * sum.rows[i] + first * kNumberBytes,
                       left * kNumberBytes);
      tail = Isa::Fma(LoadNumbers<kType>(numbers, 0), Splat<Floats>(sum.weights[i]), tail);
    }
    __builtin_memcpy(sum.out + first, &tail, left * sizeof(float));
  }
}

inline void SumRows(const RowSum& sum) {
  if (sum.type == WeightType::kF32) return SumColumns<WeightType::kF32>(sum);
  if (sum.type == WeightType::kF16) return SumColumns<WeightType::kF16>(sum);
  SumColumns<WeightType::kBF16>(sum);
}

}  // namespace
}  // namespace caret
