// A secret rotation, which changes every coordinate of a vector and no cosine between two.
//
// It is no cipher: docs/team-index.md says what it stops. Each round shuffles the coordinates,
// flips some signs and applies Hadamard transforms to runs of up to 64. All three are orthogonal,
// and cost far less than a dense matrix.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace caret {

// The same key gives the same rotation on every machine. Any thread may use it.
class SecretRotation {
 public:
  SecretRotation(std::string_view key, size_t dimensions);

  std::vector<float> Apply(std::vector<float> values) const;
  std::vector<float> Undo(std::vector<float> values) const;

 private:
  struct Round {
    std::vector<uint32_t> sources;
    std::vector<float> signs;
  };

  std::vector<Round> rounds_;
};

}  // namespace caret
