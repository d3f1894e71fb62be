// A decoder-only transformer's shape and weights, whichever file format they came from.
//
// Everything here has been checked: the shapes agree with the config, and the views are in bounds.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/progress.h"
#include "kernels/routing.h"
#include "kernels/weight_format.h"

namespace caret {

struct ExpertConfig {
  int count = 0;   // None in a dense model.
  int active = 0;  // For each token. At most `count`.
  int ffn_size = 0;
  int shared_ffn_size = 0;  // Of an expert that every token goes to, if there is one.
  RouteWeights weights = RouteWeights::kAmongChosen;

  int routes() const { return active + (shared_ffn_size > 0 ? 1 : 0); }
};

struct ModelConfig {
  std::string architecture;
  int hidden_size = 0;
  int ffn_size = 0;
  int heads = 0;  // A multiple of kv_heads.
  int kv_heads = 0;
  int head_size = 0;  // Even.
  int vocab_size = 0;
  int context_length = 0;
  float rms_epsilon = 0;
  float embedding_scale = 1;
  float attention_scale = 1;  // Of the product of a query and a key.
  ExpertConfig experts;
  double rope_base = 0;
  bool rope_is_scaled = false;
  // Radians a position, with any scaling applied. Entry i turns the pair (i, i + head_size / 2).
  std::vector<float> rope_frequencies;
};

struct FeedForward {
  PackedMatrix gate, up, down;
};

// A bias, a head norm or a matrix is empty where the model has none.
struct LayerWeights {
  std::vector<float> attention_norm, ffn_norm;
  PackedMatrix query, key, value, attention_output;
  std::vector<float> query_bias, key_bias, value_bias, attention_output_bias;
  std::vector<float> query_norm, key_norm;  // head_size each.
  FeedForward dense;                        // Only in a layer without experts.
  PackedMatrix router, shared_router;
  std::vector<FeedForward> experts;  // The routed ones, and then any shared one.
};

struct Weights {
  ModelConfig config;
  PackedMatrix embedding;
  std::vector<LayerWeights> layers;
  std::vector<float> output_norm;
  PackedMatrix output;  // The same bytes as `embedding` where the two are tied.

  uint64_t packed_bytes = 0;
  std::shared_ptr<const void> storage;  // Keeps the matrices' bytes alive.
};

uint64_t PackedBytes(const PackedMatrix& matrix);
uint64_t PackedBytes(const FeedForward& block);
uint64_t BytesReadByOneToken(const Weights& weights);

// How the floats of safetensors are loaded. A GGUF file keeps the formats that it has.
enum class Quantization : uint8_t { kQ8_0, kNone, kMXFP8 };

// `model` is a GGUF file (any part of a split one) or a Hugging Face folder. The first load packs
// the weights into the cache folder, and later ones only map that file.
// Throws kBadModel, kUnsupported, kOutOfMemory, kNotFound, kIo or kInterrupted.
Weights LoadWeights(const std::filesystem::path& model, Quantization quantization,
                    Progress& progress);

// Throws as that does for a model's files, but packs nothing.
void RequireCompleteModel(const std::filesystem::path& model);

}  // namespace caret
