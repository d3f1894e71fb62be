// The sentences here are those that each family was trained with, so they stay as they are.
#include "models/prompt/call_style.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/ascii.h"
#include "edit/words.h"
#include "models/prompt/call_syntax.h"
#include "models/prompt/prompt_builder.h"
#include "protocol/json_view.h"

namespace caret {

std::string ToolJson(const ToolSpec& tool, std::optional<int> indent) {
  const JsonView parameters = JsonView::Of(tool.parameters);
  const std::string json = fmt::format(
      R"({{"type": "function", "function": {{"name": {}, "description": {}, "parameters": {}}}}})",
      JsonQuoted(tool.name), JsonQuoted(tool.description), parameters ? parameters.raw() : "{}");
  return JsonView::Of(json).Spaced(indent);
}

namespace {

// As Jinja prints a value that is no list or object.
std::string Printed(JsonView value) {
  if (value.is_text()) return value.Text();
  const std::string_view raw = value.raw();
  return raw == "true"    ? "True"
         : raw == "false" ? "False"
         : raw == "null"  ? "None"
                          : value.Spaced();
}

void WriteElement(std::string_view name, std::string_view text, PromptBuilder& out) {
  out.Text(fmt::format("\n<{0}>{1}</{0}>", name, text));
}

void WriteOtherMembers(JsonView object, std::string_view written, PromptBuilder& out) {
  for (const auto& [key, value] : object.Members()) {
    if (!IsAmong(key, written)) WriteElement(key, Printed(value), out);
  }
}

void WriteToolInTags(const ToolSpec& tool, PromptBuilder& out) {
  WriteElement("name", tool.name, out.Text("\n<function>"));
  WriteElement("description", TrimAscii(tool.description), out);
  out.Text("\n<parameters>");
  const JsonView schema = JsonView::Of(tool.parameters);
  for (const auto& [name, property] : schema["properties"].Members()) {
    WriteElement("name", name, out.Text("\n<parameter>"));
    if (property["type"]) {
      std::string type = Printed(property["type"]);
      std::ranges::replace(type, '"', '\'');  // A list is printed as Python's.
      WriteElement("type", type, out);
    }
    if (const JsonView text = property["description"]) {
      WriteElement("description", TrimAscii(Printed(text)), out);
    }
    WriteOtherMembers(property, "name type description", out);
    out.Text("\n</parameter>");
  }
  WriteOtherMembers(schema, "type properties", out);
  out.Text("\n</parameters>\n</function>");
}

void WriteHermesTools(std::span<const ToolSpec> tools, PromptBuilder& out) {
  out.Text(
      "# Tools\n\nYou may call one or more functions to assist with the user query.\n\n"
      "You are provided with function signatures within <tools></tools> XML tags:\n<tools>");
  for (const ToolSpec& tool : tools) out.Text("\n").Text(ToolJson(tool));
  out.Tagged(
      "\n</tools>\n\nFor each function call, return a json object with function name and arguments "
      "within <tool_call></tool_call> XML tags:\n<tool_call>\n"
      "{\"name\": <function-name>, \"arguments\": <args-json-object>}\n</tool_call>");
}

void WriteListTools(std::span<const ToolSpec> tools, PromptBuilder& out) {
  out.Text(
      "You are an expert in composing functions. You are given a question and a set of possible "
      "functions. \nBased on the question, you will need to make one or more function/tool calls "
      "to "
      "achieve the purpose. \nIf none of the functions can be used, point it out and refuse to "
      "answer. \nIf the given question lacks the parameters required by the function, also point "
      "it "
      "out.\n\nYou have access to the following tools:\n<tools>[");
  for (const ToolSpec& tool : tools)
    out.Text(&tool == tools.data() ? "" : ", ").Text(ToolJson(tool));
  out.Tagged(
      "]</tools>\n\nThe output MUST strictly adhere to the following format, and NO other text "
      "MUST "
      "be included.\nThe example format is as follows. Please make sure the parameter type is "
      "correct. If no function call is needed, please make the tool calls an empty list '[]'.\n"
      "<tool_call>[\n{\"name\": \"func_name1\", \"arguments\": {\"argument1\": \"value1\", "
      "\"argument2\": \"value2\"}},\n... (more tool calls as required)\n]</tool_call>");
}

void WriteBareTools(std::span<const ToolSpec> tools, PromptBuilder& out) {
  out.Text(
      "Given the following functions, please respond with a JSON for a function call with its "
      "proper arguments that best answers the given prompt.\n\nRespond in the format {\"name\": "
      "function name, \"parameters\": dictionary of argument name and its value}.Do not use "
      "variables.\n\n");
  for (const ToolSpec& tool : tools) out.Text(ToolJson(tool, kToolIndent)).Text("\n\n");
}

void WriteOpenListTools(std::span<const ToolSpec> tools, PromptBuilder& out) {
  std::string list;
  for (const ToolSpec& tool : tools) list += (list.empty() ? "[" : ",") + ToolJson(tool);
  list += ']';
  out.Text(JsonView::Of(list).Spaced(kToolIndent));
}

void WriteTagsTools(std::span<const ToolSpec> tools, PromptBuilder& out) {
  out.Text("# Tools\n\nYou have access to the following functions:\n\n<tools>");
  for (const ToolSpec& tool : tools) WriteToolInTags(tool, out);
  out.Tagged(
      "\n</tools>\n\nIf you choose to call a function ONLY reply in the following format with NO "
      "suffix:\n\n<tool_call>\n<function=example_function_name>\n<parameter=example_parameter_1>\n"
      "value_1\n</parameter>\n<parameter=example_parameter_2>\nThis is the value for the second "
      "parameter\nthat can span\nmultiple lines\n</parameter>\n</function>\n</tool_call>\n\n"
      "<IMPORTANT>\nReminder:\n- Function calls MUST follow the specified format: an inner "
      "<function=...></function> block must be nested within <tool_call></tool_call> XML tags\n"
      "- Required parameters MUST be specified\n- You may provide optional reasoning for your "
      "function call in natural language BEFORE the function call, but NOT after\n- If there is no "
      "function call available, answer the question like normal with your current knowledge and do "
      "not tell the user about function calls\n</IMPORTANT>");
}

// Arguments that are not JSON are shown as they were written.
void WriteCall(CallStyle style, const ToolCall& call, PromptBuilder& out) {
  const CallFrame frame = FrameOfCall(style, call.name);
  const JsonView arguments =
      JsonView::Of(TrimAscii(call.arguments).empty() ? "{}" : std::string_view(call.arguments));
  out.Text(frame.before);
  if (!arguments) {
    out.Untagged(call.arguments);
  } else if (style != CallStyle::kTags) {
    out.Untagged(arguments.Spaced());
  } else {
    for (const auto& [key, value] : arguments.Members()) {
      out.Untagged(fmt::format("<parameter={}>\n{}\n</parameter>\n", key, Printed(value)));
    }
  }
  out.Text(frame.after);
}

}  // namespace

std::string_view CallTagOf(CallStyle style) {
  return style == CallStyle::kMarkedList ? kGraniteCallTag : kCallTag;
}

CallFrame FrameOfCall(CallStyle style, std::string_view name) {
  if (style == CallStyle::kTags) return {fmt::format("\n<function={}>\n", name), "</function>\n"};
  const char* const line_end = style == CallStyle::kHermes ? "\n" : "";
  return {fmt::format(R"({}{{"name": {}, "{}": )", line_end, JsonQuoted(name),
                      style == CallStyle::kBare ? "parameters" : "arguments"),
          fmt::format("}}{}", line_end)};
}

void WriteTools(CallStyle style, std::span<const ToolSpec> tools, PromptBuilder& out) {
  switch (style) {
    case CallStyle::kHermes:
      return WriteHermesTools(tools, out);
    case CallStyle::kList:
      return WriteListTools(tools, out);
    case CallStyle::kBare:
      return WriteBareTools(tools, out);
    case CallStyle::kTags:
      return WriteTagsTools(tools, out);
    case CallStyle::kMarkedList:
    case CallStyle::kOpenList:
      return WriteOpenListTools(tools, out);
  }
}

void WriteAnswer(CallStyle style, std::string_view text, std::span<const ToolCall> calls,
                 PromptBuilder& out) {
  if (!calls.empty() && style == CallStyle::kBare) text = {};
  if (!calls.empty() && style == CallStyle::kTags) text = TrimAscii(text);
  out.Text(text);
  if (calls.empty()) return;
  if (!text.empty()) out.Text(style == CallStyle::kTags ? "\n\n" : "\n");
  const bool tags_each = style == CallStyle::kHermes || style == CallStyle::kTags;
  if (IsList(style)) out.Tag(CallTagOf(style)).Text("[");
  for (const ToolCall& call : calls) {
    if (&call != calls.data()) out.Text(IsList(style) ? ", " : "\n");
    if (tags_each) out.Tag(kCallTag);
    WriteCall(style, call, out);
    if (tags_each) out.Tag(kCallEndTag);
  }
  if (IsList(style)) out.Text("]");
  if (style == CallStyle::kList) out.Tag(kCallEndTag);
}

}  // namespace caret
