#include "edit/lines.h"

#include <algorithm>

#include "base/error.h"

namespace caret {
namespace {

bool IsSpace(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }

}  // namespace

Lines SplitLines(std::string_view text, char ending) {
  Lines lines;
  while (!text.empty()) {
    const size_t bytes = std::min(text.find(ending), text.size() - 1) + 1;
    lines.push_back(text.substr(0, bytes));
    text.remove_prefix(bytes);
  }
  return lines;
}

std::string JoinLines(LineSpan lines) {
  size_t bytes = 0;
  for (const std::string_view line : lines) bytes += line.size();
  std::string text;
  text.reserve(bytes);
  for (const std::string_view line : lines) text += line;
  return text;
}

std::string WithUnixEndings(std::string_view text) {
  std::string unix_text;
  for (size_t end = 0; (end = text.find("\r\n")) < text.size(); text.remove_prefix(end + 1)) {
    unix_text += text.substr(0, end);
  }
  return unix_text += text;
}

std::string ReplaceLines(LineSpan lines, std::vector<Replacement> replacements) {
  std::ranges::stable_sort(replacements, {}, [](const Replacement& replacement) {
    return std::pair(replacement.range.begin, replacement.range.end);
  });
  std::string text;
  size_t copied = 0;
  for (const Replacement& replacement : replacements) {
    CHECK(copied <= replacement.range.begin && replacement.range.end <= lines.size());
    text += JoinLines(Slice(lines, {copied, replacement.range.begin}));
    text += replacement.text;
    copied = replacement.range.end;
  }
  text += JoinLines(lines.subspan(copied));
  return text;
}

std::string_view TrimEnd(std::string_view text) {
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  return TrimEnd(text);
}

std::string Describe(LineRange range) {
  if (range.size() <= 1) return fmt::format("line {}", range.begin + 1);
  return fmt::format("lines {}-{}", range.begin + 1, range.end);
}

}  // namespace caret
