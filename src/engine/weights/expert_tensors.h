// Finds a layer's experts among a model's tensors, however their writer arranged them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/files/tensor_table.h"
#include "engine/weights/weights.h"

namespace caret {

// Whole names within a layer. With a '#' for its number, each expert has tensors of its own.
// Without, the experts are stacked. Without `up`, each expert's rows of it follow those of `gate`.
struct ExpertNames {
  std::string_view router, gate, up, down;
};

struct ExpertViews {
  TensorView gate, up, down;
};

// The spelling that the layer at `prefix` uses, even if some of its tensors are missing. The first
// if there is no sign of any.
const ExpertNames& FindExpertNames(std::span<const ExpertNames> spellings,
                                   const std::string& prefix, const TensorTable& tensors);

// Throws as TensorTable does.
std::vector<ExpertViews> TakeExperts(const ExpertNames& names, const std::string& prefix,
                                     const ModelConfig& config, TensorTable& tensors);

}  // namespace caret
