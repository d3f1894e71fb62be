// Lets the engines of one process take turns with the cores.
//
// Two forward passes at once would each spin while the other holds their cores, so only one runs.
// The most urgent goes first, and equals alternate. One engine alone never waits.
#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>

#include "engine/generation.h"

namespace caret {

class CoreTurns {
  struct Claim;

 public:
  // One engine's. Only Nudge() is for other threads.
  class Seat {
   public:
    explicit Seat(CoreTurns& turns);
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat();

    // Waits for the cores. False after `limit` or a Nudge(), and then the place in line is kept.
    bool Take(Priority priority, std::chrono::milliseconds limit);
    // Whether a more urgent engine waits, so that the pass should be dropped.
    bool Outranked() const;
    // Ends a turn. The claim stands, so that nothing less urgent slips in between two passes.
    void Pass();
    // There is no more work.
    void Leave();
    // Work has arrived, which may change the priority.
    void Nudge();

   private:
    CoreTurns& turns_;
    std::list<Claim>::iterator claim_;
  };

  static CoreTurns& OfProcess();

 private:
  struct Claim {
    std::optional<Priority> priority;
    bool running = false;
    bool nudged = false;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Claim> line_;  // The one that ran last is last.
};

}  // namespace caret
