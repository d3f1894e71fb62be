// A model's numeric settings, read and range-checked alike from GGUF keys and from config.json.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "engine/weights/architecture.h"
#include "engine/weights/weights.h"
#include "engine/weights/yarn.h"

namespace caret {

inline constexpr int kMaxLayers = 1024;
inline constexpr int kMaxVocabulary = 1 << 22;
inline constexpr int kMaxContextLength = 1 << 30;
inline constexpr double kDefaultRopeBase = 10000;

// What a file format calls each setting.
struct ShapeKeys {
  std::string_view hidden_size, ffn_size, heads, kv_heads, head_size, context_length, rms_epsilon;
};

// A size that is not given is the model's ffn_size. A dense model has none of these.
struct ExpertKeys {
  std::string_view count, active, ffn_size, shared_ffn_size;
};

struct MultiplierKeys {
  std::string_view embedding, attention, residual, logit_divisor;
};

// Every failure throws kBadModel, naming the file and the key.
class Settings {
 public:
  explicit Settings(std::filesystem::path file) : file_(std::move(file)) {}
  virtual ~Settings() = default;

  // Nullopt for a missing key.
  virtual std::optional<int64_t> Integer(std::string_view key) const = 0;
  virtual std::optional<double> Number(std::string_view key) const = 0;

  // From 1 to `limit`. Without a `fallback`, the key must be there.
  int Count(std::string_view key, int limit, std::optional<int> fallback = {}) const;
  // Above zero, and finite as a float.
  double Positive(std::string_view key, std::optional<double> fallback = {}) const;

  // Leaves the architecture, the vocabulary and the rope to the caller.
  // A `default_head_size` of 0 divides the hidden size among the heads.
  ModelConfig Shape(const ShapeKeys& keys, int default_head_size) const;

  ExpertConfig ExpertShape(const ExpertKeys& keys, const Architecture& architecture,
                           int ffn_size) const;

  // Folds Granite's multipliers into `config`, and returns the one that is left: that of logits.
  float FoldMultipliers(const MultiplierKeys& keys, ModelConfig& config) const;

  // Pair i of a head turns by base^(-2i / head_size) / divisors[i].
  void SetRope(double base, const std::vector<double>& divisors, ModelConfig& config) const;
  // ApplyYarn(), with the file's name in its errors.
  void SetYarn(const Yarn& yarn, ModelConfig& config) const;

  // The error, of kUnsupported, for a model that uses `feature`.
  Error Unsupported(std::string_view feature) const;

  const std::filesystem::path& file() const { return file_; }

 private:
  Error Missing(std::string_view key) const;

  std::filesystem::path file_;
};

// The angle of pair `index` of `pairs` grows by this many radians a position, before any scaling.
double UnscaledRopeFrequency(double base, size_t index, size_t pairs);

}  // namespace caret
