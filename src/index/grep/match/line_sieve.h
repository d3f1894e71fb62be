// Says which lines match, but not where, at one table look-up for each character.
//
// It is a DFA whose states are made as the text calls for them. It reads whole characters and
// remembers the kind of the last, so Unicode's classes and word boundaries cost it nothing, where
// RE2 has to compile the first and lacks the second. What it cannot tell, it leaves open.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "index/grep/match/program.h"

namespace caret {

enum class SieveVerdict : uint8_t { kMatch, kNoMatch, kOpen };

// For one thread.
class LineSieve {
 public:
  // Of the line that `offset` lies in or ends. No earlier line matches.
  struct Stop {
    SieveVerdict verdict;
    size_t offset;
  };

  // `program` must outlive it. Once it has used `memory_bytes`, it makes no more states.
  LineSieve(const RegexProgram& program, size_t memory_bytes);

  // `lines` lack the last one's newline. The verdict is kNoMatch only for the last.
  Stop Sift(std::string_view lines);

 private:
  // Characters that the regex cannot tell apart share a symbol.
  static constexpr size_t kMaxSymbols = 160;
  static constexpr uint8_t kNewline = 0;
  static constexpr uint8_t kUndecoded = 1;  // Any byte beyond ASCII. It leads nowhere.

  using Steps = std::vector<uint32_t>;
  // The kind of the last character, and the steps that have taken it, in order.
  using StateKey = std::pair<Neighbour, Steps>;
  struct State {
    std::array<State*, kMaxSymbols> next{};  // Null if it is unknown, or one of these two:
    std::bitset<kMaxSymbols> matches_before;
    std::bitset<kMaxSymbols> fails_at;  // Nothing later in the line can match.
    const StateKey* key = nullptr;
  };

  void Prepare();
  uint8_t SymbolOf(char32_t code);
  uint8_t DecodeSymbol(std::string_view text, size_t& bytes);
  State* StateFor(StateKey key);
  Steps Advance(const Steps& steps, Neighbour before, uint8_t symbol);
  void Learn(State& state, uint8_t symbol);

  const RegexProgram& program_;
  StepFollower follower_;
  size_t bytes_left_;
  bool is_full_ = false;
  std::vector<const CharSet*> sets_;  // Each once.
  bool heeds_words_ = false;
  bool reads_bytes_ = false;  // Then it may match within a character.
  std::array<uint8_t, 256> byte_symbols_{};
  std::vector<uint8_t> char_symbols_;  // By code, as far as one has been met; 0 if it is unknown.
  std::map<std::vector<bool>, uint8_t> symbols_by_traits_;
  std::vector<char32_t> examples_;                // By symbol.
  std::unordered_map<uint32_t, Steps> openings_;  // Advance() from the first step alone.
  std::map<StateKey, State> states_;
  State* line_start_ = nullptr;
};

}  // namespace caret
