// Text as lines. Views point into the text that they came from.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace caret {

// Counted from 0, without `end`. People see `begin + 1` to `end`.
struct LineRange {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
  bool empty() const { return begin == end; }
  bool Overlaps(LineRange other) const { return begin < other.end && other.begin < end; }
  bool operator==(const LineRange&) const = default;
};

using Lines = std::vector<std::string_view>;
using LineSpan = std::span<const std::string_view>;

// Each line keeps its `ending`; only the last may lack one.
Lines SplitLines(std::string_view text, char ending = '\n');
std::string JoinLines(LineSpan lines);

// With LF for each CRLF.
std::string WithUnixEndings(std::string_view text);

inline LineSpan Slice(LineSpan lines, LineRange range) {
  return lines.subspan(range.begin, range.size());
}

struct Replacement {
  LineRange range;
  std::string text;

  bool operator==(const Replacement&) const = default;
};

// The ranges may come in any order but must not overlap. Insertions at one place keep their order.
std::string ReplaceLines(LineSpan lines, std::vector<Replacement> replacements);

std::string_view Trim(std::string_view text);
std::string_view TrimEnd(std::string_view text);
inline bool IsBlank(std::string_view text) { return TrimEnd(text).empty(); }

// "line 3" or "lines 3-7".
std::string Describe(LineRange range);

}  // namespace caret
