// Llama 3: the role between two header tokens, a blank line, the content and <|eot_id|>.
#include <array>
#include <span>
#include <utility>

#include "models/prompt/chat_families.h"
#include "models/prompt/recorded_turn.h"
#include "protocol/json_view.h"

namespace caret {
namespace {

// What Python strips, and so Jinja.
constexpr auto kSpaces = std::to_array<std::string_view>({
    " ",      "\t",     "\n",     "\v",     "\f",     "\r",     "\x1C",   "\x1D",
    "\x1E",   "\x1F",   "\u0085", "\u00A0", "\u1680", "\u2000", "\u2001", "\u2002",
    "\u2003", "\u2004", "\u2005", "\u2006", "\u2007", "\u2008", "\u2009", "\u200A",
    "\u2028", "\u2029", "\u202F", "\u205F", "\u3000",
});

std::string_view Trim(std::string_view text) {
  for (size_t before = SIZE_MAX; text.size() < before;) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

PromptBuilder& WriteHeader(std::string_view role, PromptBuilder& out) {
  return out.Control("<|start_header_id|>").Text(role).Control("<|end_header_id|>");
}

PromptBuilder& Open(std::string_view role, PromptBuilder& out) {
  return WriteHeader(role, out).Text("\n\n");
}

void Close(PromptBuilder& out) { out.Control("<|eot_id|>"); }

void WriteMessage(const Message& message, CallStyle style, PromptBuilder& out) {
  const auto tokens = RecordedTurn(message, out.tokenizer());
  if (tokens) {
    WriteHeader(message.role, out).Tokens(*tokens);
  } else {
    WriteAnswer(style, Trim(message.content), message.tool_calls, Open(message.role, out));
  }
  Close(out);
}

// Takes the first message if it has that role, and gives its text.
std::string_view TakeFirst(std::string_view role, std::span<const Message>& messages) {
  if (messages.empty() || messages.front().role != role) return {};
  return Trim(std::exchange(messages, messages.subspan(1)).front().content);
}

// The tools are listed in the user's first turn.
void WriteDated(const ChatPrompt& prompt, std::string_view date, PromptBuilder& out) {
  std::span<const Message> messages = prompt.messages;
  Open("system", out.Control("<|begin_of_text|>"));
  if (!prompt.tools.empty()) out.Text("Environment: ipython\n");
  out.Text("Cutting Knowledge Date: December 2023\nToday Date: ").Text(date).Text("\n\n");
  Close(out.Text(TakeFirst("system", messages)));
  if (!prompt.tools.empty()) {
    WriteTools(CallStyle::kBare, prompt.tools, Open("user", out));
    Close(out.Text(TakeFirst("user", messages)));
  }
  for (const Message& message : messages) {
    if (message.role == "tool") {
      Close(Open("ipython", out).Text(JsonQuoted(message.content)));
    } else {
      WriteMessage(message, CallStyle::kBare, out);
    }
  }
  Open("assistant", out);
}

}  // namespace

void WriteLlama3(const ChatPrompt& prompt, const ChatTemplate& source, PromptBuilder& out) {
  std::span<const Message> messages = prompt.messages;
  out.Control("<|begin_of_text|>");
  if (!prompt.tools.empty()) {
    const std::string_view system = TakeFirst("system", messages);
    Open("system", out).Text(system).Text(system.empty() ? "" : "\n\n");
    WriteTools(source.calls, prompt.tools, out);
    Close(out);
  }
  for (const Message& message : messages) {
    if (message.role == "tool" && !prompt.tools.empty()) {
      Open("user", out).Tagged("<tool_response>\n").Untagged(message.content);
      Close(out.Tagged("\n</tool_response>"));
    } else {
      WriteMessage(message, source.calls, out);
    }
  }
  Open("assistant", out);
}

void WriteLlama31(const ChatPrompt& prompt, const ChatTemplate& /*source*/, PromptBuilder& out) {
  WriteDated(prompt, "26 Jul 2024", out);
}

void WriteLlama32(const ChatPrompt& prompt, const ChatTemplate& /*source*/, PromptBuilder& out) {
  WriteDated(prompt, FormatToday("%d %b %Y"), out);
}

}  // namespace caret
