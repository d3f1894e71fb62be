// What a line must hold for a regex to match it. Both the n-gram query and the scanner's prefilter
// are made from this.
//
// /ab+(c|de)/ needs "ab" and "bc", or else "ab" and "bde".
#pragma once

#include <vector>

#include "index/grep/pattern/regex.h"

namespace caret {

// Adjacent characters, each from a set. The sets belong to the regex.
using CharRun = std::vector<const CharSet*>;
// One way to match: all these runs occur, in any order. There is at least one, and it may be empty.
using RegexWay = std::vector<CharRun>;
// At least one of these ways is taken.
using RegexNeed = std::vector<RegexWay>;

struct RegexNeeds {
  std::vector<RegexNeed> all;  // At least one.
  // There is one need, each of its ways is one run, and to hold such a run is to match.
  bool is_exact = false;
};

// The result's size is bounded by a multiple of the regex's.
RegexNeeds NeedsOf(const RegexNode& regex);

}  // namespace caret
