#include "engine/weights/adapter.h"

#include <algorithm>
#include <cmath>

#include "engine/files/safetensors.h"
#include "engine/weights/json_settings.h"

namespace caret {
namespace {

constexpr int kMaxLoraRank = 4096;

// Each of these changes the arithmetic, or the base model, and leaves no tensor that would tell.
void RefuseLoraVariants(const JsonSettings& settings) {
  if (settings.String("peft_type") != "LORA")
    throw settings.Unsupported("a method other than LoRA");
  for (const char* key : {"use_dora", "use_qalora", "use_bdlora", "fan_in_fan_out", "rank_pattern",
                          "alpha_pattern", "layer_replication", "alora_invocation_tokens"}) {
    const auto value = settings.object().value(key, nlohmann::json());
    if (!value.empty() && value != false) throw settings.Unsupported(key);
  }
  const auto start = settings.object().value("init_lora_weights", nlohmann::json());
  if (start.is_string() && start != "gaussian" && start != "eva" && start != "orthogonal") {
    throw settings.Unsupported("an init_lora_weights that alters the base model");
  }
}

}  // namespace

void LowRankChange::AddToRow(int row, std::span<float> values) const {
  for (size_t inner = 0; std::cmp_less(inner, rank); ++inner) {
    const float weight = up[static_cast<size_t>(row) * rank + inner];
    const float* const direction = &down[inner * values.size()];
    for (size_t i = 0; i < values.size(); ++i) values[i] += weight * direction[i];
  }
}

LoraAdapter::LoraAdapter(const std::filesystem::path& folder)
    : tensors_(ListSafetensorFiles({folder / "adapter_model.safetensors"})) {
  const JsonSettings settings = JsonSettings::Read(folder / "adapter_config.json");
  RefuseLoraVariants(settings);
  rank_ = settings.Count("r", kMaxLoraRank);
  scale_ = static_cast<float>(settings.Positive("lora_alpha") /
                              (settings.IsSet("use_rslora") ? std::sqrt(rank_) : rank_));
  if (!tensors_.AnyLeft()) throw Error(Code::kBadModel, "{} has no tensors", folder.native());
}

std::vector<float> LoraAdapter::TakeFloats(const std::string& name, int rows, int columns) {
  const TensorView view = tensors_.TakeMatrix(name, rows, columns);
  std::vector<float> values(static_cast<size_t>(rows) * columns, NAN);
  if (view.scales.empty()) WidenFloats(view.type, view.bytes.data(), values);
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    throw Error(Code::kBadModel, "the adapter's tensor '{}' holds more than finite floats", name);
  }
  return values;
}

std::shared_ptr<const LowRankChange> LoraAdapter::Take(const std::string& matrix, int rows,
                                                       int columns) {
  const std::string stem = "base_model.model." + matrix;
  if (!tensors_.Has(stem + ".lora_A.weight")) return nullptr;
  LowRankChange change = {rank_, TakeFloats(stem + ".lora_A.weight", rank_, columns),
                          TakeFloats(stem + ".lora_B.weight", rows, rank_)};
  for (float& weight : change.up) weight *= scale_;
  return std::make_shared<LowRankChange>(std::move(change));
}

void LoraAdapter::RequireAllTaken() const {
  if (const std::optional<std::string> name = tensors_.AnyLeft()) {
    throw Error(Code::kUnsupported,
                "the adapter has the tensor '{}', for which this model has no place. It may change "
                "attention and dense feed-forward matrices.",
                Excerpt(*name));
  }
}

}  // namespace caret
