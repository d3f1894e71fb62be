#include "index/team/rotation.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <ranges>

#include "base/crypto.h"
#include "base/error.h"
#include "index/team/team_wire.h"

namespace caret {
namespace {

// A round leaves out less than half of the coordinates, and other ones each time.
constexpr int kRounds = 6;
constexpr size_t kLongestRun = 64;

// Its own inverse.
void Mix(std::vector<float>& values) {
  const size_t run = std::bit_floor(std::min(values.size(), kLongestRun));
  const size_t mixed = values.size() / run * run;
  for (size_t half = 1; half < run; half *= 2) {
    for (size_t start = 0; start < mixed; start += 2 * half) {
      for (size_t i = start; i < start + half; ++i) {
        const float other = values[i + half];
        values[i + half] = values[i] - other;
        values[i] += other;
      }
    }
  }
  const float scale = 1 / std::sqrt(static_cast<float>(run));
  for (size_t i = 0; i < mixed; ++i) values[i] *= scale;
}

}  // namespace

SecretRotation::SecretRotation(std::string_view key, size_t dimensions) : rounds_(kRounds) {
  CHECK(dimensions > 0);
  std::string stream;  // HMAC of a counter.
  for (uint32_t block = 0; stream.size() < kRounds * dimensions * sizeof(uint64_t); ++block) {
    stream += HmacSha256(key, TeamWriter().Put(block).bytes());
  }
  TeamReader random(stream);
  for (Round& round : rounds_) {
    round.sources.resize(dimensions);
    std::iota(round.sources.begin(), round.sources.end(), 0);
    for (size_t i = 0; i < dimensions; ++i) {
      const auto bits = random.Get<uint64_t>();
      std::swap(round.sources[i], round.sources[i + (bits >> 1) % (dimensions - i)]);
      round.signs.push_back(bits % 2 == 0 ? 1 : -1);
    }
  }
}

std::vector<float> SecretRotation::Apply(std::vector<float> values) const {
  CHECK(values.size() == rounds_[0].signs.size());
  std::vector<float> moved(values.size());
  for (const Round& round : rounds_) {
    for (size_t i = 0; i < moved.size(); ++i) moved[i] = round.signs[i] * values[round.sources[i]];
    values.swap(moved);
    Mix(values);
  }
  return values;
}

std::vector<float> SecretRotation::Undo(std::vector<float> values) const {
  CHECK(values.size() == rounds_[0].signs.size());
  std::vector<float> moved(values.size());
  for (const Round& round : std::views::reverse(rounds_)) {
    Mix(values);
    for (size_t i = 0; i < moved.size(); ++i) moved[round.sources[i]] = round.signs[i] * values[i];
    values.swap(moved);
  }
  return values;
}

}  // namespace caret
