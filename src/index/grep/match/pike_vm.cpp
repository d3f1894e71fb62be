#include "index/grep/match/pike_vm.h"

#include "index/grep/pattern/unicode.h"

namespace caret {
namespace {

using Kind = RegexNode::Kind;

Neighbour NeighbourAt(std::string_view line, size_t at, const RegexNode& assertion) {
  if (at == line.size()) return Neighbour::kLineEdge;
  if ((line[at] & 0x80) == 0) return NeighbourOf(line[at]);
  if (!assertion.unicode) return Neighbour::kOther;
  const DecodedChar next = DecodeChar(line.substr(at));
  return next.bytes == 0 ? Neighbour::kIllFormed : NeighbourOf(next.code);
}

// As ripgrep does, this steps back over any continuation bytes, though they be stray.
Neighbour NeighbourBefore(std::string_view line, size_t at, const RegexNode& assertion) {
  if (at == 0) return Neighbour::kLineEdge;
  size_t start = at - 1;
  while (assertion.unicode && start > 0 && at - start < 4 && (line[start] & 0xC0) == 0x80) --start;
  return NeighbourAt(line.substr(0, at), start, assertion);
}

}  // namespace

void PikeVm::Follow(uint32_t step, size_t start, std::string_view line, size_t at) {
  follower_.Follow(
      step,
      [&](const RegexNode& node) {
        return AssertionHolds(node.assertion, NeighbourBefore(line, at, node),
                              NeighbourAt(line, at, node));
      },
      [&](uint32_t reached) { next_.push_back({.step = reached, .start = start}); });
}

std::optional<MatchSpan> PikeVm::Find(std::string_view line, size_t from) {
  std::optional<MatchSpan> match;
  next_.clear();
  follower_.NewRound();
  for (size_t at = from; at <= line.size() && !(match && next_.empty()); ++at) {
    if (!match) Follow(0, at, line, at);
    threads_.swap(next_);
    next_.clear();
    follower_.NewRound();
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
