// kernels/: the arithmetic of a forward pass, once for each instruction set.
//
// Invariant: each output is computed in one order, whatever other tokens or rows share the call.
// Held by KernelTest.ATokensProductIgnoresItsTile and KernelTest.AQuerysAttentionIgnoresItsTile.
// Instruction sets may differ from each other in float rounding.
//
// Every function runs on the calling thread, allocates nothing and cannot fail.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/activation_layout.h"
#include "kernels/vector_scan.h"
#include "kernels/weight_format.h"

namespace caret {

// One token's row of floats, to be written into its place in a tile.
struct TileRow {
  const float* values;
  int columns;  // Padded.
  std::byte* tile;
  int token;
  int tokens;
};

// How a product p meets the value v that is already in the output.
enum class Combine : uint8_t {
  kStore,   // p
  kAdd,     // v + p
  kSwiGlu,  // silu(v) * p
};

// One strip of weights times one tile of tokens.
struct StripProduct {
  const std::byte* strip;
  int columns;  // Padded.
  const std::byte* tile;
  int tokens;
  float* out;  // 32 floats for each token, `out_stride` floats apart.
  size_t out_stride;
  Combine combine;
  const int* out_rows = nullptr;    // Each token's place in `out`, if they are not 0, 1, 2...
  const std::byte* next = nullptr;  // What is read after this strip, unless it follows it.

  [[gnu::always_inline]] float* OutOf(int token) const {
    return out + (out_rows != nullptr ? out_rows[token] : token) * out_stride;
  }
};

// The KV cache is kept in pages of 32 positions. With the head size padded to a multiple of 32,
// one head's part of a page is its keys, [dimension][position], and then its values,
// [dimension / 32][position][dimension % 32]. Both read as float strips do.
//
// In Q8_0, every 32 such lines are signed bytes, followed by a half's scale for each position.
inline constexpr int kPagePositions = 32;
inline constexpr int kMaxAttentionRows = 48;
inline constexpr int kKvCodesBytes = 32 * kPagePositions;

// Of 32 dimensions of a page's keys, or of its values.
constexpr size_t KvBlockBytes(WeightType type) { return LayoutOf(type).block_bytes(); }

// Queries that share one KV head: several heads of one token, or of neighbouring tokens.
struct AttentionTile {
  const float* queries;  // [rows][head_size], already scaled.
  const int* lengths;    // How many positions each row sees: at least 1, and never falling.
  int rows;
  int head_size;       // Padded.
  WeightType kv_type;  // kF16, kF32 or kQ8_0. Values up to the last row's length must be finite.
  const std::byte* const* pages;
  size_t head_offset;  // In bytes, within each page.
  float* out;          // [rows][head_size].
};

// A weighted sum of some rows of a table that is kept as its file has it, at any alignment.
struct RowSum {
  const std::byte* table;
  WeightType type;  // One of the float formats.
  int columns;
  const int32_t* rows;
  const float* weights;  // One for each of `rows`.
  int count;
  float* out;
};

struct Kernels {
  std::array<void (*)(const TileRow&), kActivationFormatCount> quantize;
  std::array<void (*)(const StripProduct&), kWeightTypeCount> multiply;
  void (*attend)(const AttentionTile&);
  void (*scan_vectors)(const VectorScan&);

  // out = values * weights / sqrt(mean(values^2) + epsilon). `out` may be `values`.
  void (*rms_norm)(const float* values, const float* weights, int count, float epsilon, float* out);
  // In place: (values - mean) * weights / sqrt(variance + epsilon) + biases.
  void (*layer_norm)(float* values, const float* weights, const float* biases, int count,
                     float epsilon);
  // In place: x * (1 + erf(x / sqrt(2))) / 2, to within 2e-6. `count` is a multiple of 32.
  void (*gelu)(float* values, int count);
  void (*sum_rows)(const RowSum&);
  // `count` is a multiple of 32. Saturates at the largest finite half.
  void (*to_halves)(const float* values, int count, uint16_t* out);
  // Skips NaNs; minus infinity if nothing is left.
  float (*largest)(const float* values, int count);
  // out = exp((values - shift) * scale), or 0 for a NaN or an exponent below -60. Returns the sum.
  float (*exponentiate)(const float* values, int count, float shift, float scale, float* out);
};

inline constexpr float kLeastExponent = -60;  // Far from subnormals, which some CPUs are slow at.

extern const Kernels kScalarKernels;
extern const Kernels kAvx2Kernels;
extern const Kernels kAvx512Kernels;
extern const Kernels kNeonKernels;

}  // namespace caret
