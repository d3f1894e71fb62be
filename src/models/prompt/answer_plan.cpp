#include "models/prompt/answer_plan.h"

#include <array>

#include "base/error.h"
#include "engine/form/schema_compiler.h"
#include "models/prompt/call_syntax.h"
#include "protocol/json_view.h"

namespace caret {
namespace {

constexpr int kMostCalls = 64;  // Of one answer: a small model may repeat one without end.
constexpr std::string_view kAnyObject = R"({"type": "object"})";
// Llama's calls have no mark, so only the answer's very start is taken for one.
constexpr std::string_view kLlamaHeaderEnd = "<|end_header_id|>\n\n";
constexpr std::string_view kLlamaCallStart = R"({"name":)";

// With an $id, "#" goes on meaning the tool's own schema when that stands inside another.
std::string SchemaOfArguments(const ToolSpec& tool) {
  const JsonView own = JsonView::Of(tool.parameters);
  if (own.Members().empty()) return std::string(kAnyObject);
  std::string schema = fmt::format(R"({{"type": "object", "allOf": [{}, "$id": "tool"}}]}})",
                                   own.raw().substr(0, own.raw().size() - 1));
  try {
    CompileSchemas(std::array<std::string_view, 1>{schema});
  } catch (const Error&) {
    return std::string(kAnyObject);
  }
  return schema;
}

AnswerForm::Choice ListOfCalls(const std::vector<const ToolSpec*>& tools, int least, int most,
                               std::string_view end) {
  std::string calls;
  for (const ToolSpec* tool : tools) {
    calls +=
        fmt::format(R"({}{{"properties": {{"name": {{"const": {}}}, "arguments": {}}}, )"
                    R"("required": ["name", "arguments"]}})",
                    calls.empty() ? "" : ", ", JsonQuoted(tool->name), SchemaOfArguments(*tool));
  }
  return {"",
          fmt::format(R"({{"items": {{"anyOf": [{}]}}, "minItems": {}, "maxItems": {}}})", calls,
                      least, most),
          std::string(end)};
}

// Each begins just after any <tool_call>.
std::vector<AnswerForm::Choice> ChoicesOfCalls(const ChatPrompt& prompt, CallStyle style) {
  const bool is_required = prompt.tool_choice == ToolChoice::kRequired;
  const bool is_named = is_required && !prompt.required_tool.empty();
  std::vector<const ToolSpec*> tools;
  for (const ToolSpec& tool : prompt.tools) {
    if (!is_named || tool.name == prompt.required_tool) tools.push_back(&tool);
  }
  if (tools.empty()) {
    throw Error(Code::kBadInput, "a call is required, but there is no tool{}",
                is_named ? fmt::format(" '{:.80}'", prompt.required_tool) : "");
  }
  if (IsList(style)) {
    const bool is_closed = style == CallStyle::kList;
    const int least = is_required || !prompt.answer_schema.empty() || !is_closed ? 1 : 0;
    return {ListOfCalls(tools, least, prompt.parallel_calls && !is_named ? kMostCalls : 1,
                        is_closed ? kCallEndTag : "")};
  }
  std::vector<AnswerForm::Choice> choices;
  for (const ToolSpec* tool : tools) {
    auto [before, after] = FrameOfCall(style, tool->name);
    if (style == CallStyle::kHermes) after += kCallEndTag;
    // Tags have no escapes to get wrong, so only the name is held.
    choices.push_back(style == CallStyle::kTags
                          ? AnswerForm::Choice{before}
                          : AnswerForm::Choice{before, SchemaOfArguments(*tool), after});
  }
  return choices;
}

void PlanCalls(const ChatPrompt& prompt, AnswerPlan& plan) {
  const CallStyle style = plan.style;
  const bool is_required = prompt.tool_choice == ToolChoice::kRequired;
  const bool or_json = !is_required && !prompt.answer_schema.empty();
  const bool tags_each = style == CallStyle::kHermes || style == CallStyle::kTags;
  if (or_json && style == CallStyle::kTags) {
    throw Error(Code::kUnsupported, "this model's chat format takes tools or a schema, not both");
  }
  AnswerForm& form = plan.form;
  form.choices = ChoicesOfCalls(prompt, style);
  plan.may_call = true;
  plan.one_call = !prompt.parallel_calls || (is_required && !prompt.required_tool.empty());
  form.most_choices = style == CallStyle::kTags ? 0 : tags_each && !plan.one_call ? kMostCalls : 1;

  const bool is_whole_answer = or_json || (is_required && !tags_each);
  if (style == CallStyle::kBare) {
    for (AnswerForm::Choice& choice : form.choices) {
      plan.call_starts.push_back(choice.before);
      if (!is_whole_answer) choice.before.erase(0, kLlamaCallStart.size());
    }
    if (!is_whole_answer) form.opener.append(kLlamaHeaderEnd).append(kLlamaCallStart);
  } else if (is_whole_answer) {
    plan.call_starts.emplace_back(CallTagOf(style));
    for (AnswerForm::Choice& choice : form.choices) choice.before.insert(0, CallTagOf(style));
  } else {
    form.opener = CallTagOf(style);
    form.starts_open = is_required;
  }
}

// Rules calls out while the tools stay in the prompt. A token that has other uses, such as "<", is
// given up only to keep a long conversation in the cache.
std::optional<Token> TokenToBan(const ChatPrompt& prompt, CallStyle style,
                                const Tokenizer& tokenizer) {
  const std::string_view start = style == CallStyle::kBare ? kLlamaCallStart : CallTagOf(style);
  if (const std::optional<Token> tag = tokenizer.Find(start)) return tag;
  const std::vector<Token> tokens = tokenizer.Encode(start);
  if (prompt.cache_key.empty() || tokens.empty() || !prompt.answer_schema.empty())
    return std::nullopt;
  return tokens.front();
}

}  // namespace

AnswerPlan PlanAnswer(const ChatPrompt& prompt, CallStyle style, const Tokenizer& tokenizer) {
  AnswerPlan plan = {.style = style, .shows_tools = !prompt.tools.empty()};
  const bool is_required = prompt.tool_choice == ToolChoice::kRequired;
  if (is_required || (plan.shows_tools && prompt.tool_choice == ToolChoice::kAuto)) {
    PlanCalls(prompt, plan);
  } else if (plan.shows_tools) {
    plan.banned_token = TokenToBan(prompt, style, tokenizer);
    plan.shows_tools = plan.banned_token.has_value();
  }
  if (!is_required && !prompt.answer_schema.empty()) {
    plan.form.choices.push_back({.schema = prompt.answer_schema});
  }
  if (!plan.form.choices.empty() && !prompt.answer_start.empty()) {
    throw Error(Code::kBadInput, "an answer with tools or a schema cannot be given its start");
  }
  if (prompt.thinking && !is_required && prompt.answer_schema.empty()) {
    plan.thought = AnswerPlan::Thought::kMayOpen;
  }
  return plan;
}

}  // namespace caret
