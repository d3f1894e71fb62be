// A model as its files describe it: checked settings, and tensors that are still to be checked.
//
// A setting that we do not implement is refused, since ignoring it would give wrong answers
// without a sign.
#pragma once

#include <filesystem>
#include <string_view>

#include "engine/files/tensor_table.h"
#include "engine/weights/architecture.h"
#include "engine/weights/expert_tensors.h"
#include "engine/weights/weights.h"

namespace caret {

// What a file format calls each part. A tensor's name is that, and ".weight" or ".bias".
struct TensorNames {
  std::string_view embedding, output_norm, output;
  std::string_view layer;  // Followed by the number, a dot and one of the names below.
  std::string_view attention_norm, query, key, value, attention_output, query_norm, key_norm;
  std::string_view ffn_norm, gate, up, down;
  std::string_view shared_router, shared_gate, shared_up, shared_down;
  std::span<const ExpertNames> experts;
};

struct Checkpoint {
  const Architecture& architecture;
  ModelConfig config;  // All but vocab_size, which is the embedding's row count.
  int layer_count = 0;
  TensorTable tensors;
  TensorNames names;
  float logit_scale = 1;
  bool tied = false;          // Then only names.embedding is in the table.
  bool interleaved = false;   // See Architecture::interleaved_in_gguf.
  bool may_quantize = false;  // A GGUF file's formats were chosen by its maker, and are kept.
};

Checkpoint OpenGgufCheckpoint(const std::filesystem::path& path);
Checkpoint OpenFolderCheckpoint(const std::filesystem::path& folder);

// Needs only config.json, and throws if that shows an architecture or a quantization that we cannot
// run. `name` is for the message.
void RequireRunnableFolder(const std::filesystem::path& folder, const std::filesystem::path& name);

// Reads only headers, in a few milliseconds. Throws kBadModel, kUnsupported or kNotFound.
inline Checkpoint OpenCheckpoint(const std::filesystem::path& model) {
  std::error_code error;
  return is_directory(model, error) ? OpenFolderCheckpoint(model) : OpenGgufCheckpoint(model);
}

}  // namespace caret
