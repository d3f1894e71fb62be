#include "index/grep/match/line_sieve.h"

#include <algorithm>

#include "index/grep/pattern/unicode.h"

namespace caret {

LineSieve::LineSieve(const RegexProgram& program, size_t memory_bytes)
    : program_(program), follower_(program), bytes_left_(memory_bytes) {}

void LineSieve::Prepare() {
  const RegexNode* last = nullptr;
  std::map<std::vector<CharRange>, const CharSet*> sets;
  for (const RegexProgram::Step& step : program_.steps()) {
    if (step.node == nullptr || step.node == last) continue;
    const RegexNode& node = *(last = step.node);
    if (node.kind != RegexNode::Kind::kAssertion) {
      sets.try_emplace({node.set.ranges().begin(), node.set.ranges().end()}, &node.set);
      reads_bytes_ |= node.kind == RegexNode::Kind::kByte;
    } else if (node.assertion > RegexAssertion::kLineEnd) {
      heeds_words_ = true;
      reads_bytes_ |= !node.unicode;
    }
  }
  for (const auto& [ranges, set] : sets) sets_.push_back(set);
  examples_ = {'\n', 0};
  byte_symbols_.fill(kUndecoded);
  for (char32_t code = 0; code <= kLastAscii; ++code) {
    byte_symbols_[code] = code == '\n' ? kNewline : SymbolOf(code);
  }
  bytes_left_ += sizeof(State);
  line_start_ = StateFor({Neighbour::kLineEdge, {}});
}

// kUndecoded if there are too many.
uint8_t LineSieve::SymbolOf(char32_t code) {
  std::vector<bool> traits = {heeds_words_ && NeighbourOf(code) == Neighbour::kWord};
  for (const CharSet* set : sets_) traits.push_back(set->Contains(code));
  const auto [place, is_new] = symbols_by_traits_.try_emplace(std::move(traits), kUndecoded);
  if (is_new && examples_.size() < kMaxSymbols) {
    place->second = examples_.size();
    examples_.push_back(code);
  }
  return place->second;
}

uint8_t LineSieve::DecodeSymbol(std::string_view text, size_t& bytes) {
  const DecodedChar next = DecodeChar(text);
  if (next.bytes == 0 || reads_bytes_) return kUndecoded;
  bytes = next.bytes;
  if (next.code >= char_symbols_.size()) char_symbols_.resize(next.code + 1);
  uint8_t& symbol = char_symbols_[next.code];
  if (symbol == 0) symbol = SymbolOf(next.code);
  return symbol;
}

// Null if it is new and there is no room.
LineSieve::State* LineSieve::StateFor(StateKey key) {
  auto place = states_.lower_bound(key);
  if (place != states_.end() && place->first == key) return &place->second;
  const size_t bytes = sizeof(State) + key.second.capacity() * sizeof(uint32_t);
  if (bytes > bytes_left_) {
    is_full_ = true;
    return nullptr;
  }
  bytes_left_ -= bytes;
  place = states_.try_emplace(place, std::move(key));
  place->second.key = &place->first;
  return &place->second;
}

// The steps after those that take `symbol`, in order. A match before it shows as UINT32_MAX.
LineSieve::Steps LineSieve::Advance(const Steps& steps, Neighbour before, uint8_t symbol) {
  const char32_t code = examples_[symbol];
  const Neighbour after = symbol == kNewline ? Neighbour::kLineEdge : NeighbourOf(code);
  Steps next;
  follower_.NewRound();
  for (const uint32_t first : steps) {
    follower_.Follow(
        first, [&](const RegexNode& node) { return AssertionHolds(node.assertion, before, after); },
        [&](uint32_t step) {
          if (step == program_.steps().size()) {
            next.push_back(UINT32_MAX);
          } else if (program_.steps()[step].node->set.Contains(code)) {
            next.push_back(step + 1);
          }
        });
  }
  std::ranges::sort(next);
  return next;
}

void LineSieve::Learn(State& state, uint8_t symbol) {
  const auto& [before, steps] = *state.key;
  const auto [opening, is_new] = openings_.try_emplace(static_cast<uint32_t>(before) << 8 | symbol);
  if (is_new) opening->second = Advance({0}, before, symbol);
  Steps next;
  std::ranges::set_union(opening->second, Advance(steps, before, symbol), std::back_inserter(next));
  if (!next.empty() && next.back() == UINT32_MAX) {
    state.matches_before.set(symbol);
  } else if (symbol == kNewline) {
    state.next[symbol] = line_start_;
  } else if (next.empty() && program_.starts_only_lines()) {
    state.fails_at.set(symbol);
  } else {
    const Neighbour kind = heeds_words_ ? NeighbourOf(examples_[symbol]) : Neighbour::kOther;
    state.next[symbol] = StateFor({kind, std::move(next)});
  }
}

LineSieve::Stop LineSieve::Sift(std::string_view lines) {
  if (line_start_ == nullptr) Prepare();
  State* state = line_start_;
  for (size_t at = 0;;) {
    for (; at < lines.size(); ++at) {
      State* const next = state->next[byte_symbols_[static_cast<uint8_t>(lines[at])]];
      if (next == nullptr) break;
      state = next;
    }
    size_t bytes = 1;
    uint8_t symbol = at == lines.size() ? kNewline : byte_symbols_[static_cast<uint8_t>(lines[at])];
    if (symbol == kUndecoded) symbol = DecodeSymbol(lines.substr(at), bytes);
    if (symbol == kUndecoded) return {SieveVerdict::kOpen, at};
    if (state->next[symbol] == nullptr && !state->matches_before[symbol] &&
        !state->fails_at[symbol] && !is_full_) {
      Learn(*state, symbol);
    }
    if (state->matches_before[symbol]) return {SieveVerdict::kMatch, at};
    if (state->fails_at[symbol]) {
      at = std::min(lines.find('\n', at), lines.size());
      state = line_start_;
      bytes = 1;
    } else if ((state = state->next[symbol]) == nullptr) {
      return {SieveVerdict::kOpen, at};
    }
    if (at == lines.size()) return {SieveVerdict::kNoMatch, at};
    at += bytes;
  }
}

}  // namespace caret
