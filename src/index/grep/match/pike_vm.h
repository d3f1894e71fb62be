// Matches one line with the exact meaning of a regex, by following all its threads at once. It is
// slow, but linear in the line. It decides what RE2 cannot, and is the oracle for the faster ways.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "index/grep/match/program.h"

namespace caret {

// In bytes from the start of a line. `end` is the first byte after it.
struct MatchSpan {
  size_t start = 0;
  size_t end = 0;

  bool operator==(const MatchSpan&) const = default;
};

// For one thread.
class PikeVm {
 public:
  // `program` must outlive it.
  explicit PikeVm(const RegexProgram& program) : steps_(program.steps()), follower_(program) {}

  // The leftmost match that starts at `from` or later, and of those the one that the regex prefers.
  std::optional<MatchSpan> Find(std::string_view line, size_t from);

 private:
  struct Thread {
    uint32_t step = 0;
    uint32_t bytes_due = 0;  // Of a character that it has taken.
    size_t start = 0;
  };

  // Adds to next_ the threads that `step` leads to at offset `at`.
  void Follow(uint32_t step, size_t start, std::string_view line, size_t at);

  const std::vector<RegexProgram::Step>& steps_;
  StepFollower follower_;
  std::vector<Thread> threads_;  // The preferred first.
  std::vector<Thread> next_;
};

}  // namespace caret
