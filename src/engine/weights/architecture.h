// The families of models that we run, and how they differ.
#pragma once

#include <filesystem>
#include <string_view>

#include "kernels/routing.h"

namespace caret {

// Any of them may have attention biases, and an output layer that is tied to the embedding.
struct Architecture {
  std::string_view name;        // GGUF's general.architecture.
  std::string_view model_type;  // What config.json calls it, if not the same.
  bool needs_qkv_bias = false;
  bool head_norms = false;  // An RMS norm over each query and key head, before the rotation.
  // GGUF stores the rows of a query or key head in the order 0, n/2, 1, n/2 + 1, ...
  bool interleaved_in_gguf = false;
  int default_head_size = 0;  // Where config.json gives none. 0 divides the hidden size.
  bool has_experts = false;   // A GGUF llama may have them too: that is how Mixtral is stored.
  bool has_shared_expert = false;
  // What GGUF leaves unsaid, and config.json may say with norm_topk_prob.
  RouteWeights route_weights = RouteWeights::kAmongChosen;
  bool has_norm_topk_prob = false;
  bool has_multipliers = false;  // Of the embedding, attention, each residual branch and logits.
  bool always_windowed = false;  // config.json's sliding_window needs no switch.
};

// Throws kUnsupported, naming those that work. `model` is for the message.
const Architecture& FindArchitecture(std::string_view name, const std::filesystem::path& model);

}  // namespace caret
