// A model's numeric settings, read and range-checked alike from GGUF keys and from config.json.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "engine/weights/weights.h"

namespace caret {

inline constexpr int kMaxLayers = 1024;
inline constexpr int kMaxVocabulary = 1 << 22;
inline constexpr double kDefaultRopeBase = 10000;

// What a file format calls each setting.
struct ShapeKeys {
  std::string_view hidden_size, ffn_size, heads, kv_heads, head_size, context_length, rms_epsilon;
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

  // base^(-2i / head_size) / divisors[i], for each of a head's pairs.
  std::vector<float> RopeFrequencies(double base, const std::vector<double>& divisors) const;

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
