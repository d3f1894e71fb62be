// Finds the matches of a regex such as `\w+` or `0x[0-9a-f]{2,}` in a line of ASCII. Those come by
// the dozen in a line, and a call of RE2 costs more than the search for one.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "index/grep/match/pike_vm.h"

namespace caret {

// A few single characters, and then perhaps a greedy run of one class.
class RunPattern {
 public:
  // Nullopt if the regex has another shape, or may match the empty text.
  static std::optional<RunPattern> For(const RegexNode& regex);

  std::optional<MatchSpan> Find(std::string_view ascii_line, size_t from) const;

 private:
  static constexpr uint32_t kMaxFixed = 31;
  static constexpr uint32_t kRunBit = 1U << kMaxFixed;

  bool Append(const RegexNode& node);
  void Mark(const CharSet& set, uint32_t bit);

  std::array<uint32_t, 256> places_{};  // By byte: bit i is set if it may be the i-th character.
  uint32_t fixed_ = 0;
  uint32_t longest_run_ = 0;
};

}  // namespace caret
