// Writes a regex out for RE2, in its Latin-1 mode: classes become the bytes of their UTF-8, so
// their meaning is ripgrep's and not RE2's.
#pragma once

#include <cstdint>
#include <string>

#include "index/grep/pattern/regex.h"

namespace caret {

// The lines for which a spelling is right. Leaving out what is not ASCII makes \w fifty times
// smaller, and RE2's \b true.
enum class SpellingRange : uint8_t { kAscii, kAny };

enum class SpellingGoal : uint8_t {
  kLines,  // Anchored at a line's start, it matches if the regex does anywhere in the line.
  kSpans,  // It matches what the regex matches.
};

struct Re2Spelling {
  std::string pattern;         // Empty if it would be too long.
  bool is_loose = false;       // It lacks an assertion that RE2 cannot express, so may match more.
  bool suits_any_line = true;  // As if SpellingRange::kAny had been asked for.
};

Re2Spelling SpellForRe2(const RegexNode& regex, SpellingRange range, SpellingGoal goal);

}  // namespace caret
