#include "engine/weights/yarn.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "engine/weights/settings.h"

namespace caret {

double YarnMagnitude(double factor, double weight) {
  return factor <= 1 ? 1 : 1 + 0.1 * weight * std::log(factor);
}

void ApplyYarn(const Yarn& yarn, ModelConfig& config) {
  const double magnitude = yarn.magnitude.value_or(YarnMagnitude(yarn.factor));
  if (!(yarn.factor >= 1 && config.rope_base > 1 && magnitude > 0 && magnitude < 100)) {
    throw Error(Code::kBadModel,
                "YaRN cannot work with a factor of {}, a rope base of {} and an attention factor "
                "of {}.",
                yarn.factor, config.rope_base, magnitude);
  }
  const auto pair_that_turns = [&](double turns) {
    return config.head_size * std::log(yarn.trained_context / (turns * 2 * std::numbers::pi)) /
           (2 * std::log(config.rope_base));
  };
  const double fast = pair_that_turns(yarn.fast_turns);
  const double slow = pair_that_turns(yarn.slow_turns);
  const double first = std::max(yarn.truncate ? std::floor(fast) : fast, 0.0);
  const double last = std::min(yarn.truncate ? std::ceil(slow) : slow, config.head_size - 1.0);
  const double width = last == first ? 0.001 : last - first;
  for (int pair = 0; pair < config.head_size / 2; ++pair) {
    const double stretched = std::clamp((pair - first) / width, 0.0, 1.0);
    float& frequency = config.rope_frequencies[pair];
    frequency = static_cast<float>(frequency * (1 - stretched + stretched / yarn.factor));
  }
  config.rope_is_scaled = true;
  config.attention_scale *= static_cast<float>(magnitude * magnitude);
  config.context_length = static_cast<int>(std::clamp<double>(
      yarn.factor * yarn.trained_context, config.context_length, kMaxContextLength));
}

void StretchContext(int factor, ModelConfig& config) {
  if (config.rope_is_scaled) {
    throw Error(Code::kBadInput,
                "this model's context is stretched already, to {} tokens; leave out --yarn",
                config.context_length);
  }
  // Qwen3 was trained on 32,768 positions. Its files add 8,192 for the answer.
  const bool is_padded = config.architecture.starts_with("qwen3") && config.context_length == 40960;
  ApplyYarn({static_cast<double>(factor), is_padded ? 32768 : config.context_length}, config);
}

}  // namespace caret
