#include <algorithm>
#include <nlohmann/json.hpp>
#include <numbers>

#include "engine/embedding/folder.h"
#include "engine/files/excerpt.h"
#include "engine/files/json_file.h"
#include "engine/files/safetensors.h"
#include "engine/weights/checkpoint.h"
#include "engine/weights/json_settings.h"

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

// Older configs have rope_theta beside rope_scaling; newer ones have it all in rope_parameters.
std::vector<float> ReadRope(const JsonSettings& settings, int pairs) {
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
  if (const auto& rope = scaling ? scaling : parameters) {
    const std::string type =
        rope->String("rope_type").value_or(rope->String("type").value_or("default"));
    if (type == "linear") {
      divisors.assign(pairs, rope->Positive("factor"));
    } else if (type == "llama3") {
      for (int i = 0; i < pairs; ++i) {
        divisors[i] = Llama3Divisor(*rope, UnscaledRopeFrequency(base, i, pairs));
      }
    } else if (type != "default" && type != "dynamic") {  // That one acts only past the context.
      throw settings.Unsupported(fmt::format("'{}' rope scaling", Excerpt(type)));
    }
  }
  return settings.RopeFrequencies(base, divisors);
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
  RefuseUnsupported(settings, config.context_length, layer_count);
  config.rope_frequencies = ReadRope(settings, config.head_size / 2);

  Checkpoint checkpoint{.architecture = architecture,
                        .config = std::move(config),
                        .layer_count = layer_count,
                        .tensors = ListSafetensors(folder),
                        .names = kNames,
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
