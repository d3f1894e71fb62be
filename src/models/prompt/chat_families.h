// The writers behind ChatFormat. Each gets at least one message, and only known roles.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "models/model.h"
#include "models/prompt/prompt_builder.h"

namespace caret {

// What the model brings. Its template may be empty, or of another family that the user overruled.
struct ChatTemplate {
  std::string_view text;
  std::optional<Token> bos_token;
  CallStyle calls = CallStyle::kHermes;  // That of its family.

  bool Mentions(std::string_view part) const { return text.find(part) != std::string_view::npos; }
};

// Each writes the whole conversation, and opens the assistant's turn.
using ChatWriter = void(const ChatPrompt& prompt, const ChatTemplate& source, PromptBuilder& out);

ChatWriter WriteChatMl;         // If there are tools, they answer as in Qwen2.
ChatWriter WriteSmolLm2;        // ChatML where tools answer in plain words.
ChatWriter WriteQwen2;          // ChatML where tools answer inside the user's turn.
ChatWriter WriteQwen3;          // The same, with thinking.
ChatWriter WriteQwen3Thinking;  // For models that always think: the prompt opens the thought.

ChatWriter WriteLlama3;
ChatWriter WriteLlama31;  // Llama 3 with a system message that begins with a fixed date.
ChatWriter WriteLlama32;  // The same, with today's.

ChatWriter WriteGranite;
ChatWriter WriteMistral;

// As strftime() writes the local date.
std::string FormatToday(const char* format);

}  // namespace caret
