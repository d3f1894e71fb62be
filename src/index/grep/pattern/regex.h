// Patterns in ripgrep's syntax, read into a tree that holds only their meaning: flags, cases and
// named classes are resolved, and no part of it can match a line's end.
#pragma once

#include <cstdint>
#include <vector>

#include "index/grep/pattern/char_set.h"
#include "index/index.h"

namespace caret {

inline constexpr int kMaxRegexNesting = 250;
// Characters and classes, with each counted repetition written out.
inline constexpr uint64_t kMaxRegexSize = 1'000'000;

enum class RegexAssertion : uint8_t {
  kLineStart,
  kLineEnd,
  kBoundary,
  kNoBoundary,
  kWordStart,
  kWordEnd,
  kNoWordBefore,
  kNoWordAfter,
};

struct RegexNode {
  enum class Kind : uint8_t {
    kSequence,  // Of `children`. With none, it matches the empty text.
    kChoice,    // The first of `children` is preferred.
    kRepeat,    // Of its one child.
    kChar,      // One of `set`, in UTF-8.
    kByte,      // One of `set`, which is not all ASCII.
    kAssertion,
  };
  static constexpr uint32_t kUnbounded = UINT32_MAX;

  Kind kind = Kind::kSequence;
  RegexAssertion assertion = RegexAssertion::kLineStart;
  bool unicode = false;  // For an assertion about words: whether they go beyond ASCII.
  bool greedy = true;
  uint32_t least = 0;
  uint32_t most = 0;
  CharSet set;
  std::vector<RegexNode> children;
};

// Throws kBadInput, with a message that points at the place.
RegexNode ParseRegex(const RegexQuery& query);

// `regex`, matching only a whole line.
RegexNode WholeLineRegex(RegexNode regex);

// ripgrep's smart case: whether the patterns spell out a character, and none in upper case.
bool IsAllLowerCase(const RegexQuery& query);

}  // namespace caret
