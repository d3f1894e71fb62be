#include "tab/policy/silence.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"
#include "base/path_exists.h"
#include "tab/policy/settings.h"

namespace caret {

TrainedSilence TrainedSilence::Read(const std::filesystem::path& folder) {
  constexpr size_t kMostBytes = 1'000'000;
  const std::filesystem::path path = PathIn(folder);
  TrainedSilence silence;
  if (!PathExists(path)) return silence;
  try {
    const auto json = nlohmann::json::parse(ReadFile(path, kMostBytes));
    if (json.at("version") != 1) {
      throw Error(Code::kUnsupported, "{} is from a later release, and is not used. Upgrade Caret",
                  path.native());
    }
    json.at("threshold").get_to(silence.threshold_);
    json.at("weights").get_to(silence.sources_);
  } catch (const nlohmann::json::exception&) {
    throw Error(Code::kBadInput, "{} is damaged, and is not used. Run 'caret-train tab-policy'",
                path.native());
  }
  return silence;
}

bool TrainedSilence::Covers(const TabCandidate& candidate) const {
  const auto source = sources_.find(SourceName(candidate.source));
  if (source == sources_.end()) return false;
  const auto weight = [&](std::string_view name) {
    const auto found = source->second.find(name);
    return found == source->second.end() ? 0 : found->second;
  };
  const double probability = std::clamp<double>(candidate.probability, 0.001, 0.999);
  double odds = weight("bias") + weight("log_odds") * std::log(probability / (1 - probability));
  for (const TabFeature& feature : candidate.features) {
    if (std::isfinite(feature.value)) odds += weight(feature.name) * feature.value;
  }
  return odds < threshold_;
}

}  // namespace caret
