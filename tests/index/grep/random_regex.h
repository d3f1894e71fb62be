// Seeded patterns and texts over one small vocabulary, so that they often match.
#pragma once

#include <random>
#include <span>
#include <string>

#include "index/index.h"

namespace caret {

class RandomRegexes {
 public:
  explicit RandomRegexes(unsigned seed) : random_(seed) {}

  size_t Below(size_t limit) { return random_() % limit; }

  std::string Text(size_t lines) {
    constexpr const char* kJoints[] = {"", "", " ", " ", " ", "\t", "(", "\r", "\xE9", "\xA9"};
    std::string text;
    for (size_t line = 0; line < lines; ++line) {
      const size_t joints = Below(4) == 0 ? std::size(kJoints) : 7;
      for (size_t n = Below(6); n > 0; --n) text += Word() + kJoints[Below(joints)];
      text += '\n';
    }
    return text;
  }

  RegexQuery Query() {
    RegexQuery query = {.ignore_case = Below(4) == 0, .whole_words = Below(6) == 0};
    for (size_t n = 1 + Below(5) / 4; n > 0; --n) query.patterns.push_back(Pattern(2));
    return query;
  }

 private:
  std::string Pick(std::span<const char* const> choices) { return choices[Below(choices.size())]; }

  std::string Word() {
    constexpr const char* kWords[] = {
        "a",    "A",       "ab",     "k",    "mask",  "MASK", "read_lock",     "unlock",
        "spin", "Spinner", "x86_64", "2024", "queue", "-",    "café",          "CAFÉ",
        "дом",  "ДОМ",     "中文",   "😀",   "٣",     "é",    "ma\u017F\u212A"};
    return kWords[Below(Below(3) == 0 ? std::size(kWords) : 14)];
  }

  std::string Piece(int depth) {
    constexpr const char* kClasses[] = {".",    "\\w",         "\\W",        "\\d",   "\\s",
                                        "[aA]", "[a-f]",       "[^a]",       "\\pL",  "[éд中]",
                                        " ",    "(?-u:\\xE9)", "(?-u:[^a])", "[0-9]", "[\\w&&\\W]"};
    constexpr const char* kAssertions[] = {"^",   "$",   "\\b",       "\\B",
                                           "\\<", "\\>", "(?-u:\\b)", "\\b{start-half}"};
    constexpr const char* kCounts[] = {"",    "",      "",     "?",  "*",  "+",
                                       "{2}", "{1,3}", "{2,}", "+?", "{0}"};
    const size_t kind = Below(20);
    if (kind < 10) return Word();
    if (kind < 12) return Pick(kAssertions);
    const std::string part =
        kind < 16 || depth == 0 ? Pick(kClasses) : '(' + Pattern(depth - 1) + ')';
    return part + Pick(kCounts);
  }

  std::string Pattern(int depth) {
    std::string pattern;
    for (size_t n = 1 + Below(3); n > 0; --n) pattern += Piece(depth);
    return Below(4) == 0 ? pattern + '|' + Pattern(depth) : pattern;
  }

  std::mt19937 random_;
};

}  // namespace caret
