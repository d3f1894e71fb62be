#include "engine/weights/expert_tensors.h"

#include <algorithm>

namespace caret {
namespace {

std::string ExpertTensor(const std::string& prefix, std::string_view pattern, int expert) {
  std::string name = prefix + std::string(pattern);
  if (const size_t at = name.find('#'); at != std::string::npos) {
    name.replace(at, 1, std::to_string(expert));
  }
  return name;
}

}  // namespace

const ExpertNames& FindExpertNames(std::span<const ExpertNames> spellings,
                                   const std::string& prefix, const TensorTable& tensors) {
  return *std::ranges::max_element(spellings, {}, [&](const ExpertNames& names) {
    return std::ranges::count_if(
        std::initializer_list{names.router, names.gate, names.up, names.down},
        [&](std::string_view name) { return tensors.Has(ExpertTensor(prefix, name, 0)); });
  });
}

std::vector<ExpertViews> TakeExperts(const ExpertNames& names, const std::string& prefix,
                                     const ModelConfig& config, TensorTable& tensors) {
  const int count = config.experts.count;
  const int inner = config.experts.ffn_size;
  std::vector<ExpertViews> experts(count);
  const auto take = [&](TensorView ExpertViews::* part, std::string_view name, int rows,
                        int columns) {
    if (name.find('#') != std::string_view::npos) {
      for (int i = 0; i < count; ++i) {
        experts[i].*part = tensors.TakeMatrix(ExpertTensor(prefix, name, i), rows, columns);
      }
      return;
    }
    const TensorView stack = tensors.TakeStack(prefix + std::string(name), count, rows, columns);
    for (int i = 0; i < count; ++i) experts[i].*part = stack.Rows(i * rows, rows);
  };
  if (names.up.empty()) {
    take(&ExpertViews::gate, names.gate, 2 * inner, config.hidden_size);
    for (ExpertViews& expert : experts) {
      expert.up = expert.gate.Rows(inner, inner);
      expert.gate = expert.gate.Rows(0, inner);
    }
  } else {
    take(&ExpertViews::gate, names.gate, inner, config.hidden_size);
    take(&ExpertViews::up, names.up, inner, config.hidden_size);
  }
  take(&ExpertViews::down, names.down, config.hidden_size, inner);
  return experts;
}

}  // namespace caret
