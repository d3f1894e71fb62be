#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <numbers>

#include "engine/embedding/folder.h"
#include "engine/files/excerpt.h"
#include "engine/files/json_file.h"
#include "engine/files/safetensors.h"
#include "engine/weights/checkpoint.h"
#include "engine/weights/json_settings.h"
#include "engine/weights/mxfp8_folder.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr ShapeKeys kKeys = {
    .hidden_size = "hidden_size",
    .ffn_size = "intermediate_size",
    .heads = "num_attention_heads",
    .kv_heads = "num_key_value_heads",
    .head_size = "head_dim",
    .context_length = "max_position_embeddings",
    .rms_epsilon = "rms_norm_eps",
};

constexpr MultiplierKeys kMultiplierKeys = {"embedding_multiplier", "attention_multiplier",
                                            "residual_multiplier", "logits_scaling"};

// Qwen's, Mixtral's and Granite's; and then as `transformers` holds them, and may save them.
constexpr auto kExpertNames = std::to_array<ExpertNames>({
    {"mlp.gate.weight", "mlp.experts.#.gate_proj.weight", "mlp.experts.#.up_proj.weight",
     "mlp.experts.#.down_proj.weight"},
    {"block_sparse_moe.gate.weight", "block_sparse_moe.experts.#.w1.weight",
     "block_sparse_moe.experts.#.w3.weight", "block_sparse_moe.experts.#.w2.weight"},
    {"block_sparse_moe.router.layer.weight", "block_sparse_moe.input_linear.weight", "",
     "block_sparse_moe.output_linear.weight"},
    {"mlp.gate.weight", "mlp.experts.gate_up_proj", "", "mlp.experts.down_proj"},
    {"block_sparse_moe.router.weight", "block_sparse_moe.experts.gate_up_proj", "",
     "block_sparse_moe.experts.down_proj"},
});

constexpr TensorNames kNames = {
    .embedding = "model.embed_tokens",
    .output_norm = "model.norm",
    .output = "lm_head",
    .layer = "model.layers.",
    .attention_norm = "input_layernorm",
    .query = "self_attn.q_proj",
    .key = "self_attn.k_proj",
    .value = "self_attn.v_proj",
    .attention_output = "self_attn.o_proj",
    .query_norm = "self_attn.q_norm",
    .key_norm = "self_attn.k_norm",
    .ffn_norm = "post_attention_layernorm",
    .gate = "mlp.gate_proj",
    .up = "mlp.up_proj",
    .down = "mlp.down_proj",
    .shared_router = "mlp.shared_expert_gate",
    .shared_gate = "mlp.shared_expert.gate_proj",
    .shared_up = "mlp.shared_expert.up_proj",
    .shared_down = "mlp.shared_expert.down_proj",
    .experts = kExpertNames,
};

JsonSettings ReadConfig(const fs::path& folder, const fs::path& name) {
  if (IsEmbeddingFolder(folder)) {
    throw Error(Code::kUnsupported,
                "{} is an embedding model, which cannot write text. It is for caret index, caret "
                "search and /v1/embeddings.",
                name.native());
  }
  const fs::path path = folder / "config.json";
  std::error_code error;
  if (fs::exists(path, error) || error) return {path, ReadJsonFile(path)};
  if (fs::exists(folder / "adapter_config.json", error)) {
    throw Error(Code::kUnsupported, "{} is a LoRA adapter. Merge it into its base model first.",
                folder.native());
  }
  throw Error(Code::kNotFound,
              "{} has no config.json. Name a GGUF file, or a folder with config.json and "
              "safetensors files.",
              folder.native());
}

// GPTQ, AWQ, FP8, bitsandbytes and the like use the first key, and MLX the second.
void RefuseQuantized(const JsonSettings& settings, const fs::path& folder) {
  for (const std::string_view key : {"quantization_config", "quantization"}) {
    const auto section = settings.Section(key);
    if (!section) continue;
    if (section->String("quant_method") == kMxFp8Method && section->Integer(kMxFp8VersionKey)) {
      if (section->Integer(kMxFp8VersionKey) == kMxFp8Version) continue;
      throw Error(Code::kUnsupported, "{} was quantized by a newer Caret. Update this one.",
                  folder.native());
    }
    throw Error(Code::kUnsupported,
                "{} is quantized with {}, which is not supported. Use the model's original F32, "
                "F16 or BF16 safetensors, or a GGUF file.",
                folder.native(), Excerpt(section->String("quant_method").value_or("another tool")));
  }
}

const Architecture& RunnableArchitecture(const JsonSettings& settings, const fs::path& name) {
  const auto type = settings.String("model_type");
  if (!type) throw Error(Code::kBadModel, "{}: config.json has no 'model_type'.", name.native());
  const Architecture& architecture = FindArchitecture(*type, name);
  RefuseQuantized(settings, name);
  return architecture;
}

// Qwen's configs give a window even where no layer uses it.
bool UsesSlidingWindow(const JsonSettings& settings, int context_length, int layer_count) {
  if (settings.Integer("sliding_window").value_or(0) >= context_length) return false;
  if (const auto types = settings.List("layer_types")) {
    return std::ranges::any_of(*types, [](const json& type) { return type != "full_attention"; });
  }
  return settings.IsSet("use_sliding_window") &&
         settings.Integer("max_window_layers").value_or(0) < layer_count;
}

void RefuseUnsupported(const JsonSettings& settings, int context_length, int layer_count) {
  const std::string activation = settings.String("hidden_act").value_or("silu");
  if (activation != "silu" && activation != "swish") {
    throw settings.Unsupported(fmt::format("the activation '{}'", Excerpt(activation)));
  }
  if (settings.IsSet("mlp_bias")) throw settings.Unsupported("feed-forward biases (mlp_bias)");
  if (UsesSlidingWindow(settings, context_length, layer_count)) {
    throw settings.Unsupported("sliding-window attention");
  }
}

// Slow waves are stretched by the factor, fast ones are kept, and those between are blended.
double Llama3Divisor(const JsonSettings& rope, double frequency) {
  const double low = rope.Positive("low_freq_factor");
  const double high = rope.Positive("high_freq_factor");
  const double turns =
      rope.Positive("original_max_position_embeddings") * frequency / (2 * std::numbers::pi);
  if (turns <= low) return rope.Positive("factor");
  if (turns >= high) return 1;
  const double kept = (turns - low) / (high - low);
  return 1 / ((1 - kept) / rope.Positive("factor") + kept);
}

Yarn ReadYarn(const JsonSettings& rope, int context_length) {
  Yarn yarn;
  yarn.trained_context =
      rope.Count("original_max_position_embeddings", kMaxContextLength, context_length);
  yarn.factor = rope.Positive("factor", static_cast<double>(context_length) / yarn.trained_context);
  yarn.fast_turns = rope.Positive("beta_fast", yarn.fast_turns);
  yarn.slow_turns = rope.Positive("beta_slow", yarn.slow_turns);
  yarn.truncate = rope.Flag("truncate").value_or(true);
  yarn.magnitude = rope.Number("attention_factor");
  const double weight = rope.Number("mscale").value_or(0);
  const double weight_of_all = rope.Number("mscale_all_dim").value_or(0);
  if (!yarn.magnitude && weight != 0 && weight_of_all != 0) {
    yarn.magnitude = YarnMagnitude(yarn.factor, weight) / YarnMagnitude(yarn.factor, weight_of_all);
  }
  return yarn;
}

ExpertConfig ReadExperts(const JsonSettings& settings, const Architecture& architecture,
                         int ffn_size) {
  ExpertConfig experts = settings.ExpertShape(
      {settings.Integer("num_local_experts") ? "num_local_experts" : "num_experts",
       "num_experts_per_tok", "moe_intermediate_size", "shared_expert_intermediate_size"},
      architecture, ffn_size);
  if (architecture.has_norm_topk_prob) {
    experts.weights =
        settings.IsSet("norm_topk_prob") ? RouteWeights::kAmongChosen : RouteWeights::kAmongAll;
  }
  return experts;
}

// Older configs have rope_theta beside rope_scaling; newer ones have it all in rope_parameters.
void ReadRope(const JsonSettings& settings, ModelConfig& config) {
  const int pairs = config.head_size / 2;
  const auto scaling = settings.Section("rope_scaling");
  const auto parameters = settings.Section("rope_parameters");
  double base = kDefaultRopeBase;
  for (const auto& section : {std::optional(settings), parameters, scaling}) {
    if (!section) continue;
    base = section->Positive("rope_theta", base);
    if (section->Number("partial_rotary_factor").value_or(1) != 1) {
      throw settings.Unsupported("a partial rotary embedding");
    }
  }
  std::vector<double> divisors(pairs, 1);
  std::optional<Yarn> yarn;
  if (const auto& rope = scaling ? scaling : parameters) {
    const std::string type =
        rope->String("rope_type").value_or(rope->String("type").value_or("default"));
    if (type == "linear") {
      divisors.assign(pairs, rope->Positive("factor"));
    } else if (type == "yarn") {
      yarn = ReadYarn(*rope, config.context_length);
    } else if (type == "llama3") {
      for (int i = 0; i < pairs; ++i) {
        divisors[i] = Llama3Divisor(*rope, UnscaledRopeFrequency(base, i, pairs));
      }
    } else if (type != "default" && type != "dynamic") {  // That one acts only past the context.
      throw settings.Unsupported(fmt::format("'{}' rope scaling", Excerpt(type)));
    }
  }
  settings.SetRope(base, divisors, config);
  if (yarn) settings.SetYarn(*yarn, config);
}

// A tied model may be saved with either of the two matrices, or with both.
void KeepOneTiedMatrix(Checkpoint& checkpoint) {
  if (checkpoint.tensors.Has(fmt::format("{}.weight", kNames.embedding))) {
    checkpoint.tensors.Discard(fmt::format("{}.weight", kNames.output));
  } else if (checkpoint.tensors.Has(fmt::format("{}.weight", kNames.output))) {
    checkpoint.names.embedding = kNames.output;
  }
}

}  // namespace

void RequireRunnableFolder(const fs::path& folder, const fs::path& name) {
  RunnableArchitecture(ReadConfig(folder, name), name);
}

Checkpoint OpenFolderCheckpoint(const fs::path& folder) {
  const JsonSettings settings = ReadConfig(folder, folder);
  const Architecture& architecture = RunnableArchitecture(settings, folder);
  ModelConfig config = settings.Shape(kKeys, architecture.default_head_size);
  const int layer_count = settings.Count("num_hidden_layers", kMaxLayers);
  if (architecture.has_experts)
    config.experts = ReadExperts(settings, architecture, config.ffn_size);
  const float logit_scale =
      architecture.has_multipliers ? settings.FoldMultipliers(kMultiplierKeys, config) : 1;
  ReadRope(settings, config);
  RefuseUnsupported(settings, config.context_length, layer_count);
  if (architecture.always_windowed) {  // Within one window, there is nothing to slide.
    config.context_length =
        std::min(config.context_length,
                 settings.Count("sliding_window", kMaxContextLength, kMaxContextLength));
  }

  Checkpoint checkpoint{.architecture = architecture,
                        .config = std::move(config),
                        .layer_count = layer_count,
                        .tensors = ListSafetensors(folder),
                        .names = kNames,
                        .logit_scale = logit_scale,
                        .tied = settings.IsSet("tie_word_embeddings"),
                        .may_quantize = true};
  if (checkpoint.tied) KeepOneTiedMatrix(checkpoint);
  // Older releases of transformers saved this table, which follows from the settings.
  for (int layer = 0; layer < layer_count; ++layer) {
    checkpoint.tensors.Discard(
        fmt::format("{}{}.self_attn.rotary_emb.inv_freq", kNames.layer, layer));
  }
  return checkpoint;
}

}  // namespace caret
