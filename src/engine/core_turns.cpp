#include "engine/core_turns.h"

#include <algorithm>
#include <utility>

namespace caret {

CoreTurns& CoreTurns::OfProcess() {
  static auto* const turns = new CoreTurns;  // Never destroyed: an engine may outlive main().
  return *turns;
}

CoreTurns::Seat::Seat(CoreTurns& turns) : turns_(turns) {
  const std::scoped_lock lock(turns_.mutex_);
  claim_ = turns_.line_.emplace(turns_.line_.end());
}

CoreTurns::Seat::~Seat() {
  const std::scoped_lock lock(turns_.mutex_);
  turns_.line_.erase(claim_);
  turns_.changed_.notify_all();
}

bool CoreTurns::Seat::Take(Priority priority, std::chrono::milliseconds limit) {
  std::unique_lock lock(turns_.mutex_);
  if (std::exchange(claim_->priority, priority) != priority) turns_.changed_.notify_all();
  const auto ours = [this] {
    return std::ranges::none_of(turns_.line_, &Claim::running) &&
           std::ranges::max_element(turns_.line_, {}, &Claim::priority) == claim_;
  };
  turns_.changed_.wait_for(lock, limit, [&] { return ours() || claim_->nudged; });
  claim_->nudged = false;
  return claim_->running = ours();
}

bool CoreTurns::Seat::Outranked() const {
  const std::scoped_lock lock(turns_.mutex_);
  return std::ranges::max(turns_.line_, {}, &Claim::priority).priority > claim_->priority;
}

void CoreTurns::Seat::Pass() {
  const std::scoped_lock lock(turns_.mutex_);
  claim_->running = false;
  turns_.line_.splice(turns_.line_.end(), turns_.line_, claim_);
  turns_.changed_.notify_all();
}

void CoreTurns::Seat::Leave() {
  const std::scoped_lock lock(turns_.mutex_);
  claim_->priority.reset();
  turns_.changed_.notify_all();
}

void CoreTurns::Seat::Nudge() {
  const std::scoped_lock lock(turns_.mutex_);
  claim_->nudged = true;
  turns_.changed_.notify_all();
}

}  // namespace caret
