// kernels/cuda/: the forward pass as CUDA kernels, and the way to the driver.
//
// Invariant: as on the CPU, each output is computed in one order, whichever kernel computes it and
// whatever shares its batch. Held by GpuProperty.EveryLogitIgnoresItsBatch.
//
// A product's order is this. Its columns are cut into slices of 256, and each slice into quarters.
// A quarter is summed from left to right, a slice as (q0 + q1) + (q2 + q3), and the slices from
// left to right. A token's experts are added to the residual in the order of their numbers.
//
// This file is what the host and the kernels agree on. Each kernel takes one struct, and every
// pointer in it is the GPU's. Matrices and pages have the layouts that they have on the CPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/kernels.h"
#include "kernels/routing.h"

namespace caret::cuda {

inline constexpr int kWarpLanes = 32;
inline constexpr int kSliceColumns = 256;
inline constexpr int kMostStreamWarps = 24;
inline constexpr int kMostActivateWarps = 8;  // It has many blocks, and needs more registers.
inline constexpr int kTileWarps = 4;
inline constexpr int kTileRows = 32;  // Tokens of a tile product.
inline constexpr int kRowThreads = 256;

inline constexpr int kMostHeadSize = 256;
inline constexpr int kWarpHeads = 4;  // The query heads that share a warp's keys and values.
inline constexpr int kAttendRows = 4;
// Page p of a sequence belongs to split p % 64, however long the sequence.
inline constexpr int kAttentionSplits = 64;

struct Matrix {
  const std::byte* data;
  size_t strip_bytes;
  int strips;
  int columns;  // Padded.
  WeightType type;
};

struct Expert {
  Matrix gate, up, down;
};

struct alignas(16) QuantizedGroup {
  int8_t codes[kGroupColumns];
  float scale;
  float sum;         // Of the codes.
  int half_sums[2];  // Likewise.
};

// Rows of inputs to a product, in both formats.
struct Inputs {
  float* floats;
  QuantizedGroup* groups;
  size_t stride;  // In columns.
};

struct Floats {
  float* data;
  size_t stride;
};

struct Place {
  std::byte* const* pages;
  int position;
  int token;
};

// A block of kRowThreads for each row.
struct EmbedArguments {
  static constexpr const char* kKernel = "Embed";
  const Place* places;
  Matrix table;
  float scale;
  Floats out;
  const float* frequencies;
  int pairs;
  Floats angles;  // Cosines, then sines.
};

// Norms or weighs rows, and writes them as inputs. A block of kRowThreads for each row.
struct PrepareArguments {
  static constexpr const char* kKernel = "Prepare";
  Floats values;
  int columns;  // Not padded.
  Inputs out;
  const float* norm = nullptr;
  float epsilon = 0;
  const int* rows = nullptr;        // Which row of `values` each is made from.
  const Route* routes = nullptr;    // One for each row. It gives a weight...
  const Expert* experts = nullptr;  // ...and the expert whose width the row has.
};

struct Product {
  Matrix matrix;
  Floats out;
  const float* bias;  // Padded, or null.
};

// For a few rows. A block for each row of each strip of each product, with the row fastest.
struct StreamProductArguments {
  static constexpr const char* kKernel = "StreamProduct";
  Product products[3];
  Inputs inputs;
  int rows;
  Combine combine;
};

// Where the tokens of each expert are. A slot is row * routes + which of the row's routes.
struct Groups {
  int* counts;
  int* slots;  // [expert][stride].
  int* used_count;
  int* used;  // The experts that have any, in no order.
  int stride;
};

// For many rows, on tensor cores. kTileWarps warps a block; x is strip * `tiles` + tile, and y
// counts the experts in use. Where an expert has more tiles, its blocks take several each.
struct TileProductArguments {
  static constexpr const char* kKernel = "TileProduct";
  Product product;
  Inputs inputs;
  int rows;
  int tiles;
  Combine combine;
  // With experts, the matrix is theirs. With groups, the rows of `out` are slots.
  const Expert* experts = nullptr;
  size_t matrix_offset = 0;  // Within an Expert.
  Groups groups = {};
  int slots_per_input = 1;
};

// A warp for each row.
struct ChooseExpertsArguments {
  static constexpr const char* kKernel = "ChooseExperts";
  Floats scores;
  Floats shared_scores;  // Null without a shared expert.
  int count;
  int active;
  RouteWeights weights;
  Route* routes;
  Groups groups;  // Null if they are not wanted. The counts start from zero.
};

// What both kernels of warp decode take. Without routes, there is one expert with a weight of 1.
struct Mixture {
  const Expert* experts;
  const Route* routes;
  int routes_per_row;
  Inputs inner;  // A row for each slot.
};

// x is the slot, and y the inner strip: blocks that may want the same weights then run together.
struct ActivateExpertsArguments {
  static constexpr const char* kKernel = "ActivateExperts";
  Mixture mixture;
  Inputs inputs;
};

// x is the row, and y the output strip.
struct SumExpertsArguments {
  static constexpr const char* kKernel = "SumExperts";
  Mixture mixture;
  int slices;  // Of the widest expert.
  Floats residual;
};

// The end of the grouped path. A block of kRowThreads for each row.
struct AddSlotsArguments {
  static constexpr const char* kKernel = "AddSlots";
  Floats slots;
  int routes_per_row;
  Floats residual;
};

struct Heads {
  int count;
  int kv_count;
  int size;
  int padded_size;
  WeightType kv_type;
  size_t block_bytes;   // KvBlockBytes().
  size_t layer_offset;  // Within a page.
};

// Norms the heads, turns them by position, and writes keys and values to their pages. A warp for
// each head (x: queries, then keys, then values) of each row (y).
struct StoreHeadsArguments {
  static constexpr const char* kKernel = "StoreHeads";
  Heads heads;
  const Place* places;
  Floats queries, keys, values, angles;
  const float* query_norm;
  const float* key_norm;
  float epsilon;
  float query_scale;
  float* turned;  // [row][head][padded_size].
};

// [row][head][split]: the weighted values, and then the largest score and the sum of the weights.
struct Partials {
  float* data;
  int splits;  // Enough for every row.
};

// A warp for each row (x), kWarpHeads of a KV head's queries (y) and split (z). A block has up to
// kAttendRows warps, so that neighbouring tokens find each other's pages in the cache.
struct AttendArguments {
  static constexpr const char* kKernel = "Attend";
  Heads heads;
  const Place* places;
  const float* turned;
  Partials partials;
  int rows;
};

// A thread for each dimension of each head (x) of each row (y).
struct MergeSplitsArguments {
  static constexpr const char* kKernel = "MergeSplits";
  Heads heads;
  const Place* places;
  Partials partials;
  Floats out;
};

}  // namespace caret::cuda
