#include "index/grep/match/pike_vm.h"

#include "index/grep/pattern/unicode.h"

namespace caret {
namespace {

using Kind = RegexNode::Kind;

enum class Side : uint8_t { kWord, kOther, kIllFormed };

Side SideAt(std::string_view line, size_t at, const RegexNode& assertion) {
  if (at >= line.size()) return Side::kOther;
  const char c = line[at];
  if ((c & 0x80) == 0 || !assertion.unicode) {
    const bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    return is_letter || (c >= '0' && c <= '9') || c == '_' ? Side::kWord : Side::kOther;
  }
  const DecodedChar next = DecodeChar(line.substr(at));
  if (next.bytes == 0) return Side::kIllFormed;
  return WordChars().Contains(next.code) ? Side::kWord : Side::kOther;
}

// As ripgrep does, this steps back over any continuation bytes, though they be stray.
Side SideBefore(std::string_view line, size_t at, const RegexNode& assertion) {
  if (at == 0) return Side::kOther;
  size_t start = at - 1;
  while (assertion.unicode && start > 0 && at - start < 4 && (line[start] & 0xC0) == 0x80) --start;
  return SideAt(line.substr(0, at), start, assertion);
}

bool Holds(const RegexNode& node, std::string_view line, size_t at) {
  const auto before = [&] { return SideBefore(line, at, node); };
  const auto after = [&] { return SideAt(line, at, node); };
  switch (node.assertion) {
    case RegexAssertion::kLineStart:
      return at == 0;
    case RegexAssertion::kLineEnd:
      return at == line.size();
    case RegexAssertion::kBoundary:
      return (before() == Side::kWord) != (after() == Side::kWord);
    case RegexAssertion::kNoBoundary:
      return before() == after() && after() != Side::kIllFormed;
    case RegexAssertion::kWordStart:
      return before() != Side::kWord && after() == Side::kWord;
    case RegexAssertion::kWordEnd:
      return before() == Side::kWord && after() != Side::kWord;
    case RegexAssertion::kNoWordBefore:
      return before() == Side::kOther;
    case RegexAssertion::kNoWordAfter:
      return after() == Side::kOther;
  }
  return false;
}

}  // namespace

PikeVm::PikeVm(const RegexNode& regex) {
  Compile(regex);
  visited_in_.resize(steps_.size() + 1);
}

uint32_t PikeVm::AddFork() {
  const auto fork = static_cast<uint32_t>(steps_.size());
  steps_.push_back({.first = fork + 1, .second = fork + 1});
  return fork;
}

void PikeVm::Compile(const RegexNode& node) {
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

void PikeVm::CompileRepeat(const RegexNode& repeat) {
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

void PikeVm::Follow(uint32_t step, size_t start, std::string_view line, size_t at) {
  for (stack_.push_back(step); !stack_.empty();) {
    step = stack_.back();
    stack_.pop_back();
    while (visited_in_[step] != round_) {
      visited_in_[step] = round_;
      const RegexNode* node = step < steps_.size() ? steps_[step].node : nullptr;
      if (node == nullptr && step < steps_.size()) {
        stack_.push_back(steps_[step].second);
        step = steps_[step].first;
      } else if (node == nullptr || node->kind != Kind::kAssertion) {
        next_.push_back({.step = step, .start = start});
      } else if (Holds(*node, line, at)) {
        ++step;
      }
    }
  }
}

std::optional<MatchSpan> PikeVm::Find(std::string_view line, size_t from) {
  std::optional<MatchSpan> match;
  next_.clear();
  ++round_;
  for (size_t at = from; at <= line.size() && !(match && next_.empty()); ++at) {
    if (!match) Follow(0, at, line, at);
    threads_.swap(next_);
    next_.clear();
    ++round_;
    const bool is_ascii = at < line.size() && (line[at] & 0x80) == 0;
    const DecodedChar byte = {at < line.size() ? static_cast<uint8_t>(line[at]) : 0U,
                              at < line.size() ? 1U : 0U};
    const DecodedChar character = is_ascii ? byte : DecodeChar(line.substr(at));
    for (Thread thread : threads_) {
      if (thread.step == steps_.size()) {
        match = {thread.start, at};
        break;  // The rest are less preferred.
      }
      if (thread.bytes_due == 0) {
        const RegexNode& node = *steps_[thread.step].node;
        const DecodedChar& unit = node.kind == Kind::kByte ? byte : character;
        if (unit.bytes == 0 || !node.set.Contains(unit.code)) continue;
        thread.bytes_due = unit.bytes;
      }
      if (--thread.bytes_due == 0) {
        Follow(thread.step + 1, thread.start, line, at + 1);
      } else {
        next_.push_back(thread);
      }
    }
  }
  return match;
}

}  // namespace caret
