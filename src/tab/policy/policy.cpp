#include "tab/policy/policy.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "tab/policy/gain.h"

namespace caret {
namespace {

// How far, in log-odds, an outcome that was a complete surprise moves the like of its candidate.
constexpr double kLastingStep = 0.25;
constexpr double kMoodStep = 0.2;

// An editor reports every accept, but perhaps no reject, or only those made with one key. So
// accepts may always win back what rejects have cost, but move a weight past its prior only in
// proportion to the rejects that this editor has reported, and only so far.
constexpr int kTrustedAcceptsPerReject = 3;
constexpr int kMaxTrustedAccepts = 30;
constexpr double kMaxLift = 1.5;

double Logistic(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

std::vector<PriorWeight> AllPriors() {
  std::vector<PriorWeight> all;
  for (const auto& table : {RepeatPriors(), FollowUpPriors(), ModelPriors()}) {
    all.insert(all.end(), table.begin(), table.end());
  }
  return all;
}

template <class Visit>
void ForEachInput(const TabCandidate& candidate, const Visit& visit) {
  visit(kBiasWeight, 1.0);
  for (const TabFeature& feature : candidate.features) {
    if (std::isfinite(feature.value)) visit(feature.name, double{feature.value});
  }
}

// A step along the gradient, scaled so that the candidate's log-odds move by `distance` however
// many features it has and however large they are.
Lessons::Shifts StepOf(const TabCandidate& candidate, double distance) {
  double squares = 0;
  ForEachInput(candidate, [&](std::string_view, double value) { squares += value * value; });
  Lessons::Shifts step;
  ForEachInput(candidate, [&](std::string_view name, double value) {
    step[std::string(name)] += distance * value / squares;
  });
  return step;
}

}  // namespace

struct TabPolicy::Weights {
  struct LogOdds {
    double prior = 0;
    double lasting = 0;
    double mood = 0;

    double Probability() const { return Logistic(prior + std::min(lasting, kMaxLift) + mood); }
  };

  struct Weight {
    double prior = 0;
    double shift = 0;  // As `known` has it, before fading.
  };
  using Table = std::unordered_map<std::string_view, Weight>;

  // A keystroke may bring hundreds of candidates, so each feature costs one look-up.
  LogOdds Of(const TabCandidate& candidate, double now) const {
    const Table& table = tables[static_cast<size_t>(candidate.source)];
    LogOdds odds{.mood = known.Shift(SourceName(candidate.source), kMoodWeight, now)};
    ForEachInput(candidate, [&](std::string_view name, double value) {
      const auto weight = table.find(name);
      if (weight == table.end()) return;
      odds.prior += weight->second.prior * value;
      odds.lasting += weight->second.shift * value;
    });
    odds.lasting *= known.Remaining(now);
    return odds;
  }

  void Know(Lessons lessons) {
    tables.fill({});
    known = std::move(lessons);
    known.Bound();
    for (const PriorWeight& row : priors) {
      tables[static_cast<size_t>(row.source)][row.name].prior += row.weight;
    }
    for (const auto& [source_name, shifts] : known.sources) {
      const std::optional<TabSource> source = FindTabSource(source_name);
      if (!source) continue;
      Table& table = tables[static_cast<size_t>(*source)];
      for (const auto& [name, shift] : shifts) table[name].shift = shift;
    }
  }

  void Learn(const TabCandidate& candidate, Lessons::Shifts shifts, double now) {
    Lessons step{.unix_seconds = now, .sources = {}};
    step.sources[std::string(SourceName(candidate.source))] = std::move(shifts);
    unsaved.Add(step);
    Lessons sum = known;
    sum.Add(step);
    Know(std::move(sum));
    if (listener) listener();
  }

  TabSettings settings;
  Clock clock;
  std::vector<PriorWeight> priors;

  std::mutex mutex;
  TrainedSilence silence;
  Lessons known;
  // By source. Their keys point into `known`, so only Know() may change that.
  std::array<Table, static_cast<size_t>(TabSource::kNextEdit) + 1> tables;
  Lessons unsaved;  // The part of `known` that no exchange has taken.
  int trusted_accepts = 0;
  std::function<void()> listener;
};

TabPolicy::TabPolicy(TabSettings settings)
    : TabPolicy(std::move(settings), AllPriors(), UnixSecondsNow) {}

TabPolicy::TabPolicy(TabSettings settings, std::span<const PriorWeight> priors, Clock clock)
    : weights_(std::make_unique<Weights>()) {
  weights_->settings = std::move(settings);
  weights_->clock = std::move(clock);
  weights_->priors.assign(priors.begin(), priors.end());
  weights_->Know({});
}

TabPolicy::~TabPolicy() = default;

bool TabPolicy::Judge(TabCandidate& candidate) const {
  const std::lock_guard lock(weights_->mutex);
  const TabSettings& settings = weights_->settings;
  const double probability = weights_->Of(candidate, weights_->clock()).Probability();
  candidate.probability = static_cast<float>(probability);
  return probability > BreakEvenProbability(candidate, settings.eagerness) &&
         (!settings.learn || settings.eagerness == Eagerness::kHigh ||
          !weights_->silence.Covers(candidate)) &&
         settings.Allows(candidate.source) &&
         (!candidate.document || settings.Allows(*candidate.document));
}

void TabPolicy::Accepted(const TabCandidate& candidate) {
  const std::lock_guard lock(weights_->mutex);
  if (!weights_->settings.learn) return;
  const double now = weights_->clock();
  const Weights::LogOdds odds = weights_->Of(candidate, now);
  Lessons::Shifts step = StepOf(candidate, kLastingStep * (1 - odds.Probability()));
  if (weights_->trusted_accepts > 0 && odds.lasting < kMaxLift) {
    --weights_->trusted_accepts;
  } else {
    for (auto& [name, shift] : step) {
      const double to_prior = -weights_->known.Shift(SourceName(candidate.source), name, now);
      shift = std::clamp(shift, std::min(to_prior, 0.0), std::max(to_prior, 0.0));
    }
  }
  step[std::string(kMoodWeight)] = -odds.mood / 2;  // Only a run of rejects keeps it down.
  std::erase_if(step, [](const auto& row) { return row.second == 0; });
  if (!step.empty()) weights_->Learn(candidate, std::move(step), now);
}

void TabPolicy::Rejected(const TabCandidate& candidate) {
  const std::lock_guard lock(weights_->mutex);
  if (!weights_->settings.learn) return;
  const double now = weights_->clock();
  const double surprise = weights_->Of(candidate, now).Probability();
  weights_->trusted_accepts =
      std::min(weights_->trusted_accepts + kTrustedAcceptsPerReject, kMaxTrustedAccepts);
  Lessons::Shifts step = StepOf(candidate, -kLastingStep * surprise);
  step[std::string(kMoodWeight)] = -kMoodStep * surprise;
  weights_->Learn(candidate, std::move(step), now);
}

void TabPolicy::SetSilence(TrainedSilence silence) {
  const std::lock_guard lock(weights_->mutex);
  weights_->silence = std::move(silence);
}

void TabPolicy::OnLearning(std::function<void()> listener) {
  const std::lock_guard lock(weights_->mutex);
  weights_->listener = std::move(listener);
}

void TabPolicy::Exchange(const std::function<Lessons(const Lessons& unsaved)>& merge) {
  if (!weights_->settings.learn) return;
  std::unique_lock lock(weights_->mutex);
  Lessons taken = std::exchange(weights_->unsaved, {});
  taken.FadeTo(weights_->clock());
  lock.unlock();

  const auto with_newer = [&](Lessons lessons) {
    weights_->unsaved.FadeTo(weights_->clock());
    lessons.Add(weights_->unsaved);
    return lessons;
  };
  Lessons merged;
  try {
    merged = merge(taken);
  } catch (...) {
    lock.lock();
    weights_->unsaved = with_newer(std::move(taken));
    weights_->unsaved.Bound();
    throw;
  }
  lock.lock();
  weights_->Know(with_newer(std::move(merged)));
}

}  // namespace caret
