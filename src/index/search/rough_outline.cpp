#include "index/search/rough_outline.h"

#include <algorithm>
#include <optional>

#include "base/ascii.h"
#include "base/utf8.h"
#include "edit/words.h"
#include "index/search/clean_text.h"

namespace caret {
namespace {

using enum DefinitionKind;

constexpr size_t kMaxHeadingBytes = 120;

struct Keywords {
  std::string_view list;
  DefinitionKind kind;
};

constexpr Keywords kKeywords[] = {
    {"fun func function fn def defp defmacro defn defun sub proc procedure subroutine rpc",
     kFunction},
    {"class struct object record message contract actor table TABLE", kClass},
    {"interface trait protocol service", kInterface},
    {"enum", kEnum},
    {"extension impl", kImplementation},
    {"module defmodule", kModule},
};
constexpr std::string_view kModifiers =
    "public private protected internal static final abstract open override export pub local async "
    "suspend inline sealed data case mutating fileprivate default extern operator implicit "
    "readonly enum class create CREATE";
constexpr std::string_view kStatements =
    "if else for foreach while switch return catch do try new case when match await throw";

struct Heading {
  DefinitionKind kind;
  std::string_view name;  // May be qualified.
};

std::string_view LeadingName(std::string_view text) {
  text = text.substr(0, kMaxHeadingBytes);
  const auto end = std::ranges::find_if(
      text, [](char byte) { return !IsWordByte(byte) && byte != '.' && byte != ':'; });
  text = text.substr(0, end - text.begin());
  return Strip(text.substr(0, text.size() - IncompleteUtf8Suffix(text)), "", ".:");
}

std::optional<Heading> ByKeyword(std::string_view line) {
  std::optional<Heading> found;
  for (std::string_view word; !(word = FirstWord(line)).empty();) {
    line.remove_prefix(word.size());
    if (!line.starts_with(' ')) break;
    line = TrimAscii(line);
    for (const Keywords& keywords : kKeywords) {
      if (IsAmong(word, keywords.list)) found = {keywords.kind, LeadingName(line)};
    }
    if (!IsAmong(word, kModifiers)) break;
  }
  return found && !found->name.empty() ? found : std::nullopt;
}

// `rest` is the text after the line.
std::optional<Heading> ByBrace(std::string_view line, std::string_view rest) {
  if (!line.ends_with('{') && !(line.ends_with(')') && TrimAscii(TakeLine(rest)) == "{")) return {};
  const size_t parenthesis = line.find('(');
  const std::string_view head = TrimAscii(line.substr(0, parenthesis));
  const size_t space = head.find_last_of(" *&");
  if (parenthesis == line.npos || space == head.npos || head.find_first_of("=}\"") != head.npos ||
      IsAmong(FirstWord(head), kStatements)) {
    return {};
  }
  const std::string_view name = LeadingName(head.substr(space + 1));
  return name.empty() ? std::nullopt : std::optional<Heading>({kFunction, name});
}

std::optional<Heading> HeadingOf(std::string_view line, std::string_view rest) {
  if (line.starts_with("#define")) {
    const std::string_view name = FirstWord(TrimAscii(line.substr(7)));
    return name.empty() ? std::nullopt : std::optional<Heading>({kMacro, name});
  }
  if (line.ends_with(';') && line.find('{') == line.npos) return {};
  const std::optional<Heading> braced = ByBrace(line, rest);
  const std::optional<Heading> named = ByKeyword(line);
  if (!braced || !named) return braced ? braced : named;
  // `struct S* make() {` is a function, but `class C(x: Int) {` is not.
  return named->name == braced->name || Says(line, "class") ? named : braced;
}

bool LeadsDefinition(std::string_view line) {
  return line.starts_with("//") || line.starts_with("/*") || line.starts_with("--") ||
         line.starts_with("# ") || line == "#" || line[0] == '*' || line[0] == '@' ||
         line[0] == ';' || line[0] == '%';
}

void ExtendTo(const Extent& line, Definition& definition) {
  for (Extent* extent : {&definition.code, &definition.decorated, &definition.whole}) {
    extent->end_byte = line.end_byte;
    extent->end_line = line.end_line;
  }
}

Definition Begin(const Heading& heading, const Extent& line, const Extent& lead,
                 const Definition* parent) {
  Definition definition = {.kind = heading.kind, .has_body = heading.kind != kMacro};
  const size_t dot = heading.name.find_last_of(".:");
  definition.name = heading.name.substr(dot + 1);
  if (parent) definition.scope = DottedName(parent->scope, parent->name);
  if (dot != heading.name.npos) {
    definition.scope = DottedName(definition.scope, Strip(heading.name.substr(0, dot), "", ":"));
  }
  if (definition.kind == kFunction && parent && parent->kind != kFunction &&
      parent->kind != kMethod && parent->kind != kModule) {
    definition.kind = kMethod;
  }
  definition.code = definition.decorated = line;
  definition.whole = lead;
  ExtendTo(line, definition);
  return definition;
}

bool IsUnderline(std::string_view line) {
  return line.size() >= 3 && std::string_view("=-~^*").find(line[0]) != line.npos &&
         line.find_first_not_of(line[0]) == line.npos;
}

}  // namespace

std::string DottedName(std::string_view scope, std::string_view name) {
  return std::string(scope).append(scope.empty() || name.empty() ? "" : ".").append(name);
}

std::vector<Definition> OutlineByIndentation(std::string_view text) {
  struct Open {
    Definition* definition;
    size_t indentation;
  };
  std::vector<Definition> outline;
  std::vector<Open> open;
  Extent lead;  // The first of the comments and decorators just above, or else this line.
  bool has_lead = false;
  std::string_view rest = text;
  for (size_t number = 0; !rest.empty(); ++number) {
    const size_t begin = text.size() - rest.size();
    const std::string_view raw = TakeLine(rest);
    const std::string_view line = TrimAscii(raw);
    if (line.empty()) {
      has_lead = false;
      continue;
    }
    const Extent extent = {begin, begin + raw.size(), number, number + 1};
    const size_t indentation = line.data() - raw.data();
    const bool continues = line[0] == '{' || line[0] == ')' || line[0] == '}' ||
                           IsAmong(FirstWord(line), "end begin where");
    while (!open.empty() && indentation + continues <= open.back().indentation) open.pop_back();
    for (const Open& each : open) ExtendTo(extent, *each.definition);

    if (!has_lead) lead = extent;
    has_lead = LeadsDefinition(line);
    if (has_lead) continue;
    const std::optional<Heading> heading = HeadingOf(line, rest);
    if (heading && open.size() < kMaxOutlineDepth) {
      // A vector grows only once all that point into it are closed.
      Definition* parent = open.empty() ? nullptr : open.back().definition;
      Definition definition = Begin(*heading, extent, lead, parent);
      open.push_back({&(parent ? parent->children : outline).emplace_back(std::move(definition)),
                      indentation});
    }
  }
  return outline;
}

std::vector<Definition> OutlineByHeadings(std::string_view text) {
  std::vector<Definition> sections;
  std::vector<std::pair<size_t, std::string_view>> above;  // Levels and titles.
  std::string underlines;                                  // In the order that they first appear.
  std::string_view fence;
  bool after_break = true;
  std::string_view rest = text;
  for (size_t number = 0; !rest.empty(); ++number) {
    const size_t begin = text.size() - rest.size();
    const std::string_view line = TakeLine(rest);
    const std::string_view trimmed = TrimAscii(line);
    const Extent extent = {begin, begin + line.size(), number, number + 1};
    std::string_view ahead = rest;
    const std::string_view next = TrimAscii(TakeLine(ahead));

    size_t level = 0;
    if (!fence.empty()) {
      if (trimmed.starts_with(fence)) fence = {};
    } else if (trimmed.starts_with("```") || (trimmed.starts_with("~~~") && after_break)) {
      fence = trimmed.substr(0, trimmed.find_first_not_of(trimmed[0]));
      if (trimmed.find(fence, fence.size()) != trimmed.npos) fence = {};
    } else if (const size_t marks = line.find_first_not_of(line.starts_with('=') ? '=' : '#');
               marks >= 1 && marks <= 6 && line[marks] == ' ') {
      level = marks;
    } else if (after_break && !trimmed.empty() && !IsUnderline(trimmed) && IsUnderline(next)) {
      if (underlines.find(next[0]) == underlines.npos) underlines += next[0];
      level = underlines.find(next[0]) + 1;
    }
    after_break = trimmed.empty() || IsUnderline(trimmed);

    const std::string_view title = Strip(trimmed, "#= ", "#= ");
    if (level > 0 && !title.empty() && title.size() <= kMaxHeadingBytes) {
      while (!above.empty() && above.back().first >= level) above.pop_back();
      Definition& section = sections.emplace_back(
          Definition{.kind = kModule, .name = std::string(title), .has_body = true});
      for (const auto& [outer_level, outer] : above)
        section.scope = DottedName(section.scope, outer);
      section.code = section.decorated = section.whole = extent;
      above.emplace_back(level, title);
    } else if (!sections.empty() && !trimmed.empty()) {
      ExtendTo(extent, sections.back());
    }
  }
  return sections;
}

}  // namespace caret
