#include "cli/grep_flags.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/ascii.h"
#include "base/error.h"
#include "base/file.h"
#include "index/grep/pattern/regex.h"
#include "index/grep/text_decoder.h"

namespace caret {
namespace {

constexpr std::string_view kMore = "Run 'caret grep --help' for more.";

struct Reading : GrepFlags {
  std::string flag;   // The one at hand, as it was typed,
  std::string value;  // and its value.
  std::vector<std::string> pattern_files;
  bool smart_case = false;
  int unrestricted = 0;
  uint32_t context = 0;
  std::optional<uint32_t> before;
  std::optional<uint32_t> after;

  RegexQuery& query() { return request.query; }
  GrepOptions& options() { return request.options; }
  FilterOptions& filter() { return request.filter; }

  uint32_t Number() const {
    const std::optional<uint64_t> number = ParseUnsigned(value);
    if (!number) throw Error(Code::kBadInput, "{} takes a whole number, not '{}'", flag, value);
    return std::min<uint64_t>(*number, INT32_MAX);
  }
  void SetCase(char letter) {
    query().ignore_case = letter == 'i';
    smart_case = letter == 'S';
  }
  void SetBounds(char letter) {
    query().whole_words = letter == 'w';
    options().whole_lines = letter == 'x';
  }
  void SetContext() {
    std::error_code ignored;
    if (ParseUnsigned(value) || !std::filesystem::is_directory(value, ignored)) {
      context = Number();
    } else if (chdir(value.c_str()) != 0) {
      throw SystemError("change to", value);
    }
  }
  void SetColor() {
    if (value != "auto" && value != "never" && value != "always" && value != "ansi") {
      throw Error(Code::kBadInput, "--color takes auto, always or never, not '{}'", value);
    }
    color = value == "auto" ? std::nullopt : std::optional(value != "never");
  }
  void SetSort() {
    if (value != "path" && value != "none") {
      throw Error(Code::kBadInput, "--sort takes path or none, not '{}'", value);
    }
    sorted = value == "path";
  }
  void Unrestrict() {
    filter().no_ignore = true;
    filter().hidden |= ++unrestricted > 1;
  }
  void ForVim() {
    each_match = columns = true;
    with_path = true;
    heading = false;
  }
};

struct FlagRow {
  char letter;
  std::string_view name;
  std::string_view placeholder;  // Empty if it takes no value.
  std::string_view help;         // Empty if it is accepted only for habit's sake.
  void (*apply)(Reading& r);
};

// clang-format off
constexpr FlagRow kFlags[] = {
    {'e', "regexp", "PATTERN", "A pattern, even one that starts with a dash; repeatable",
     [](Reading& r) { r.query().patterns.push_back(r.value); }},
    {'f', "file", "FILE", "Patterns, one a line",
     [](Reading& r) { r.pattern_files.push_back(r.value); }},
    {'F', "fixed-strings", "", "Patterns are plain text",
     [](Reading& r) { r.query().fixed_strings = true; }},
    {'i', "ignore-case", "", "Ignore case", [](Reading& r) { r.SetCase('i'); }},
    {'S', "smart-case", "", "Ignore case, unless a pattern has a capital",
     [](Reading& r) { r.SetCase('S'); }},
    {'s', "case-sensitive", "", "Heed case (the default)", [](Reading& r) { r.SetCase('s'); }},
    {'w', "word-regexp", "", "Match whole words", [](Reading& r) { r.SetBounds('w'); }},
    {'x', "line-regexp", "", "Match whole lines", [](Reading& r) { r.SetBounds('x'); }},
    {'v', "invert-match", "", "Select the lines that do not match",
     [](Reading& r) { r.options().invert = true; }},
    {'m', "max-count", "N", "At most so many lines from each file",
     [](Reading& r) { r.options().max_lines_per_file = r.Number(); }},
    {'g', "glob", "GLOB", "Only paths that fit, or with ! those that do not; repeatable",
     [](Reading& r) { r.filter().globs.push_back(r.value); }},
    {0, "iglob", "GLOB", "The same, ignoring case",
     [](Reading& r) { r.filter().caseless_globs.push_back(r.value); }},
    {'t', "type", "TYPE", "Only files of this type, such as py or cpp",
     [](Reading& r) { r.filter().types.push_back(r.value); }},
    {'T', "type-not", "TYPE", "No files of this type",
     [](Reading& r) { r.filter().unwanted_types.push_back(r.value); }},
    {'.', "hidden", "", "Hidden files too", [](Reading& r) { r.filter().hidden = true; }},
    {'u', "unrestricted", "", "Ignored files too; twice, hidden ones as well",
     [](Reading& r) { r.Unrestrict(); }},
    {'a', "text", "", "Binary files too", [](Reading& r) { r.options().binary_as_text = true; }},
    {'A', "after-context", "N", "Show lines after each match",
     [](Reading& r) { r.after = r.Number(); }},
    {'B', "before-context", "N", "Show lines before each match",
     [](Reading& r) { r.before = r.Number(); }},
    {'C', "context", "N", "Show lines around each match", [](Reading& r) { r.SetContext(); }},
    {'o', "only-matching", "", "Print each match, and not its line",
     [](Reading& r) { r.only_matching = true; }},
    {'l', "files-with-matches", "", "Print the paths of files that match",
     [](Reading& r) { r.mode = GrepMode::kFilesWith; }},
    {0, "files-without-match", "", "Print the paths of those that do not",
     [](Reading& r) { r.mode = GrepMode::kFilesWithout; }},
    {'c', "count", "", "Count the matching lines of each file",
     [](Reading& r) { r.mode = GrepMode::kCountLines; }},
    {0, "count-matches", "", "Count the matches of each file",
     [](Reading& r) { r.mode = GrepMode::kCountMatches; }},
    {0, "json", "", "Print ripgrep's JSON messages", [](Reading& r) { r.mode = GrepMode::kJson; }},
    {'q', "quiet", "", "Print nothing, and stop at a match", [](Reading& r) { r.quiet = true; }},
    {'n', "line-number", "", "Print line numbers (the default)",
     [](Reading& r) { r.options().number_lines = true; }},
    {'N', "no-line-number", "", "Do not", [](Reading& r) { r.options().number_lines = false; }},
    {'H', "with-filename", "", "Print the path, even of a lone file",
     [](Reading& r) { r.with_path = true; }},
    {'I', "no-filename", "", "Print no paths", [](Reading& r) { r.with_path = false; }},
    {0, "heading", "", "Print each path above its lines, as on a terminal",
     [](Reading& r) { r.heading = true; }},
    {0, "no-heading", "", "Print it on each line, as in a pipe",
     [](Reading& r) { r.heading = false; }},
    {0, "column", "", "Print the first match's column", [](Reading& r) { r.columns = true; }},
    {0, "vimgrep", "", "Print path:line:column:text for each match",
     [](Reading& r) { r.ForVim(); }},
    {'0', "null", "", "End each path with a NUL", [](Reading& r) { r.null_after_path = true; }},
    {0, "color", "WHEN", "auto, always or never", [](Reading& r) { r.SetColor(); }},
    {0, "sort", "path", "Print files in order, once all are searched",
     [](Reading& r) { r.SetSort(); }},
    {0, "no-messages", "", "Say nothing of files that cannot be read",
     [](Reading& r) { r.no_messages = true; }},
    {0, "no-index", "", "Scan every file, and start no daemon",
     [](Reading& r) { r.no_index = true; }},
    {'j', "threads", "N", "By default, one for each CPU",
     [](Reading& r) { r.request.threads = static_cast<int>(std::min(r.Number(), 256U)); }},
    {0, "files", "", "List the files that would be searched",
     [](Reading& r) { r.mode = GrepMode::kFiles; }},
    {0, "type-list", "", "List the types", [](Reading& r) { r.mode = GrepMode::kTypes; }},
    {'h', "help", "", "Print this help and exit", [](Reading& r) { r.mode = GrepMode::kHelp; }},
    {0, "no-ignore", "", "", [](Reading& r) { r.filter().no_ignore = true; }},
    {0, "no-hidden", "", "", [](Reading& r) { r.filter().hidden = false; }},
    {0, "sort-files", "", "", [](Reading& r) { r.sorted = true; }},
    {0, "no-config", "", "", [](Reading&) {}},
    {'r', "recursive", "", "", [](Reading&) {}},
};
// clang-format on

template <class Key>
const FlagRow& FindFlag(const Reading& reading, Key FlagRow::* key, Key wanted) {
  const FlagRow* row = std::ranges::find(kFlags, wanted, key);
  if (row != std::end(kFlags)) return *row;
  throw Error(Code::kBadInput,
              "unknown option '{}'; put -e before a pattern that starts with a dash\n{}",
              reading.flag, kMore);
}

// `later` loses its first word if that is the value.
void Apply(const FlagRow& row, std::optional<std::string_view> attached,
           std::span<char* const>& later, Reading& reading) {
  if (row.placeholder.empty()) {
    if (attached) throw Error(Code::kBadInput, "{} takes no value", reading.flag);
  } else if (attached) {
    reading.value = *attached;
  } else if (later.empty()) {
    throw Error(Code::kBadInput, "{} needs a value: {}\n{}", reading.flag, row.placeholder, kMore);
  } else {
    reading.value = later.front();
    later = later.subspan(1);
  }
  row.apply(reading);
}

void ReadLongFlag(std::string_view word, std::span<char* const>& later, Reading& reading) {
  const size_t sign = word.find('=');
  reading.flag = word.substr(0, sign);
  Apply(FindFlag(reading, &FlagRow::name, word.substr(0, sign).substr(2)),
        sign == std::string_view::npos ? std::nullopt : std::optional(word.substr(sign + 1)), later,
        reading);
}

void ReadLetters(std::string_view letters, std::span<char* const>& later, Reading& reading) {
  while (!letters.empty()) {
    reading.flag = {'-', letters.front()};
    const FlagRow& row = FindFlag(reading, &FlagRow::letter, letters.front());
    letters.remove_prefix(1);
    if (!row.placeholder.empty() && !letters.empty()) {
      return Apply(row, letters.substr(letters.starts_with('=') ? 1 : 0), later, reading);
    }
    Apply(row, std::nullopt, later, reading);
  }
}

void ReadPatterns(Reading& reading) {
  std::vector<std::string>& patterns = reading.query().patterns;
  if (patterns.empty() && reading.pattern_files.empty()) {
    if (reading.paths.empty()) throw Error(Code::kBadInput, "PATTERN is required\n{}", kMore);
    patterns.push_back(std::move(reading.paths.front()));
    reading.paths.erase(reading.paths.begin());
  }
  for (const std::string& path : reading.pattern_files) {
    const std::string bytes = ReadFile(path == "-" ? kStandardInputPath : path, 16 * kMaxRegexSize);
    std::string storage;
    for (std::string_view rest = SearchedText(bytes, storage); !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      patterns.emplace_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    }
  }
  if (reading.smart_case) reading.query().ignore_case = IsAllLowerCase(reading.query());
}

}  // namespace

GrepFlags ReadGrepFlags(std::span<char* const> words) {
  Reading reading;
  while (!words.empty() && reading.mode != GrepMode::kHelp) {
    const std::string_view word = words.front();
    words = words.subspan(1);
    if (word == "--") break;
    if (word.starts_with("--")) {
      ReadLongFlag(word, words, reading);
    } else if (word.starts_with('-') && word != "-") {
      ReadLetters(word.substr(1), words, reading);
    } else {
      reading.paths.emplace_back(word);
    }
  }
  reading.paths.insert(reading.paths.end(), words.begin(), words.end());
  if (reading.mode < GrepMode::kFiles) ReadPatterns(reading);
  GrepOptions& options = reading.options();
  if (reading.mode == GrepMode::kCountLines && reading.only_matching) {
    reading.mode = GrepMode::kCountMatches;
  }
  if (reading.mode == GrepMode::kCountMatches && options.invert)
    reading.mode = GrepMode::kCountLines;
  if (reading.mode <= GrepMode::kJson && !reading.quiet) {
    options.lines_before = reading.before.value_or(reading.context);
    options.lines_after = reading.after.value_or(reading.context);
  } else {
    options.number_lines = false;
  }
  return reading;
}

std::string GrepHelp() {
  std::string help =
      "Find the lines that match a regex, as ripgrep does\n"
      "Usage: caret grep [OPTIONS] PATTERN [PATH...]\n\n"
      "With no PATH, the current folder is searched. A PATH of - is standard input.\n\nOptions:\n";
  for (const FlagRow& row : kFlags) {
    if (row.help.empty()) continue;
    const std::string letter = row.letter == 0 ? "" : std::string{'-', row.letter, ','};
    help += fmt::format("  {:<28}{}\n", fmt::format("{}--{} {}", letter, row.name, row.placeholder),
                        row.help);
  }
  return help;
}

}  // namespace caret
