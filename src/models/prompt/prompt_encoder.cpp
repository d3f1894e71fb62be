#include "models/prompt/prompt_encoder.h"

#include <algorithm>

#include "base/error.h"
#include "base/units.h"

namespace caret {
namespace {

// Tokenizing this much is quick, and lets a refusal give the exact length.
constexpr size_t kAlwaysCountedBytes = 2'000'000;

struct TextBytes {
  size_t operator()(const std::string& text) const { return text.size(); }
  size_t operator()(const std::vector<Token>& /*tokens*/) const { return 0; }

  size_t operator()(const ChatPrompt& chat) const {
    size_t bytes = chat.answer_start.size();
    for (const Message& message : chat.messages) {
      bytes += message.content.size();
      for (const ToolCall& call : message.tool_calls) bytes += call.arguments.size();
    }
    for (const ToolSpec& tool : chat.tools)
      bytes += tool.description.size() + tool.parameters.size();
    return bytes;
  }

  size_t operator()(const InfillPrompt& infill) const {
    size_t bytes = infill.prefix.size() + infill.suffix.size() + infill.middle_start.size();
    for (const SourceFile& file : infill.context) bytes += file.path.size() + file.text.size();
    return bytes;
  }

  size_t operator()(const NextEditPrompt& edit) const {
    size_t bytes = edit.above.size() + edit.window.size() + edit.below.size();
    for (const RecentChange& change : edit.changes) {
      bytes += change.before.size() + change.after.size();
    }
    for (const SourceFile& file : edit.context) bytes += file.path.size() + file.text.size();
    return bytes + edit.original_window.size();
  }
};

struct ToTokens {
  EncodedPrompt operator()(const std::string& text) const {
    PromptBuilder out(tokenizer);
    out.IfPresent(tokenizer.start_token()).Text(text.empty() ? "" : tokenizer.text_start());
    return {out.Text(text).Finish()};
  }
  EncodedPrompt operator()(const std::vector<Token>& tokens) const { return {tokens}; }
  EncodedPrompt operator()(const ChatPrompt& chat) const { return chat_format.Encode(chat); }
  EncodedPrompt operator()(const InfillPrompt& infill) const { return tab.Encode(infill); }
  EncodedPrompt operator()(const NextEditPrompt& edit) const { return tab.Encode(edit); }

  const Tokenizer& tokenizer;
  const ChatFormat& chat_format;
  const TabEncoder& tab;
};

}  // namespace

EncodedPrompt PromptEncoder::Encode(const Prompt& prompt, int context_length) const {
  const size_t bytes = std::visit(TextBytes{}, prompt);
  if (bytes > std::max(MostBytesIn(context_length), kAlwaysCountedBytes)) {
    throw Error(Code::kContextOverflow,
                "the prompt has at least {} tokens ({} of text), and the model's context holds {}. "
                "Shorten it",
                (bytes - 1) / MostBytesIn(1) + 1, FormatBytes(bytes), context_length);
  }
  return std::visit(ToTokens{tokenizer_, chat_, tab_}, prompt);
}

std::vector<Token> PromptEncoder::EncodeDraft(const Request& request, int context_length,
                                              const EncodedPrompt& prompt) const {
  if (const auto* tokens = std::get_if<std::vector<Token>>(&request.draft)) return *tokens;
  const std::string_view text = std::get<std::string>(request.draft);
  if (text.empty()) return {};
  std::string draft = prompt.plan.opens_with_space ? " " : prompt.healed_bytes;
  draft += text.substr(0, MostBytesIn(context_length));
  if (!prompt.marks.ends.empty()) {
    draft += (draft.ends_with('\n') ? "" : "\n") + prompt.marks.ends.front();
  }
  return tokenizer_.Encode(draft);
}

size_t PromptEncoder::MostBytesIn(int tokens) const {
  return static_cast<size_t>(tokens) * tokenizer_.longest_token_bytes();
}

}  // namespace caret
