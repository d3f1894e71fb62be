// What a chat's answer may hold, for the engine that decodes it and for the reader that follows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/tokenizer/tokenizer.h"
#include "models/model.h"
#include "models/prompt/call_style.h"

namespace caret {

struct AnswerPlan {
  enum class Thought : uint8_t { kNone, kMayOpen, kOpen };

  CallStyle style = CallStyle::kHermes;
  AnswerForm form;
  std::optional<Token> banned_token;
  Thought thought = Thought::kNone;
  bool shows_tools = false;  // In the prompt.
  bool may_call = false;
  bool one_call = false;
  bool opens_with_space = false;  // One that SentencePiece puts before any text, and is not shown.
  // If there are any, a call can only open the answer, and begins with one of them.
  std::vector<std::string> call_starts;
};

// A tool whose schema cannot be compiled is held only to some object. An answer that must be a call
// or JSON has no thought before it. Throws kBadInput if the prompt asks for what cannot be.
AnswerPlan PlanAnswer(const ChatPrompt& prompt, CallStyle style, const Tokenizer& tokenizer);

}  // namespace caret
