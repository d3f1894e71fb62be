// A regex as the steps of an automaton.
#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "index/grep/pattern/regex.h"

namespace caret {

// What lies on one side of a place in a line.
enum class Neighbour : uint8_t { kLineEdge, kWord, kOther, kIllFormed };

Neighbour NeighbourOf(char32_t code);
bool AssertionHolds(RegexAssertion assertion, Neighbour before, Neighbour after);

class RegexProgram {
 public:
  // With a node, it tests that and goes on to the next step. Without, it goes on to `first` and,
  // as a second choice, to `second`. The step past the last is the match.
  struct Step {
    const RegexNode* node = nullptr;
    uint32_t first = 0;
    uint32_t second = 0;
  };

  // `regex` must outlive it.
  explicit RegexProgram(const RegexNode& regex);

  const std::vector<Step>& steps() const { return steps_; }
  // Those at which a match may start.
  const std::bitset<256>& first_bytes() const { return first_bytes_; }
  bool starts_only_lines() const { return starts_only_lines_; }

 private:
  void Compile(const RegexNode& node);
  void CompileRepeat(const RegexNode& repeat);
  uint32_t AddFork();

  std::vector<Step> steps_;
  std::bitset<256> first_bytes_;
  bool starts_only_lines_ = true;
};

// Follows the steps that take no text. For one thread.
class StepFollower {
 public:
  explicit StepFollower(const RegexProgram& program)
      : steps_(program.steps()), visited_in_(steps_.size() + 1) {}

  // Within a round, no step is reached twice.
  void NewRound() { ++round_; }

  // Calls reach(step), preferred first, for the match and for each step that takes text.
  // holds(node) decides the assertions on the way.
  template <class Holds, class Reach>
  void Follow(uint32_t step, const Holds& holds, const Reach& reach) {
    for (stack_.push_back(step); !stack_.empty();) {
      step = stack_.back();
      stack_.pop_back();
      while (visited_in_[step] != round_) {
        visited_in_[step] = round_;
        const RegexNode* node = step < steps_.size() ? steps_[step].node : nullptr;
        if (node == nullptr && step < steps_.size()) {
          stack_.push_back(steps_[step].second);
          step = steps_[step].first;
        } else if (node == nullptr || node->kind != RegexNode::Kind::kAssertion) {
          reach(step);
        } else if (holds(*node)) {
          ++step;
        }
      }
    }
  }

 private:
  const std::vector<RegexProgram::Step>& steps_;
  std::vector<uint64_t> visited_in_;  // By step: the last round that came to it.
  uint64_t round_ = 1;
  std::vector<uint32_t> stack_;
};

}  // namespace caret
