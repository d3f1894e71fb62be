#include "index/grep/match/run_pattern.h"

#include <algorithm>

namespace caret {

std::optional<RunPattern> RunPattern::For(const RegexNode& regex) {
  RunPattern pattern;
  if (!pattern.Append(regex) || pattern.fixed_ == 0) return std::nullopt;
  return pattern;
}

void RunPattern::Mark(const CharSet& set, uint32_t bit) {
  for (char32_t code = 0; code <= kLastAscii; ++code) places_[code] |= set.Contains(code) ? bit : 0;
}

bool RunPattern::Append(const RegexNode& node) {
  using enum RegexNode::Kind;
  if (node.kind == kSequence) {
    return std::ranges::all_of(node.children, [&](const RegexNode& each) { return Append(each); });
  }
  const bool repeats = node.kind == kRepeat && node.greedy;
  const RegexNode& single = repeats ? node.children.front() : node;
  const uint32_t least = repeats ? node.least : 1;
  if (single.kind != kChar || longest_run_ > 0 || least > kMaxFixed - fixed_) return false;
  for (uint32_t i = 0; i < least; ++i) Mark(single.set, 1U << fixed_++);
  if (repeats && node.most > least) {
    longest_run_ = node.most == RegexNode::kUnbounded ? node.most : node.most - least;
    Mark(single.set, kRunBit);
  }
  return true;
}

// Bit i of `state` is set if the last i + 1 bytes are the first so many characters.
std::optional<MatchSpan> RunPattern::Find(std::string_view ascii_line, size_t from) const {
  const auto places = [&](size_t at) { return places_[static_cast<uint8_t>(ascii_line[at])]; };
  size_t end = from;
  for (uint32_t state = 0; (state >> (fixed_ - 1) & 1) == 0; ++end) {
    if (end == ascii_line.size()) return std::nullopt;
    state = (state << 1 | 1) & places(end);
  }
  const size_t start = end - fixed_;
  const size_t limit = std::min(ascii_line.size(), end + longest_run_);
  while (end < limit && (places(end) & kRunBit) != 0) ++end;
  return MatchSpan{start, end};
}

}  // namespace caret
