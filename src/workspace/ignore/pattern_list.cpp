#include "workspace/ignore/pattern_list.h"

#include <array>
#include <cstring>
#include <ranges>

#include "base/error.h"
#include "edit/lines.h"

namespace caret {
namespace {

// A line is filed under the longest of these that its fixed ending has: a whole name in a long
// generated list, or an extension.
constexpr std::array<size_t, 2> kEndingBytes = {8, 2};

uint64_t Ending(std::string_view text, size_t bytes) {
  uint64_t ending = 0;
  std::memcpy(&ending, text.data() + text.size() - bytes, bytes);
  return ending;
}

bool Shed(std::string_view& line, char first) {
  if (!line.starts_with(first)) return false;
  line.remove_prefix(1);
  return true;
}

}  // namespace

void PatternList::Add(std::string_view line, GlobSyntax syntax) {
  if (!line.ends_with("\\ ")) line = TrimEnd(line);
  if (line.empty() || line.starts_with('#')) return;
  const bool excepts = Shed(line, '!');
  const bool rooted = Shed(line, '/');
  const bool folders_only = line.ends_with('/');
  if (folders_only) line.remove_suffix(line.ends_with("\\/") ? 2 : 1);

  std::string pattern(line);
  if (!rooted && line.find('/') == std::string_view::npos) pattern.insert(0, "**/");
  if (pattern.ends_with("/**")) pattern += "/*";
  try {
    lines_.push_back({PathGlob(pattern, syntax), excepts, folders_only});
  } catch (const Error&) {
    PathGlob(line, syntax).suffix();  // Throws the same, but of the pattern as it was written.
    throw;
  }
  lists_any_ |= !excepts;

  const std::string& suffix = lines_.back().glob.suffix();
  for (const size_t bytes : kEndingBytes) {
    if (suffix.size() < bytes) continue;
    by_ending_[Ending(suffix, bytes)].push_back(lines_.size() - 1);
    return;
  }
  open_ended_.push_back(lines_.size() - 1);
}

Listed PatternList::Find(std::string_view path, EntryKind kind) const {
  if (lines_.empty()) return Listed::kNo;
  const Line* last = nullptr;
  const auto try_lines = [&](const std::vector<uint32_t>& numbers) {
    for (const uint32_t number : std::views::reverse(numbers)) {
      const Line& line = lines_[number];
      if (last != nullptr && &line <= last) return;
      if ((!line.folders_only || kind == EntryKind::kFolder) && line.glob.Matches(path)) {
        last = &line;
      }
    }
  };
  for (const size_t bytes : kEndingBytes) {
    if (path.size() < bytes) continue;
    const auto found = by_ending_.find(Ending(path, bytes));
    if (found != by_ending_.end()) try_lines(found->second);
  }
  try_lines(open_ended_);
  if (last == nullptr) return Listed::kNo;
  return last->excepts ? Listed::kExcepted : Listed::kYes;
}

}  // namespace caret
