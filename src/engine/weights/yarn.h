// YaRN: lets a model read more positions than it was trained on.
//
// Waves that turn many times within the trained context are kept, those that turn less than once
// are stretched by the factor, and those between are blended. Attention is sharpened a little.
#pragma once

#include <optional>

#include "engine/weights/weights.h"

namespace caret {

struct Yarn {
  double factor = 1;
  int trained_context = 0;
  double fast_turns = 32;  // Called beta_fast and beta_slow in files.
  double slow_turns = 1;
  bool truncate = true;             // The blend starts and ends at whole pairs.
  std::optional<double> magnitude;  // Of queries and of keys. By default, YarnMagnitude(factor).
};

double YarnMagnitude(double factor, double weight = 1);

// Changes the frequencies, the scale of attention and the context length. Throws kBadModel for
// numbers that make no sense.
void ApplyYarn(const Yarn& yarn, ModelConfig& config);

// For a user who asks for `factor` times the model's context. Throws kBadInput if the model's rope
// is scaled already.
void StretchContext(int factor, ModelConfig& config);

}  // namespace caret
