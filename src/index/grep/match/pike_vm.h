// Matches one line with the exact meaning of a regex, by following all its threads at once. It is
// slow, but linear in the line, and decides only what RE2 cannot: Unicode's word boundaries.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "index/grep/pattern/regex.h"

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
  // `regex` must outlive it.
  explicit PikeVm(const RegexNode& regex);

  // The leftmost match that starts at `from` or later, and of those the one that the regex prefers.
  std::optional<MatchSpan> Find(std::string_view line, size_t from);

 private:
  // With a node, it tests that and goes on to the next step. Without, it goes on to both `first`
  // and `second`. The step past the last is the match.
  struct Step {
    const RegexNode* node = nullptr;
    uint32_t first = 0;
    uint32_t second = 0;
  };
  struct Thread {
    uint32_t step = 0;
    uint32_t bytes_due = 0;  // Of a character that it has taken.
    size_t start = 0;
  };

  void Compile(const RegexNode& node);
  void CompileRepeat(const RegexNode& repeat);
  uint32_t AddFork();
  // Adds to next_ the threads that `step` leads to at offset `at`.
  void Follow(uint32_t step, size_t start, std::string_view line, size_t at);

  std::vector<Step> steps_;
  std::vector<uint64_t> visited_in_;  // By step: the last round that came to it.
  uint64_t round_ = 0;
  std::vector<uint32_t> stack_;
  std::vector<Thread> threads_;  // The preferred first.
  std::vector<Thread> next_;
};

}  // namespace caret
