#include "engine/weights/architecture.h"

#include <array>
#include <string>

#include "base/error.h"
#include "engine/files/excerpt.h"

namespace caret {
namespace {

constexpr auto kArchitectures = std::to_array<Architecture>({
    {.name = "llama", .interleaved_in_gguf = true},
    {.name = "qwen2", .needs_qkv_bias = true},
    {.name = "qwen3", .head_norms = true, .default_head_size = 128},
    {.name = "qwen2moe",
     .model_type = "qwen2_moe",
     .needs_qkv_bias = true,
     .has_experts = true,
     .has_shared_expert = true,
     .route_weights = RouteWeights::kAmongAll,
     .has_norm_topk_prob = true},
    {.name = "qwen3moe",
     .model_type = "qwen3_moe",
     .head_norms = true,
     .has_experts = true,
     .has_norm_topk_prob = true},
    {.name = "granitemoe",
     .interleaved_in_gguf = true,
     .has_experts = true,
     .has_multipliers = true},
    {.name = "mixtral", .interleaved_in_gguf = true, .has_experts = true, .always_windowed = true},
});

}  // namespace

const Architecture& FindArchitecture(std::string_view name, const std::filesystem::path& model) {
  for (const Architecture& architecture : kArchitectures) {
    if (architecture.name == name || (!name.empty() && architecture.model_type == name)) {
      return architecture;
    }
  }
  std::string names;
  for (const Architecture& architecture : kArchitectures) {
    names.append(names.empty() ? "" : ", ").append(architecture.name);
  }
  throw Error(Code::kUnsupported,
              "{}: the architecture '{}' is not supported. These work: {}. To use this model, run "
              "it in Ollama and pass --model ollama:NAME.",
              model.native(), Excerpt(name), names);
}

}  // namespace caret
