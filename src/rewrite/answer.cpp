#include "rewrite/answer.h"

#include <algorithm>
#include <functional>

#include "context/pack.h"
#include "edit/words.h"

namespace caret {
namespace {

constexpr std::string_view kShortestFence = "```";

bool StartsWithBackticks(std::string_view line) { return line.starts_with(kShortestFence); }

// A model may answer a long fence with a short one. That is the first bare fence that closes no
// example of the text's own, provided that the fences do not pair up without it.
size_t ShortClosingFence(LineSpan lines, const Source& original) {
  const auto is_odd = [](LineSpan text) {
    return std::ranges::count_if(text, StartsWithBackticks) % 2 == 1;
  };
  if (is_odd(lines) == is_odd(original.lines())) return lines.size();
  const auto is_bare = [](std::string_view line) { return TrimEnd(line) == kShortestFence; };
  for (size_t line = lines.size(); line-- > 0;) {
    if (is_bare(lines[line]) && is_odd(lines.first(line)) == is_odd(original.lines())) return line;
  }
  return lines.size();
}

}  // namespace

std::string FenceFor(const Source& original) {
  return FenceAround(original.text(),
                     kShortestFence.size() + (original.language().is_prose() ? 1 : 0));
}

std::string ExtractCode(std::string_view answer, const Source& original) {
  const std::string fence = FenceFor(original);
  const Lines all = SplitLines(answer);
  LineSpan lines = all;
  // The model may open the fence again.
  if (!lines.empty() && TrimEnd(lines[0]) == fence + std::string(original.language().name) &&
      lines.size() > 1) {
    lines = lines.subspan(1);
  }
  const auto closes = [&](std::string_view line) { return Trim(line).starts_with(fence); };
  lines = lines.first(std::ranges::find_if(lines, closes) - lines.begin());
  lines = lines.first(ShortClosingFence(lines, original));
  while (!lines.empty() && IsBlank(lines.front())) lines = lines.subspan(1);
  while (!lines.empty() && IsBlank(lines.back())) lines = lines.first(lines.size() - 1);

  std::string code;
  for (std::string_view line : lines) {
    code += line.substr(0, line.find_last_not_of("\r\n") + 1);
    code += '\n';
  }
  return code;
}

bool StartsDemonstration(std::string_view line, const LexicalRules& language) {
  if (language.line_comment.empty() || !line.starts_with(language.line_comment)) return false;
  return Says(line, "example* usage test* driver") &&
         std::ranges::all_of(Words(line), [](std::string_view word) {
           return Says(word, "example* usage test* driver use of the function* case* code sample");
         });
}

size_t LoopDetector::Repeats::Add(size_t item) {
  size_t most = 1;
  for (size_t period = 1; period <= std::min(count_, kLongestPeriod); ++period) {
    const bool same = recent_[(count_ - period) % kLongestPeriod] == item;
    matched_[period] = same ? matched_[period] + 1 : 0;
    most = std::max(most, 1 + matched_[period] / period);
  }
  recent_[count_++ % kLongestPeriod] = item;
  return most;
}

LoopDetector::LoopDetector(std::string_view original, size_t patience) {
  Add(original);
  // Tables of numbers and rules of dashes are honest repetition.
  allowed_ = {most_[kLines] + 3 * patience, most_[kShapes] + 32 * patience,
              most_[kWords] + 160 * patience};
  repeats_ = {};
  looping_ = false;
}

void LoopDetector::Count(Level level, std::string& item) {
  const size_t repeats = repeats_[level].Add(std::hash<std::string>()(item));
  item.clear();
  most_[level] = std::max(most_[level], repeats);
  looping_ |= repeats > allowed_[level];
}

void LoopDetector::Add(std::string_view text) {
  for (const char byte : text) {
    line_ += byte;
    word_ += byte;
    if (byte < '0' || byte > '9') shape_ += byte;
    if (!IsWordByte(byte)) Count(kWords, word_);
    if (byte == '\n') {
      Count(kLines, line_);
      Count(kShapes, shape_);
    }
  }
}

}  // namespace caret
