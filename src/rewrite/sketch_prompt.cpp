#include "rewrite/sketch_prompt.h"

#include <fmt/core.h>

#include "rewrite/answer.h"

namespace caret {
namespace {

constexpr size_t kMostQuotedLines = 3;

constexpr std::string_view kRules =
    R"(You edit files. Answer with one fenced block that sketches the edit, and with nothing else. A program merges the sketch into the file.

- Write out the lines that are new or changed, with two or three unchanged lines above and below, copied exactly. Choose lines that occur only there, such as the first line of the function.
- Put this line in place of each unchanged part, also at the start and the end:
{}
- Keep to the order and the indentation of the file.
- Lines that you leave out between two unchanged lines, with no such placeholder, are deleted. That is how to delete.
- Change nothing that was not asked for. If nothing needs to change, say why in one sentence, with no block.)";

std::string Placeholder(const LexicalRules& language) {
  constexpr std::string_view kWords = "... existing code ...";
  if (!language.line_comment.empty()) return fmt::format("{} {}", language.line_comment, kWords);
  if (language.comment_open.empty()) return std::string(kWords);
  return fmt::format("{} {} {}", language.comment_open, kWords, language.comment_close);
}

}  // namespace

std::vector<Message> SketchMessages(const SketchSubject& subject, std::span<const LineRange> shown,
                                    std::string_view reference) {
  const Source& file = subject.file;
  const std::string fence = FenceFor(file);
  const auto block = [&](LineRange range) {
    return fmt::format("{0}{1}\n{2}{0}\n\n", fence, file.language().name, file.Text(range));
  };

  std::string request;
  if (!reference.empty()) {
    request = fmt::format("For reference only:\n\n{}The file to edit is ", reference);
  }
  for (const LineRange range : shown) {
    request += range == file.all() ? fmt::format("{}:\n", subject.path)
                                   : fmt::format("{}, {}:\n", subject.path, Describe(range));
    request += block(range);
  }
  if (subject.only && shown.front() == *subject.only) {
    request += "Change only these lines.\n\n";
  } else if (subject.only) {
    request += fmt::format("Change only {}, apart from adding imports:\n{}",
                           Describe(*subject.only), block(*subject.only));
  }
  // Models cannot count lines.
  for (const LineRange lines : subject.instruction.lines) {
    if (lines.size() > kMostQuotedLines || lines.end > file.lines().size()) continue;
    request += fmt::format("This is {}:\n{}", Describe(lines), block(lines));
  }
  return {{"system", fmt::format(kRules, Placeholder(file.language()))},
          {"user", request + subject.instruction.text}};
}

}  // namespace caret
