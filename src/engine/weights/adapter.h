// A LoRA adapter, as PEFT saves it: adapter_config.json and adapter_model.safetensors.
//
// It is added to the weights as they are packed, so answers come as fast with one as without.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/files/tensor_table.h"
#include "engine/weights/weights.h"

namespace caret {

// What an adapter adds to one matrix: `up` times `down`.
struct LowRankChange {
  int rank = 0;
  std::vector<float> down;  // rank x columns.
  std::vector<float> up;    // rows x rank, with the adapter's scale in it.

  void AddToRow(int row, std::span<float> values) const;
};

// Failures throw kBadModel, kNotFound, or kUnsupported for more than plain LoRA.
class LoraAdapter {
 public:
  explicit LoraAdapter(const std::filesystem::path& folder);

  // `matrix` is the model's name for it, without ".weight". Null if the adapter leaves it alone.
  std::shared_ptr<const LowRankChange> Take(const std::string& matrix, int rows, int columns);
  void RequireAllTaken() const;

 private:
  std::vector<float> TakeFloats(const std::string& name, int rows, int columns);

  int rank_ = 0;
  float scale_ = 0;
  TensorTable tensors_;
};

// As LoadWeights(), for a folder of float safetensors. Nothing is cached, as an adapter in training
// is used once. With kNone, the matrices that it changes become float32.
Weights LoadAdaptedWeights(const std::filesystem::path& model, const std::filesystem::path& adapter,
                           Quantization quantization, Progress& progress);

}  // namespace caret
