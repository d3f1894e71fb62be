#include "gym/environment.h"

#include "base/error.h"

namespace caret {

Environment::Environment(Gym& gym, WorkbenchOptions workbench, int context_tokens)
    : arena_(gym, std::move(workbench)), context_tokens_(context_tokens) {}

// The policy's tokenizer is not known. Code has three or four bytes to a token.
int Environment::CountTokens(std::string_view text) const {
  return static_cast<int>((text.size() + 2) / 3);
}

Completion Environment::Generate(const Request& request, const OnDelta& /*on_delta*/,
                                 const std::stop_token& stop) {
  const auto* prompt = std::get_if<ChatPrompt>(&request.prompt);
  CHECK(prompt != nullptr);
  std::unique_lock lock(mutex_);
  observation_ = *prompt;
  changed_.notify_all();
  changed_.wait(lock, stop, [&] { return action_.has_value(); });
  return std::exchange(action_, std::nullopt).value_or(Completion{.finish = Finish::kCancelled});
}

void Environment::Play(const GymTask& task, const EpisodeOptions& options,
                       const std::stop_token& stop) {
  try {
    EpisodeResult result = RunEpisode(arena_, task, options, {this}, stop);
    const std::lock_guard lock(mutex_);
    observation_ = std::move(result);
  } catch (const std::exception&) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
  }
  changed_.notify_all();
}

Observation Environment::Await(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return observation_ || failure_; });
  if (failure_) std::rethrow_exception(failure_);
  std::optional<Observation> seen = std::exchange(observation_, std::nullopt);
  if (!seen) {
    player_.request_stop();
    throw Error(Code::kInterrupted, "interrupted");
  }
  takes_action_ = std::holds_alternative<ChatPrompt>(*seen);
  return std::move(*seen);
}

Observation Environment::Reset(GymTask task, EpisodeOptions options, const std::stop_token& stop) {
  player_ = {};
  takes_action_ = false;
  observation_.reset();
  failure_ = nullptr;
  action_.reset();
  player_ = std::jthread([this, task = std::move(task), options = std::move(options)](
                             const std::stop_token& ending) { Play(task, options, ending); });
  return Await(stop);
}

Observation Environment::Step(Completion action, const std::stop_token& stop) {
  if (!std::exchange(takes_action_, false)) {
    throw Error(Code::kBadInput, "no episode is in progress; reset first");
  }
  {
    const std::lock_guard lock(mutex_);
    action_ = std::move(action);
  }
  changed_.notify_all();
  return Await(stop);
}

}  // namespace caret
