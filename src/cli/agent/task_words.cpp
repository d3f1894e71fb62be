#include "cli/agent/task_words.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>

#include "agent/permission_words.h"
#include "agent/shadow/best_of.h"
#include "base/error.h"
#include "cli/diff_view.h"
#include "cli/history_view.h"
#include "edit/lines.h"
#include "workspace/text_file.h"

namespace caret {
namespace {

constexpr size_t kMostDiffRows = 40;
constexpr size_t kMostOutputRows = 5;
constexpr size_t kMostFailureRows = 10;
constexpr size_t kLongestRowBytes = 2000;
constexpr int kGutterColumns = 4;

constexpr std::pair<std::string_view, std::string_view> kVerbs[] = {
    {"read_file", "Read"},      {"list_dir", "List"},          {"find_files", "Find"},
    {"grep", "Grep"},           {"codebase_search", "Search"}, {"edit_file", "Edit"},
    {"search_replace", "Edit"}, {"delete_file", "Delete"},     {"read_lints", "Lint"},
    {"run_command", "$"},       {"command_output", "Output"},  {"fetch_url", "Fetch"},
    {"todo_write", "To do"}};

std::string Gutter(Pen pen, std::string_view mark = "│") {
  return "  " + pen(Style::kDim, mark) + ' ';
}

std::string Counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string WithoutTabs(std::string_view drawn) {
  std::string spaced;
  for (const char byte : drawn) byte == '\t' ? spaced += "    " : spaced += byte;
  return spaced;
}

// Every row has our margin, so that none can pass for a line of our own, or for a new line.
std::string Framed(std::string_view drawn, Pen pen, int width) {
  std::string framed;
  for (const std::string& line : SplitRows(WithoutTabs(drawn))) {
    framed += JoinRows(WrapAnywhere(line, width - kGutterColumns), Gutter(pen), Gutter(pen, "↪"));
  }
  return framed;
}

std::string OnOneRow(std::string_view text) {
  const std::string_view trimmed = Trim(text);
  const std::string_view first = trimmed.substr(0, std::min(trimmed.find('\n'), kLongestRowBytes));
  return Harmless(first) + (first.size() < trimmed.size() ? " …" : "");
}

struct ShortDiff {
  std::string counts;
  std::string rows;
};

ShortDiff DrawShortDiff(const ChangedFile& change, int descriptor, int width) {
  const Pen pen = {UseColor(descriptor)};
  const FileDiff file = FileDiffOf(change);
  DrawnRows rows = SplitRows(WithoutTabs(DiffForTerminal(descriptor, {&file, 1})));
  const auto mark_of = [](const std::string& row) {
    return row.empty() ? ' ' : row[row.starts_with('\x1b') ? row.find('m') + 1 : 0];
  };
  rows.erase(rows.begin(), std::ranges::find(rows, '@', mark_of));
  ShortDiff diff;
  for (const char mark : {'+', '-'}) {
    if (const auto count = std::ranges::count(rows, mark, mark_of); count > 0) {
      diff.counts +=
          ' ' + pen(mark == '+' ? Style::kGreen : Style::kRed, fmt::format("{}{}", mark, count));
    }
  }
  if (!change.after) return diff;
  if (!change.before && !rows.empty()) rows.erase(rows.begin());
  if (rows.size() > kMostDiffRows) {
    const std::string rest = fmt::format("… {} more lines", rows.size() - kMostDiffRows + 1);
    rows.resize(kMostDiffRows);
    rows.back() = pen(Style::kDim, rest);
  }
  for (const std::string& row : rows) {
    diff.rows += Gutter(pen) + ClipRow(row, width - kGutterColumns) + '\n';
  }
  return diff;
}

// The tool ends its result with "[Exit status 1.]" and the sandbox's notes, each in brackets.
std::string DrawOutputEnd(const ToolResult& result, bool was_shown, Pen pen, int width) {
  Lines lines = SplitLines(TrimEnd(result.text));
  const std::string gutter = Gutter(pen);
  std::string notes;
  for (size_t count = 0; count < kMostFailureRows && !lines.empty(); ++count) {
    const std::string_view note = TrimEnd(lines.back());
    if (!note.starts_with('[') || !note.ends_with(".]")) break;
    lines.pop_back();
    if (note == "[Exit status 0.]") continue;
    const std::string words = pen(Style::kYellow, OnOneRow(note.substr(1, note.size() - 2)));
    notes.insert(0, JoinRows(WrapWords(words, width - kGutterColumns), gutter, gutter));
  }
  if (was_shown) return notes;
  const size_t most_rows = result.failed ? kMostFailureRows : kMostOutputRows;
  const size_t skipped = lines.size() > most_rows + 1 ? lines.size() - most_rows : 0;
  std::string drawn;
  if (skipped > 0) drawn = DrawOutputRow("… " + Counted(skipped, "line"), pen, width) + '\n';
  for (size_t i = skipped; i < lines.size(); ++i)
    drawn += DrawOutputRow(lines[i], pen, width) + '\n';
  return drawn + notes;
}

}  // namespace

FileDiff FileDiffOf(const ChangedFile& change) {
  FileDiff diff;
  if (change.before) diff.before = {change.path, *change.before};
  if (change.after) diff.after = {change.path, *change.after};
  return diff;
}

std::string WhyRefused(const ApprovalRequest& request) {
  return fmt::format("Refused without asking: to {} needs your approval. To allow it, {}.",
                     ActOf(request), RemedyOf(request));
}

std::string DrawCallTitle(const ShownCall& shown, Pen pen) {
  const auto* const verb =
      std::ranges::find(kVerbs, shown.call.name, [](const auto& row) { return row.first; });
  const std::string subject = OnOneRow(shown.subject);
  const bool has_verb = verb != std::end(kVerbs) && !(subject.empty() && verb->second == "$");
  return pen(Style::kBold, has_verb ? std::string(verb->second) : OnOneRow(shown.call.name)) +
         (subject.empty() ? "" : ' ' + subject);
}

std::string DrawCallEnd(const ShownCall& shown, const ToolResult& result, bool was_shown,
                        int descriptor, int width) {
  const Pen pen = {UseColor(descriptor)};
  std::string counts;
  std::string body;
  for (const ChangedFile& change : result.changes) {
    const ShortDiff diff = DrawShortDiff(change, descriptor, width);
    counts += diff.counts;
    body += diff.rows;
  }
  if (shown.kind == ToolKind::kCommand) {
    body = DrawOutputEnd(result, was_shown, pen, width);
  } else if (was_shown) {
    body.clear();
  } else if (result.todos) {
    body = DrawTodos(*result.todos, pen, width);
  } else if (result.failed) {
    DrawnRows rows = WrapWords(pen(Style::kDim, OnOneRow(result.text)), width - kGutterColumns);
    rows.resize(std::min<size_t>(rows.size(), 3));
    body = JoinRows(rows, Gutter(pen), Gutter(pen));
  }
  const std::string mark = result.failed ? pen(Style::kRed, "✗") : pen(Style::kGreen, "✓");
  return fmt::format("{} {}{}\n{}", mark,
                     ClipRow(DrawCallTitle(shown, pen), width - 2 - Columns(counts)), counts, body);
}

std::string DrawOutputRow(std::string_view line, Pen pen, int width) {
  line = TrimEnd(line);
  line.remove_prefix(line.rfind('\r') + 1);  // A progress bar shows its last state.
  return Gutter(pen) + pen(Style::kDim, ClipRow(Harmless(line.substr(0, kLongestRowBytes)),
                                                width - kGutterColumns));
}

std::string DrawTodos(std::span<const TodoItem> todos, Pen pen, int width) {
  // By TodoState.
  constexpr std::array kBoxes = {"  [ ] ", "  [>] ", "  [x] ", "  [-] "};
  constexpr std::array kCodes = {"", "1", "2", "2;9"};
  std::string drawn;
  for (const TodoItem& item : todos) {
    const auto state = static_cast<size_t>(item.state);
    drawn += JoinRows(WrapWords(pen.With(kCodes.at(state), OnOneRow(item.text)), width - 6),
                      kBoxes.at(state), "      ");
  }
  return drawn;
}

std::string DrawApproval(const ApprovalRequest& request, const std::string& command, int descriptor,
                         int width) {
  const Pen pen = {UseColor(descriptor)};
  std::vector<FileDiff> files;
  for (const ChangedFile& change : request.changes) files.push_back(FileDiffOf(change));
  std::string drawn = DrawWholeDiff(files, descriptor, width);
  std::string shown_command = request.detail.ends_with(command) ? "" : command;
  for (const Grant& grant : request.grants) {
    if (grant.kind == GrantKind::kCommand || grant.kind == GrantKind::kOutside ||
        grant.kind == GrantKind::kUnsandboxed) {
      shown_command = grant.subject;
    }
  }
  if (!shown_command.empty()) drawn += Framed("$ " + MakeVisible(shown_command), pen, width);
  if (request.detail != shown_command) drawn += Framed(MakeVisible(request.detail), pen, width);

  std::string question = WithoutTabs(MakeVisible(QuestionOf(request)));
  std::ranges::replace(question, '\n', ' ');
  const size_t rows = SplitRows(drawn).size();
  if (rows > kMostFailureRows && !shown_command.empty()) {
    question += fmt::format(" It takes {} rows.", rows);
  }
  return drawn + JoinRows(WrapWords(pen.With("1;33", question), width));
}

std::string DrawWholeDiff(std::span<const FileDiff> files, int descriptor, int width) {
  std::vector<FileDiff> visible;
  for (const FileDiff& file : files) {
    FileDiff text = file;
    try {
      for (std::optional<FileVersion>* const version : {&text.before, &text.after}) {
        if (*version) (*version)->bytes = MakeVisible(TextFile("", (*version)->bytes).text());
      }
      if (text.before && text.after && text.before->bytes == text.after->bytes) text = file;
    } catch (const Error&) {
      text = file;  // It is binary, and the diff says so.
    }
    for (std::optional<FileVersion>* const version : {&text.before, &text.after}) {
      if (*version) (*version)->path = MakeVisible((*version)->path);
    }
    visible.push_back(std::move(text));
  }
  return Framed(DiffForTerminal(descriptor, visible), {UseColor(descriptor)}, width);
}

std::string FormatSeconds(double seconds) {
  const auto whole = static_cast<int64_t>(seconds);
  return whole < 60 ? fmt::format("{} s", whole)
                    : fmt::format("{} min {} s", whole / 60, whole % 60);
}

std::string FormatCount(int64_t count) {
  const auto value = static_cast<double>(count);
  if (value < 1e3) return std::to_string(count);
  return value < 999'950 ? fmt::format("{:.1f}k", value / 1e3)
                         : fmt::format("{:.2f}M", value / 1e6);
}

std::string FormatDollars(double dollars) {
  return fmt::format("${:.{}f}", dollars, dollars < 0.1 ? 4 : 2);
}

std::string DrawUsage(const AgentUsage& usage) {
  std::string drawn = fmt::format("{} · {} tokens in", Counted(usage.turns, "turn"),
                                  FormatCount(usage.prompt_tokens));
  if (usage.cached_tokens > 0 && usage.prompt_tokens > 0) {
    drawn += fmt::format(" ({}% cached)", 100 * usage.cached_tokens / usage.prompt_tokens);
  }
  drawn += fmt::format(", {} out", FormatCount(usage.completion_tokens));
  if (usage.dollars.value_or(0) > 0) drawn += " · " + FormatDollars(*usage.dollars);
  return drawn;
}

// What matters most comes first, for a narrow screen.
std::string DrawStatus(const AgentStatus& status) {
  const AgentUsage& usage = status.usage;
  std::string drawn =
      fmt::format("{}{}", AgentModeName(status.mode), status.in_shadow ? " in a shadow" : "");
  if (usage.dollars.value_or(0) > 0 || status.max_dollars) {
    drawn += " · " + FormatDollars(usage.dollars.value_or(0));
    if (status.max_dollars) drawn += " of " + FormatDollars(*status.max_dollars);
  }
  if (usage.turns > 0) {
    drawn += fmt::format(" · {}% of context · {} tokens",
                         int64_t{100} * usage.context_tokens / std::max(status.context_length, 1),
                         FormatCount(usage.prompt_tokens + usage.completion_tokens));
  }
  return drawn + " · " + OnOneRow(status.model);
}

std::string DrawAttempt(const Attempt& attempt, Pen pen, int width) {
  std::string drawn =
      fmt::format("Attempt {}: {} changed", attempt.number, Counted(attempt.changed_lines, "line"));
  if (attempt.tests) {
    drawn += ", " + (attempt.tests->passed ? pen(Style::kGreen, "the tests pass")
                                           : pen(Style::kRed, "the tests fail"));
  }
  if (attempt.promise) drawn += fmt::format(", its steps promise {:.0f}%", 100 * *attempt.promise);
  if (!attempt.altered_tests.empty()) {
    drawn += ", " + pen(Style::kYellow, "it altered " + Harmless(NameSome(attempt.altered_tests)));
  }
  if (!attempt.outcome.reason.empty()) drawn += "; " + OnOneRow(attempt.outcome.reason);
  drawn = JoinRows(WrapWords(drawn, width - 2), "", "  ");
  if (!attempt.tests || attempt.tests->passed) return drawn;
  return drawn + DrawOutputEnd({attempt.tests->output}, false, pen, width);
}

std::string DrawConversation(const StoredConversation& stored, Pen pen, int width) {
  const std::string time = fmt::format("{:%F %R}", fmt::localtime(stored.unix_seconds));
  return ClipRow(pen(Style::kDim, time) + "  " + OnOneRow(stored.title), width) + '\n';
}

}  // namespace caret
