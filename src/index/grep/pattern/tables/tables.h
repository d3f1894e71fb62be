// Unicode's data, which main.cpp copies out of ICU when Caret is built. ICU is not needed to run
// it, and the tables hold no pointers, so they add nothing to the time that it takes to start.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "index/grep/pattern/char_set.h"

namespace caret {

struct UnicodePropertyRow {
  char name[40];  // "alphabetic", "gc=lu", "sc=greek": see LoosePropertyName().
  uint32_t first_range;
  uint32_t range_count;
};

// For each character that has another case.
struct UnicodeCaseRow {
  char32_t code;
  char32_t folded;  // By simple case folding.
  char32_t next;    // Those with the same `folded` form a ring.
};

std::span<const UnicodePropertyRow> UnicodePropertyRows();
std::span<const CharRange> UnicodePropertyRanges();
std::span<const UnicodeCaseRow> UnicodeCaseRows();  // By code.

// Case, spaces, underscores and hyphens do not count in the name of a property.
inline std::string LoosePropertyName(std::string_view name) {
  std::string loose;
  for (const char c : name) {
    if (c == ' ' || c == '_' || c == '-') continue;
    loose += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return loose;
}

}  // namespace caret
