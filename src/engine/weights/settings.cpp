#include "engine/weights/settings.h"

#include <cmath>
#include <limits>

namespace caret {
namespace {

// Each is several times that of the largest published models, and no product of two overflows.
constexpr int kMaxHiddenSize = 1 << 16;
constexpr int kMaxFfnSize = 1 << 18;
constexpr int kMaxHeads = 1024;
constexpr int kMaxHeadSize = 512;

}  // namespace

int Settings::Count(std::string_view key, int limit, std::optional<int> fallback) const {
  std::optional<int64_t> value = Integer(key);
  if (!value) value = fallback;
  if (!value) throw Missing(key);
  if (*value < 1 || *value > limit) {
    throw Error(Code::kBadModel, "{}: '{}' is {}; it must be from 1 to {}.", file_.native(), key,
                *value, limit);
  }
  return static_cast<int>(*value);
}

double Settings::Positive(std::string_view key, std::optional<double> fallback) const {
  std::optional<double> value = Number(key);
  if (!value) value = fallback;
  if (!value) throw Missing(key);
  if (*value >= std::numeric_limits<float>::min() && *value <= std::numeric_limits<float>::max()) {
    return *value;
  }
  throw Error(Code::kBadModel, "{}: '{}' is {}; it must be a finite number above zero.",
              file_.native(), key, *value);
}

ModelConfig Settings::Shape(const ShapeKeys& keys, int default_head_size) const {
  ModelConfig config;
  config.hidden_size = Count(keys.hidden_size, kMaxHiddenSize);
  config.ffn_size = Count(keys.ffn_size, kMaxFfnSize);
  config.heads = Count(keys.heads, kMaxHeads);
  config.kv_heads = Count(keys.kv_heads, kMaxHeads, config.heads);
  if (default_head_size == 0) default_head_size = config.hidden_size / config.heads;
  config.head_size = Count(keys.head_size, kMaxHeadSize, default_head_size);
  config.context_length = Count(keys.context_length, kMaxContextLength);
  config.rms_epsilon = static_cast<float>(Positive(keys.rms_epsilon));
  config.attention_scale = 1 / std::sqrt(static_cast<float>(config.head_size));
  if (config.heads % config.kv_heads != 0) {
    throw Error(Code::kBadModel, "{}: {} attention heads cannot share {} key-value heads evenly.",
                file_.native(), config.heads, config.kv_heads);
  }
  if (config.head_size % 2 != 0) {
    throw Error(Code::kBadModel, "{}: the head size is {}; it must be even.", file_.native(),
                config.head_size);
  }
  return config;
}

ExpertConfig Settings::ExpertShape(const ExpertKeys& keys, const Architecture& architecture,
                                   int ffn_size) const {
  ExpertConfig experts{.count = Count(keys.count, kMaxExperts),
                       .weights = architecture.route_weights};
  if (const int64_t active = Integer(keys.active).value_or(0); active > experts.count) {
    throw Error(Code::kBadModel,
                "{}: each token is to use {} experts ('{}'), but there are only {}.",
                file_.native(), active, keys.active, experts.count);
  }
  experts.active = Count(keys.active, kMaxActiveExperts);
  experts.ffn_size = Count(keys.ffn_size, kMaxFfnSize, ffn_size);
  if (architecture.has_shared_expert) {
    experts.shared_ffn_size = Count(keys.shared_ffn_size, kMaxFfnSize, ffn_size);
  }
  return experts;
}

// We keep the residual stream divided by the multiplier of its branches, so they add to it as they
// are. Only norms read it, and to them that is a change of epsilon.
float Settings::FoldMultipliers(const MultiplierKeys& keys, ModelConfig& config) const {
  const auto multiplier = [this](std::string_view key) {
    constexpr double kFurthest = 1e6;
    const double value = Positive(key, 1);
    if (value >= 1 / kFurthest && value <= kFurthest) return value;
    throw Error(Code::kBadModel, "{}: '{}' is {}; it must be from {} to {}.", file_.native(), key,
                value, 1 / kFurthest, kFurthest);
  };
  const double residual = multiplier(keys.residual);
  config.embedding_scale = static_cast<float>(multiplier(keys.embedding) / residual);
  config.rms_epsilon = static_cast<float>(config.rms_epsilon / (residual * residual));
  config.attention_scale = static_cast<float>(multiplier(keys.attention));
  return static_cast<float>(1 / multiplier(keys.logit_divisor));
}

void Settings::SetYarn(const Yarn& yarn, ModelConfig& config) const {
  try {
    ApplyYarn(yarn, config);
  } catch (const Error& error) {
    throw Error(error.code(), "{}: {}", file_.native(), error.what());
  }
}

void Settings::SetRope(double base, const std::vector<double>& divisors,
                       ModelConfig& config) const {
  // Real models stay at or below 1. This keeps every angle finite.
  constexpr double kMaxFrequency = 1e6;
  config.rope_base = base;
  config.rope_frequencies.resize(divisors.size());
  for (size_t i = 0; i < divisors.size(); ++i) {
    const double frequency =
        divisors[i] > 0 ? UnscaledRopeFrequency(base, i, divisors.size()) / divisors[i] : 0;
    if (!(frequency > 0) || frequency > kMaxFrequency) {
      throw Error(Code::kBadModel, "{}: its rope settings give a frequency of {}.", file_.native(),
                  frequency);
    }
    config.rope_frequencies[i] = static_cast<float>(frequency);
    config.rope_is_scaled = config.rope_is_scaled || divisors[i] != 1;
  }
}

Error Settings::Unsupported(std::string_view feature) const {
  return {Code::kUnsupported,
          "{}: the model uses {}, which is not supported. To use it, run it in Ollama and pass "
          "--model ollama:NAME.",
          file_.native(), feature};
}

Error Settings::Missing(std::string_view key) const {
  return {Code::kBadModel, "{}: the setting '{}' is missing.", file_.native(), key};
}

double UnscaledRopeFrequency(double base, size_t index, size_t pairs) {
  return std::pow(base, -static_cast<double>(index) / static_cast<double>(pairs));
}

}  // namespace caret
