// A BERT encoder's shape and weights. The shapes agree, and the views are in bounds.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "engine/files/tensor_table.h"
#include "engine/weights/weights.h"

namespace caret {

struct BertWeights {
  struct Dense {
    PackedMatrix matrix;
    std::vector<float> bias;  // Padded with zeros to a whole strip.
  };
  struct Norm {
    std::vector<float> weights, biases;
  };
  struct Layer {
    Dense query, key, value, attention_output, up, down;
    Norm attention_norm, output_norm;
  };

  int hidden_size = 0;  // A multiple of heads.
  int ffn_size = 0;
  int heads = 0;
  float epsilon = 0;

  TensorView words, positions, segments;  // In the model's file, and never quantized.
  Norm embedding_norm;
  std::vector<Layer> layers;
  std::shared_ptr<const void> storage;  // Keeps the matrices' bytes alive.
};

// `tensors` must outlive the result. Throws as LoadWeights() does.
BertWeights LoadBertWeights(const std::filesystem::path& folder, TensorTable& tensors,
                            Quantization quantization, Progress& progress);

}  // namespace caret
