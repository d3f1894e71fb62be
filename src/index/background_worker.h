// The thread that keeps a resident index up to date while nobody waits for it.
//
// It runs a pass soon after each Wake(), and rests between passes in proportion to what the last
// one took, so that a file which changes all the time costs a bounded share of one core.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace caret {

class BackgroundWorker {
 public:
  // How soon a pass wants to run again by itself, if at all.
  using Again = std::optional<std::chrono::milliseconds>;
  // It must not throw, and should return soon once `stop` is set.
  using Pass = std::function<Again(const std::stop_token& stop)>;

  explicit BackgroundWorker(Pass pass);
  ~BackgroundWorker() { End(); }

  // Stops the pass that runs, and waits for it. No other will.
  void End();

  // Never blocks.
  void Wake();
  // Whether a pass is running, or about to.
  bool busy() const;

  // While one lives, no pass begins, and the one that runs is told to stop. It is not waited for:
  // at idle priority that could take long.
  class Precedence {
   public:
    explicit Precedence(BackgroundWorker* worker);  // Which may be null.
    Precedence(const Precedence&) = delete;
    Precedence& operator=(const Precedence&) = delete;
    ~Precedence();

   private:
    BackgroundWorker* worker_;
  };

 private:
  void Work();

  Pass pass_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool wanted_ = false;
  bool running_ = false;
  bool ending_ = false;
  int preceding_ = 0;
  std::stop_source stop_pass_;
  std::thread thread_;
};

}  // namespace caret
