#include "agent/review/parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "base/utf8.h"
#include "context/around.h"
#include "edit/diff.h"

namespace caret {
namespace {

constexpr size_t kLinesAround = 6;
constexpr size_t kLongestWholeFunction = 80;
constexpr size_t kLongestLineBytes = 1000;

// A row of a hunk, and the line of the newer version that it is or comes before.
struct Row {
  size_t line;
  std::string text;
};

Row RowOf(char mark, size_t line, std::string_view text) {
  const std::string number = mark == '-' ? "" : std::to_string(line + 1);
  if (text.size() <= kLongestLineBytes) return {line, fmt::format("{}{}|{}", mark, number, text)};
  return {line, fmt::format("{}{}|{} [cut]\n", mark, number,
                            ReplaceInvalidUtf8(text.substr(0, kLongestLineBytes)))};
}

void AddNames(const ContextText& file, LineRange lines, std::vector<std::string>& names) {
  for (const Definition* const definition : DefinitionsAround(file, lines)) {
    if (!definition->name.empty()) names.push_back(definition->name);
  }
}

class FileCutter {
 public:
  FileCutter(const ReviewedChange& change, int most_tokens, const TokenCounter& count)
      : change_(change),
        before_(change.path, change.before.value_or("")),
        after_(change.path, change.after.value_or("")),
        most_tokens_(most_tokens),
        count_(count) {}

  std::vector<ReviewHunk> Cut() && {
    const std::vector<Change> changes = DiffLines(before_.lines(), after_.lines());
    // The text of a deleted file may have gone to a private place, and holds no new bug.
    if (!change_.after || changes.empty()) {
      ReviewHunk hunk = {&change_, {}, Heading()};
      if (!change_.after) AddNames(before_, before_.all(), hunk.names);
      if (!change_.old_path.empty()) hunk.names = {std::filesystem::path(change_.old_path).stem()};
      return {hunk};
    }
    for (std::span<const Change> rest = changes; !rest.empty();) {
      LineRange shown = Widened(rest.front().after);
      size_t taken = 1;
      for (; taken < rest.size() && rest[taken].after.begin <= shown.end + kLinesAround; ++taken) {
        shown.end = std::max(shown.end, Widened(rest[taken].after).end);
      }
      if (!hunks_.empty()) shown.begin = std::max(shown.begin, hunks_.back().lines.end);
      const size_t first = hunks_.size();
      Add(RowsOf(rest.first(taken), shown));
      for (const Change& change : rest.first(taken)) Name(change, first);
      rest = rest.subspan(taken);
    }
    return std::move(hunks_);
  }

 private:
  std::string Heading() const {
    const std::string state = !change_.after    ? " (deleted)"
                              : !change_.before ? " (new)"
                              : change_.old_path.empty()
                                  ? ""
                                  : fmt::format(" (renamed from {})", change_.old_path);
    return ReplaceInvalidUtf8(fmt::format("=== {}{}\n", change_.path, state));
  }

  LineRange Widened(LineRange lines) const {
    LineRange shown = {lines.begin - std::min(lines.begin, kLinesAround),
                       std::min(lines.end + kLinesAround, after_.lines().size())};
    for (const Definition* const definition : DefinitionsAround(after_, lines)) {
      const Extent& whole = definition->whole;
      if (whole.end_line - whole.begin_line > kLongestWholeFunction) continue;
      shown = {std::min(shown.begin, whole.begin_line), std::max(shown.end, whole.end_line)};
    }
    shown.end = std::min(shown.end, after_.lines().size());
    return shown;
  }

  std::vector<Row> RowsOf(std::span<const Change> changes, LineRange shown) const {
    std::vector<Row> rows;
    size_t line = shown.begin;
    const auto add_until = [&](char mark, size_t end) {
      for (; line < end; ++line) rows.push_back(RowOf(mark, line, after_.lines()[line]));
    };
    for (const Change& change : changes) {
      add_until(' ', change.after.begin);
      for (const std::string_view gone : Slice(before_.lines(), change.before)) {
        rows.push_back(RowOf('-', line, gone));
      }
      add_until('+', change.after.end);
    }
    add_until(' ', shown.end);
    return rows;
  }

  // What is too long is halved, after a blank line if one is near the middle.
  void Add(std::span<const Row> rows) {
    constexpr size_t kMostBytesOfToken = 16;
    std::string text = Heading();
    for (const Row& row : rows) text += row.text;
    if (rows.size() == 1 || (text.size() / kMostBytesOfToken < static_cast<size_t>(most_tokens_) &&
                             count_(text) <= most_tokens_)) {
      const size_t end = rows.back().line + (rows.back().text.starts_with('-') ? 0 : 1);
      hunks_.push_back({&change_, {rows.front().line, end}, std::move(text)});
      return;
    }
    size_t cut = rows.size() / 2;
    for (size_t i = cut; i < rows.size() * 3 / 4; ++i) {
      const std::string& next = rows[i + 1].text;
      if (!rows[i].text.ends_with("|\n")) continue;
      cut = i + 1;
      if (std::isspace(static_cast<unsigned char>(next[next.find('|') + 1])) == 0) break;
    }
    Add(rows.first(cut));
    Add(rows.subspan(cut));
  }

  void Name(const Change& change, size_t first_hunk) {
    bool is_first = true;
    for (ReviewHunk& hunk : std::span(hunks_).subspan(first_hunk)) {
      if (hunk.lines.end < change.after.begin || hunk.lines.begin > change.after.end) continue;
      if (std::exchange(is_first, false) && !change.before.empty()) {
        AddNames(before_, change.before, hunk.names);
      }
      AddNames(after_,
               {std::max(hunk.lines.begin, change.after.begin),
                std::min(hunk.lines.end, change.after.end)},
               hunk.names);
    }
  }

  const ReviewedChange& change_;
  const ContextText before_;
  const ContextText after_;
  const int most_tokens_;
  const TokenCounter& count_;
  std::vector<ReviewHunk> hunks_;
};

}  // namespace

std::vector<ReviewHunk> CutIntoHunks(std::span<const ReviewedChange> changes, int most_tokens,
                                     const TokenCounter& count) {
  std::vector<ReviewHunk> hunks;
  for (const ReviewedChange& change : changes) {
    std::ranges::move(FileCutter(change, most_tokens, count).Cut(), std::back_inserter(hunks));
  }
  return hunks;
}

std::vector<ReviewPart> PackIntoParts(std::vector<ReviewHunk> hunks, int most_tokens,
                                      const TokenCounter& count) {
  std::vector<ReviewPart> parts;
  int room = 0;
  for (ReviewHunk& hunk : hunks) {
    const int tokens = count(hunk.text);
    if (parts.empty() || tokens > room) {
      parts.emplace_back();
      room = most_tokens;
    }
    room -= tokens;
    parts.back().push_back(std::move(hunk));
  }
  return parts;
}

std::string ShowPart(const ReviewPart& part, int pass) {
  std::vector<const ReviewHunk*> hunks;
  for (const ReviewHunk& hunk : part) hunks.push_back(&hunk);
  if (pass == 1) std::ranges::reverse(hunks);
  if (pass > 1) std::ranges::shuffle(hunks, std::mt19937(pass));
  std::string text;
  for (const ReviewHunk* const hunk : hunks) text += hunk->text;
  return text;
}

}  // namespace caret
