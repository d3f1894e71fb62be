#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/json_line.h"
#include "cli/terminal.h"
#include "cli/terminal_progress.h"
#include "context/docs/library.h"

namespace caret {
namespace {

constexpr size_t kSnippetLines = 8;
constexpr size_t kSnippetLineBytes = 200;

struct DocsFlags {
  DocsAddition addition;
  std::string name;
  std::vector<std::string> words;
  int limit = 5;
  bool json = false;
};

void PrintSet(const DocsSet& set, const DocsFlags& flags) {
  if (flags.json) {
    nlohmann::json line = {{"name", set.name},
                           {"source", set.source},
                           {"pages", set.pages},
                           {"bytes", set.bytes},
                           {"unix_seconds", set.unix_seconds}};
    if (!set.problem.empty()) line["problem"] = set.problem;
    return PrintJsonLine(line);
  }
  const std::string summary =
      !set.problem.empty()
          ? set.problem
          : fmt::format("{:>5} page{} {:>7}  {:%F}  {}", set.pages, set.pages == 1 ? ' ' : 's',
                        FormatBytes(set.bytes), fmt::localtime(set.unix_seconds), set.source);
  WriteToStandardOutput(StripControls(fmt::format("{:<20} {}\n", set.name, summary)));
}

int Add(const DocsFlags& flags) {
  TerminalProgress progress;
  const DocsSet set = UserDocs().Add(flags.addition, progress, InterruptToken());
  PrintSet(set, flags);
  if (!flags.json) {
    WriteToStandardError(fmt::format("Write @docs:{} in an instruction to use them.\n", set.name));
  }
  return kExitDone;
}

int List(const DocsFlags& flags) {
  const std::vector<DocsSet> sets = UserDocs().List();
  for (const DocsSet& set : sets) PrintSet(set, flags);
  if (sets.empty() && !flags.json) {
    WriteToStandardError("No docs have been added. Run: caret docs add DIR|URL\n");
  }
  return kExitDone;
}

int Remove(const DocsFlags& flags) {
  UserDocs().Remove(flags.name);
  if (flags.json) {
    PrintJsonLine({{"name", flags.name}, {"removed", true}});
  } else {
    WriteToStandardOutput(fmt::format("Removed {}\n", flags.name));
  }
  return kExitDone;
}

void PrintHit(const DocsHit& hit) {
  const std::string place = fmt::format("{}: {}, {}", hit.set, hit.origin, Describe(hit.lines));
  std::string text = Styled(STDOUT_FILENO, Style::kMagenta, StripControls(place)) + '\n';
  size_t shown = 0;
  for (const std::string_view line : Slice(hit.page->lines(), hit.lines)) {
    if (IsBlank(line) || shown++ >= kSnippetLines) continue;
    text += "  " + StripControls(TrimEnd(line.substr(0, kSnippetLineBytes))) + '\n';
  }
  WriteToStandardOutput(text + '\n');
}

int Search(const DocsFlags& flags) {
  const std::string query = fmt::format("{}", fmt::join(flags.words, " "));
  if (IsBlank(query)) throw Error(Code::kBadInput, "say what to search the docs for");
  TerminalProgress progress;
  const std::vector<DocsHit> hits =
      UserDocs().Search(query, flags.name, flags.limit, progress, InterruptToken());
  for (const DocsHit& hit : hits) {
    if (!flags.json) {
      PrintHit(hit);
      continue;
    }
    PrintJsonLine({{"name", hit.set},
                   {"origin", hit.origin},
                   {"start_line", hit.lines.begin + 1},
                   {"end_line", hit.lines.end},
                   {"score", hit.score},
                   {"text", JoinLines(Slice(hit.page->lines(), hit.lines))}});
  }
  return hits.empty() ? kExitRefused : kExitDone;
}

}  // namespace

void DeclareDocs(Command command) {
  const auto flags = std::make_shared<DocsFlags>();
  Command add = command.Subcommand("add", "Read and index a folder or a site, or refresh one");
  Command list = command.Subcommand("list", "Show the docs that were added (the default)");
  Command remove = command.Subcommand("remove", "Forget some docs");
  Command search = command.Subcommand("search", "Find passages, as @docs does");
  add.Argument("DIR|URL", flags->addition.source, "A folder, a file, or the top of a site's docs");
  add.Text("--name", "NAME", flags->addition.name, "For @docs:NAME; default: from the source");
  add.Number("--max-pages", 0, 100'000, flags->addition.max_pages,
             "Default: 500 of a site, 20,000 of a folder");
  remove.Argument("NAME", flags->name, "As 'list' shows it");
  search.OptionalArguments("QUERY", flags->words, "Words to look for");
  search.Text("--name", "NAME", flags->name, "Only in these docs");
  search.Number("-k", 1, 1000, flags->limit, "How many passages");
  for (Command each : {command, add, list, remove, search}) {
    each.Flag("--json", flags->json, "Print one JSON object a line");
  }
  command.OnRun([flags] { return List(*flags); });
  add.OnRun([flags] { return Add(*flags); });
  list.OnRun([flags] { return List(*flags); });
  remove.OnRun([flags] { return Remove(*flags); });
  search.OnRun([flags] { return Search(*flags); });
}

}  // namespace caret
