// An episode turned inside out, for a policy that lives elsewhere: the loop's every question to its
// model is an observation, and the answer is the action.
#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <variant>

#include "gym/episode.h"

namespace caret {

// What the model would be sent, or how the episode ended.
using Observation = std::variant<ChatPrompt, EpisodeResult>;

// One thread at a time.
class Environment : private Model {
 public:
  // `context_tokens` is the policy's. Beyond it, the loop asks for a summary, as one more step.
  Environment(Gym& gym, WorkbenchOptions workbench, int context_tokens);
  ~Environment() override = default;

  // Abandons the episode in progress. Both throw as RunEpisode() does, which ends the episode.
  Observation Reset(GymTask task, EpisodeOptions options, const std::stop_token& stop);
  // Throws kBadInput if no episode is in progress. A usage of 0 tokens is estimated.
  Observation Step(Completion action, const std::stop_token& stop);

 private:
  std::string name() const override { return "policy"; }
  int context_length() const override { return context_tokens_; }
  int CountTokens(std::string_view text) const override;
  Completion Generate(const Request& request, const OnDelta& on_delta,
                      const std::stop_token& stop) override;

  void Play(const GymTask& task, const EpisodeOptions& options, const std::stop_token& stop);
  Observation Await(const std::stop_token& stop);

  Arena arena_;
  const int context_tokens_;
  bool takes_action_ = false;

  std::mutex mutex_;  // For the next three.
  std::optional<Observation> observation_;
  std::exception_ptr failure_;
  std::optional<Completion> action_;
  std::condition_variable_any changed_;
  std::jthread player_;
};

}  // namespace caret
