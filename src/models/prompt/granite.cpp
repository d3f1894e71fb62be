// Granite 3: the role between two tokens, the content, <|end_of_text|> and a line end.
// The sentences here are those that it was trained with, so they stay as they are.
#include <span>

#include "models/prompt/chat_families.h"
#include "models/prompt/recorded_turn.h"

namespace caret {
namespace {

constexpr std::string_view kGraniteWithTools =
    " You are a helpful AI assistant with access to the following tools. When a tool is required "
    "to "
    "answer the user's query, respond with ";
constexpr std::string_view kGraniteAfterTag =
    " followed by a JSON list of tools used. If a tool does not exist in the provided list of "
    "tools, "
    "notify the user that you do not have the ability to fulfill the request.";

PromptBuilder& OpenRole(std::string_view role, PromptBuilder& out) {
  return out.Control("<|start_of_role|>").Text(role).Control("<|end_of_role|>");
}

void CloseRole(PromptBuilder& out) { out.Control("<|end_of_text|>").Text("\n"); }

void WriteGraniteSystem(bool has_tools, PromptBuilder& out) {
  OpenRole("system", out).Text("Knowledge Cutoff Date: April 2024.\nToday's Date: ");
  out.Text(FormatToday("%B %d, %Y")).Text(".\nYou are Granite, developed by IBM.");
  if (has_tools) {
    out.Text(kGraniteWithTools).Tag(kGraniteCallTag).Text(kGraniteAfterTag);
  } else {
    out.Text(" You are a helpful AI assistant.");
  }
  CloseRole(out);
}

}  // namespace

void WriteGranite(const ChatPrompt& prompt, const ChatTemplate& source, PromptBuilder& out) {
  const bool is_first_release = source.Mentions("assistant_tool_call");
  if (is_first_release && !prompt.tools.empty()) {
    OpenRole("available_tools", out);
    for (const ToolSpec& tool : prompt.tools) {
      out.Text(&tool == prompt.tools.data() ? "\n" : "\n\n").Text(ToolJson(tool, kToolIndent));
    }
    CloseRole(out);
  }
  std::span<const Message> messages = prompt.messages;
  if (messages.front().role == "system") {
    CloseRole(OpenRole("system", out).Text(messages.front().content));
    messages = messages.subspan(1);
  } else if (source.Mentions("Knowledge Cutoff Date")) {  // 3.0 has no system message of its own.
    WriteGraniteSystem(!prompt.tools.empty(), out);
  }
  if (!is_first_release && !prompt.tools.empty()) {
    OpenRole(source.Mentions("available_tools") ? "available_tools" : "tools", out);
    WriteTools(source.calls, prompt.tools, out);
    CloseRole(out);
  }
  for (const Message& message : messages) {
    OpenRole(is_first_release && message.role == "tool" ? "tool_response" : message.role, out);
    if (message.role != "assistant") {
      out.Text(message.content);
    } else if (const auto tokens = RecordedTurn(message, out.tokenizer())) {
      out.Tokens(*tokens);
    } else {
      WriteAnswer(source.calls, message.content, message.tool_calls, out);
    }
    CloseRole(out);
  }
  OpenRole("assistant", out);
}

}  // namespace caret
