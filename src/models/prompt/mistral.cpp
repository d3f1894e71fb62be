// Mixtral and Mistral: the start token, and then "[INST] question [/INST] answer</s>" for each
// turn. There is no system role, so that message opens the first question.
#include <utility>

#include "models/prompt/chat_families.h"
#include "models/prompt/recorded_turn.h"

namespace caret {
namespace {

constexpr std::string_view kMarkEnd = "INST]";

// Mixtral 8x7B's marks are plain text. In anyone else's text, their letters go one by one, which is
// not how the model has seen them end a turn.
void WriteUnmarked(std::string_view text, PromptBuilder& out) {
  for (size_t at = 0; (at = text.find(kMarkEnd)) != std::string_view::npos;) {
    out.Untagged(text.substr(0, at));
    for (const char& letter : kMarkEnd) out.Tokens(out.tokenizer().Encode({&letter, 1}));
    text.remove_prefix(at + kMarkEnd.size());
  }
  out.Untagged(text);
}

void OpenQuestion(PromptBuilder& out) {
  if (out.tokenizer().Find("[INST]")) {
    out.Control("[INST]").Text(out.tokenizer().text_start());
  } else {
    out.Text(" [INST] ");
  }
}

void CloseQuestion(PromptBuilder& out) {
  if (out.tokenizer().Find("[/INST]")) {
    out.Control("[/INST]");
  } else {
    out.Text(" [/INST]");
  }
}

}  // namespace

// All that is not the assistant's joins the question, since turns must alternate.
void WriteMistral(const ChatPrompt& prompt, const ChatTemplate& source, PromptBuilder& out) {
  out.IfPresent(source.bos_token);
  OpenQuestion(out);
  bool has_text = !prompt.tools.empty();
  if (has_text) WriteTools(source.calls, prompt.tools, out);
  for (const Message& message : prompt.messages) {
    if (message.role == "assistant") {
      CloseQuestion(out);
      if (const auto tokens = RecordedTurn(message, out.tokenizer())) {
        out.Tokens(*tokens);
      } else {
        WriteAnswer(source.calls, message.content, message.tool_calls,
                    out.Text(out.tokenizer().text_start()));
      }
      OpenQuestion(out.Control("</s>"));
      has_text = false;
      continue;
    }
    if (message.role == "system" && message.content.empty()) continue;
    if (std::exchange(has_text, true)) out.Text("\n\n");
    const bool is_result = message.role == "tool";
    WriteUnmarked(message.content, out.Tagged(is_result ? "<tool_response>\n" : ""));
    out.Tagged(is_result ? "\n</tool_response>" : "");
  }
  CloseQuestion(out);
  out.StartAnswer();
  if (!prompt.answer_start.empty()) out.Text(out.tokenizer().text_start());
}

}  // namespace caret
