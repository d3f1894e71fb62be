#include <array>

#include "engine/files/excerpt.h"
#include "engine/files/gguf_tensors.h"
#include "engine/weights/checkpoint.h"
#include "engine/weights/settings.h"

namespace caret {
namespace {

constexpr ShapeKeys kKeys = {
    .hidden_size = "embedding_length",
    .ffn_size = "feed_forward_length",
    .heads = "attention.head_count",
    .kv_heads = "attention.head_count_kv",
    .head_size = "attention.key_length",
    .context_length = "context_length",
    .rms_epsilon = "attention.layer_norm_rms_epsilon",
};

constexpr ExpertKeys kExpertKeys = {"expert_count", "expert_used_count",
                                    "expert_feed_forward_length",
                                    "expert_shared_feed_forward_length"};
constexpr MultiplierKeys kMultiplierKeys = {"embedding_scale", "attention.scale", "residual_scale",
                                            "logit_scale"};

// The second is that of the first Mixtral files.
constexpr auto kExpertNames = std::to_array<ExpertNames>({
    {"ffn_gate_inp.weight", "ffn_gate_exps.weight", "ffn_up_exps.weight", "ffn_down_exps.weight"},
    {"ffn_gate_inp.weight", "ffn_gate.#.weight", "ffn_up.#.weight", "ffn_down.#.weight"},
    {"ffn_gate_inp.weight", "ffn_gate_up_exps.weight", "", "ffn_down_exps.weight"},
});

constexpr TensorNames kNames = {
    .embedding = "token_embd",
    .output_norm = "output_norm",
    .output = "output",
    .layer = "blk.",
    .attention_norm = "attn_norm",
    .query = "attn_q",
    .key = "attn_k",
    .value = "attn_v",
    .attention_output = "attn_output",
    .query_norm = "attn_q_norm",
    .key_norm = "attn_k_norm",
    .ffn_norm = "ffn_norm",
    .gate = "ffn_gate",
    .up = "ffn_up",
    .down = "ffn_down",
    .shared_router = "ffn_gate_inp_shexp",
    .shared_gate = "ffn_gate_shexp",
    .shared_up = "ffn_up_shexp",
    .shared_down = "ffn_down_shexp",
    .experts = kExpertNames,
};

// The keys that begin with the architecture's name.
class GgufSettings : public Settings {
 public:
  GgufSettings(const Gguf& gguf, std::string_view architecture)
      : Settings(gguf.paths().front()), gguf_(gguf), prefix_(std::string(architecture) + ".") {}

  std::optional<int64_t> Integer(std::string_view key) const override {
    return gguf_.Integer(Full(key));
  }
  std::optional<double> Number(std::string_view key) const override {
    return gguf_.Number(Full(key));
  }
  std::optional<std::string_view> String(std::string_view key) const {
    return gguf_.String(Full(key));
  }

  std::optional<bool> Flag(std::string_view key) const { return gguf_.Bool(Full(key)); }

 private:
  std::string Full(std::string_view key) const { return prefix_ + std::string(key); }

  const Gguf& gguf_;
  std::string prefix_;
};

const Architecture& ArchitectureOf(const Gguf& gguf) {
  const std::filesystem::path& path = gguf.paths().front();
  const auto name = gguf.String("general.architecture");
  if (!name) {
    throw Error(Code::kBadModel, "{}: the key 'general.architecture' is missing.", path.native());
  }
  if (gguf.String("general.type") == "adapter") {
    throw Error(Code::kUnsupported, "{} is a LoRA adapter. Merge it into its base model first.",
                path.native());
  }
  return FindArchitecture(*name, path);
}

void RefuseUnsupported(const GgufSettings& settings, const ModelConfig& config) {
  constexpr int64_t kSoftmax = 1;
  if (settings.Integer("expert_gating_func").value_or(kSoftmax) > kSoftmax) {
    throw settings.Unsupported("a router other than a softmax");
  }
  if (const double scale = settings.Number("expert_weights_scale").value_or(0);
      scale != 0 && scale != 1) {
    throw settings.Unsupported("scaled routing weights");
  }
  const int64_t window = settings.Integer("attention.sliding_window").value_or(0);
  if (window > 0 && window < config.context_length) {
    throw settings.Unsupported("sliding-window attention");
  }
  if (settings.Integer("rope.dimension_count").value_or(config.head_size) != config.head_size) {
    throw settings.Unsupported("a partial rotary embedding");
  }
  if (settings.Integer("attention.value_length").value_or(config.head_size) != config.head_size) {
    throw settings.Unsupported("keys and values of different sizes");
  }
}

double LinearRopeFactor(const GgufSettings& settings) {
  const std::string_view type = settings.String("rope.scaling.type").value_or("linear");
  if (type == "none" || type == "yarn") return 1;
  if (type != "linear") throw settings.Unsupported(fmt::format("'{}' rope scaling", Excerpt(type)));
  // The second key is the older spelling, and a factor of 0 stands for none.
  for (const std::string_view key : {"rope.scaling.factor", "rope.scale_linear"}) {
    if (settings.Number(key).value_or(0) != 0) return settings.Positive(key);
  }
  return 1;
}

Yarn ReadYarn(const GgufSettings& settings, int context_length) {
  Yarn yarn{
      settings.Positive("rope.scaling.factor"),
      settings.Count("rope.scaling.original_context_length", kMaxContextLength, context_length)};
  yarn.fast_turns = settings.Positive("rope.scaling.yarn_beta_fast", yarn.fast_turns);
  yarn.slow_turns = settings.Positive("rope.scaling.yarn_beta_slow", yarn.slow_turns);
  // Converters copy config.json's attention_factor to the first key. The second multiplies.
  yarn.magnitude = settings.Positive("rope.scaling.yarn_attn_factor", YarnMagnitude(yarn.factor)) *
                   settings.Positive("rope.scaling.attn_factor", 1);
  return yarn;
}

// Llama 3's scaling comes as a tensor with a divisor for each pair.
void ReadRope(const GgufSettings& settings, TensorTable& tensors, ModelConfig& config) {
  const int pairs = config.head_size / 2;
  std::vector<double> divisors(pairs, LinearRopeFactor(settings));
  if (const std::string name = "rope_freqs.weight"; tensors.Has(name)) {
    const std::vector<float> stored = tensors.TakeVector(name, pairs);
    for (int i = 0; i < pairs; ++i) divisors[i] *= stored[i];
  }
  settings.SetRope(settings.Positive("rope.freq_base", kDefaultRopeBase), divisors, config);
  if (settings.String("rope.scaling.type") == "yarn") {
    settings.SetYarn(ReadYarn(settings, config.context_length), config);
  }
}

ExpertConfig ReadExperts(const GgufSettings& settings, const Architecture& architecture,
                         int ffn_size) {
  if (!architecture.has_experts && settings.Integer(kExpertKeys.count).value_or(0) == 0) return {};
  ExpertConfig experts = settings.ExpertShape(kExpertKeys, architecture, ffn_size);
  // The first files with a shared expert gave only its size, which was that of the active ones.
  if (architecture.has_shared_expert && !settings.Integer(kExpertKeys.ffn_size)) {
    experts.ffn_size = std::max(1, ffn_size / experts.active);
  }
  if (const std::optional<bool> sums_to_one = settings.Flag("expert_weights_norm")) {
    experts.weights = *sums_to_one ? RouteWeights::kAmongChosen : RouteWeights::kAmongAll;
  }
  return experts;
}

}  // namespace

Checkpoint OpenGgufCheckpoint(const std::filesystem::path& path) {
  const auto gguf = std::make_shared<const Gguf>(path);
  const Architecture& architecture = ArchitectureOf(*gguf);
  const GgufSettings settings(*gguf, *gguf->String("general.architecture"));
  ModelConfig config = settings.Shape(kKeys, 0);
  RefuseUnsupported(settings, config);
  TensorTable tensors = ListTensors(gguf);
  config.experts = ReadExperts(settings, architecture, config.ffn_size);
  const float logit_scale =
      architecture.has_multipliers ? settings.FoldMultipliers(kMultiplierKeys, config) : 1;
  ReadRope(settings, tensors, config);
  const bool tied = !tensors.Has("output.weight");
  return {.architecture = architecture,
          .config = std::move(config),
          .layer_count = settings.Count("block_count", kMaxLayers),
          .tensors = std::move(tensors),
          .names = kNames,
          .logit_scale = logit_scale,
          .tied = tied,
          .interleaved = architecture.interleaved_in_gguf};
}

}  // namespace caret
