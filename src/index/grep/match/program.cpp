#include "index/grep/match/program.h"

#include <algorithm>

#include "index/grep/pattern/unicode.h"

namespace caret {

using Kind = RegexNode::Kind;

Neighbour NeighbourOf(char32_t code) {
  const bool is_word = code > kLastAscii
                           ? WordChars().Contains(code)
                           : (code | 0x20) - 'a' < 26 || code - '0' < 10 || code == '_';
  return is_word ? Neighbour::kWord : Neighbour::kOther;
}

bool AssertionHolds(RegexAssertion assertion, Neighbour before, Neighbour after) {
  const bool word_before = before == Neighbour::kWord;
  const bool word_after = after == Neighbour::kWord;
  switch (assertion) {
    case RegexAssertion::kLineStart:
      return before == Neighbour::kLineEdge;
    case RegexAssertion::kLineEnd:
      return after == Neighbour::kLineEdge;
    case RegexAssertion::kBoundary:
      return word_before != word_after;
    case RegexAssertion::kNoBoundary:
      return word_before == word_after && std::max(before, after) != Neighbour::kIllFormed;
    case RegexAssertion::kWordStart:
      return !word_before && word_after;
    case RegexAssertion::kWordEnd:
      return word_before && !word_after;
    case RegexAssertion::kNoWordBefore:
      return !word_before && before != Neighbour::kIllFormed;
    case RegexAssertion::kNoWordAfter:
      return !word_after && after != Neighbour::kIllFormed;
  }
  return false;
}

RegexProgram::RegexProgram(const RegexNode& regex) {
  Compile(regex);
  StepFollower follower(*this);
  follower.Follow(
      0, [](const RegexNode& node) { return node.assertion != RegexAssertion::kLineStart; },
      [&](uint32_t /*step*/) { starts_only_lines_ = false; });
  follower.NewRound();
  follower.Follow(
      0, [](const RegexNode& /*node*/) { return true; },
      [&](uint32_t step) {
        for (char32_t byte = 0; byte < first_bytes_.size(); ++byte) {
          if (step == steps_.size() || byte > kLastAscii || steps_[step].node->set.Contains(byte)) {
            first_bytes_.set(byte);
          }
        }
      });
}

uint32_t RegexProgram::AddFork() {
  const auto fork = static_cast<uint32_t>(steps_.size());
  steps_.push_back({.first = fork + 1, .second = fork + 1});
  return fork;
}

void RegexProgram::Compile(const RegexNode& node) {
  if (node.kind == Kind::kSequence) {
    for (const RegexNode& child : node.children) Compile(child);
  } else if (node.kind == Kind::kChoice) {
    std::vector<uint32_t> exits;
    for (const RegexNode& child : node.children) {
      const uint32_t fork = AddFork();
      Compile(child);
      exits.push_back(AddFork());
      if (&child != &node.children.back()) steps_[fork].second = steps_.size();
    }
    for (const uint32_t exit : exits) steps_[exit].first = steps_[exit].second = steps_.size();
  } else if (node.kind == Kind::kRepeat) {
    CompileRepeat(node);
  } else {
    steps_.push_back({.node = &node});
  }
}

void RegexProgram::CompileRepeat(const RegexNode& repeat) {
  const bool is_unbounded = repeat.most == RegexNode::kUnbounded;
  std::vector<uint32_t> forks;  // Each chooses between one more copy and the end.
  uint32_t last_copy = 0;
  for (uint32_t i = 0; i < (is_unbounded ? std::max(repeat.least, 1U) : repeat.most); ++i) {
    if (i >= repeat.least) forks.push_back(AddFork());
    last_copy = steps_.size();
    Compile(repeat.children.front());
  }
  if (is_unbounded) {
    forks.push_back(AddFork());
    steps_.back().first = last_copy;
  }
  for (const uint32_t fork : forks) {
    steps_[fork].second = steps_.size();
    if (!repeat.greedy) std::swap(steps_[fork].first, steps_[fork].second);
  }
}

}  // namespace caret
