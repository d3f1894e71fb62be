// Decides whether a candidate is worth showing, and learns from what the user does with it.
//
// A candidate's log-odds are its prior's plus what was learned. What was learned is bounded and
// fades with time, because nothing is ever heard of a candidate that is hidden: only fading gives
// it another chance. Until something is learned, the same candidate always gets the same verdict.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "tab/candidate.h"
#include "tab/policy/lessons.h"
#include "tab/policy/priors.h"
#include "tab/policy/settings.h"
#include "tab/policy/silence.h"

namespace caret {

// Any thread may call it. It touches no file: a PolicyKeeper does that.
class TabPolicy {
 public:
  using Clock = std::function<double()>;  // Unix seconds.

  // With the priors.
  explicit TabPolicy(TabSettings settings = {});
  TabPolicy(TabSettings settings, std::span<const PriorWeight> priors, Clock clock);
  ~TabPolicy();

  // Sets the candidate's probability, and says whether the expected gain of showing it is positive.
  // With the priors, that is from a probability of about 0.5 for an exact one, and 0.3 for ghost
  // text. It is false for a source or a language that the settings disable, and for what
  // the trained silence covers.
  bool Judge(TabCandidate& candidate) const;

  // These two read only the source and the features.
  void Accepted(const TabCandidate& candidate);
  void Rejected(const TabCandidate& candidate);

  void SetSilence(TrainedSilence silence);

  // `listener` is called after each of those two, and may be empty. It must not call the policy.
  void OnLearning(std::function<void()> listener);

  // Gives `merge` what was learned since the last exchange, and takes its result, which should add
  // that to what is stored, as all that is known. Other calls do not wait for `merge`. If it
  // throws, nothing changes. One exchange at a time.
  void Exchange(const std::function<Lessons(const Lessons& unsaved)>& merge);

 private:
  struct Weights;
  std::unique_ptr<Weights> weights_;
};

}  // namespace caret
