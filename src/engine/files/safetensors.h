// Reads the weights in a Hugging Face folder.
//
// They are in model.safetensors, or in the shards that model.safetensors.index.json names. Each
// file is a 64-bit length, that many bytes of JSON that list the tensors, and the tensors' bytes.
#pragma once

#include <filesystem>

#include "engine/files/tensor_table.h"

namespace caret {

// Throws kBadModel, kNotFound, or kUnsupported if the folder holds weights of another kind.
TensorTable ListSafetensors(const std::filesystem::path& folder);
TensorTable ListSafetensorFiles(std::vector<std::filesystem::path> files);

}  // namespace caret
