#include "agent/review/risks.h"

#include <algorithm>
#include <map>

#include "base/error.h"

namespace caret {
namespace {

// Reads the hunk's own rows, which are "+12|code", " 13|code" and "-|code" after a heading.
std::optional<HunkRisk> RiskOf(const ReviewHunk& hunk, MarkingModel& detector,
                               const std::stop_token& stop) {
  std::string code;
  std::vector<bool> is_changed;
  bool follows_removal = false;
  for (const std::string_view row : SplitLines(hunk.text)) {
    if (row.starts_with('-')) follows_removal = true;
    if (!row.starts_with('+') && !row.starts_with(' ')) continue;
    code += row.substr(row.find('|') + 1);
    is_changed.push_back(std::exchange(follows_removal, false) || row.starts_with('+'));
  }
  if (follows_removal && !is_changed.empty()) is_changed.back() = true;
  const std::vector<double> marks = detector.MarksOfLines(code, stop);
  std::optional<HunkRisk> highest;
  for (size_t i = 0; i < std::min({is_changed.size(), marks.size(), hunk.lines.size()}); ++i) {
    if (is_changed[i] && (!highest || marks[i] > highest->risk)) {
      highest = {hunk.change->path, hunk.lines, hunk.lines.begin + i, marks[i]};
    }
  }
  return highest;
}

}  // namespace

std::vector<HunkRisk> RankHunks(std::vector<ReviewHunk>& hunks, MarkingModel& detector,
                                Progress& progress, const std::stop_token& stop) {
  std::vector<HunkRisk> risks;
  std::multimap<double, ReviewHunk, std::greater<>> ranked;
  uint64_t done_bytes = 0;
  uint64_t total_bytes = 0;
  for (const ReviewHunk& hunk : hunks) total_bytes += hunk.text.size();
  for (ReviewHunk& hunk : hunks) {
    const std::optional<HunkRisk> risk = RiskOf(hunk, detector, stop);
    if (stop.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
    if (risk) risks.push_back(*risk);
    progress.Advance("Ranking the hunks", done_bytes += hunk.text.size(), total_bytes);
    ranked.emplace(risk ? risk->risk : 0, std::move(hunk));
  }
  hunks.clear();
  for (auto& [risk, hunk] : ranked) hunks.push_back(std::move(hunk));
  std::ranges::stable_sort(risks, std::greater(), &HunkRisk::risk);
  return risks;
}

}  // namespace caret
