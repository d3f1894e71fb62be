#include "rewrite/prompt.h"

#include <fmt/core.h>

#include "rewrite/answer.h"

namespace caret {
namespace {

constexpr std::string_view kPlanStart = "To do this, I will";

// Models cannot count lines, and an excerpt does not start at line 1.
std::string QuoteNumberedLines(const Source& file, LineRange shown,
                               const Instruction& instruction) {
  std::string quotes;
  for (const LineRange lines : instruction.lines) {
    if (lines.size() == 1 && lines.Overlaps(shown)) {
      quotes += fmt::format("\nLine {} is: {}", lines.end, Trim(file.lines()[lines.begin]));
    }
  }
  return quotes;
}

}  // namespace

EditPrompt::EditPrompt(const Source& file, const Excerpt& excerpt, const Instruction& instruction,
                       std::string_view reference)
    : is_prose_(file.language().is_prose()) {
  const Source& code = excerpt.source();
  const std::string fence = FenceFor(code);
  opening_fence_ = fmt::format("{}{}\n", fence, code.language().name);
  std::string request = instruction.text + QuoteNumberedLines(file, excerpt.range(), instruction);
  if (instruction.is_about_todos && HasTodoMarker(code.text())) {
    request += "\nReplace each TODO comment and all pseudocode with working code.";
  }
  const std::string lead = reference.empty()
                               ? ""
                               : fmt::format("For reference only:\n\n{}The {} to edit:\n",
                                             reference, is_prose_ ? "text" : "code");
  messages_ = {
      {"system", is_prose_ ? "You edit text." : "You edit code."},
      {"user", fmt::format("{}{}{}{}\n\n{}", lead, opening_fence_, code.text(), fence, request)}};
}

ChatPrompt EditPrompt::ForCode() const {
  return {messages_, fmt::format("Here is the updated {}:\n\n{}", is_prose_ ? "text" : "code",
                                 opening_fence_)};
}

ChatPrompt EditPrompt::ForFreshCode() const {
  return {messages_, fmt::format("Here is a new {}, written from scratch:\n\n{}",
                                 is_prose_ ? "version" : "implementation", opening_fence_)};
}

ChatPrompt EditPrompt::ForPlan() const { return {messages_, std::string(kPlanStart)}; }

ChatPrompt EditPrompt::ForCodeAfter(std::string_view plan) const {
  return {messages_, fmt::format("{}{}\n\n{}", kPlanStart, plan, ForCode().answer_start)};
}

}  // namespace caret
