// models/prompt/: turns conversations and gaps in code into the tokens that a model was trained on.
//
// Invariant: control tokens come only from a format, by name, and never from anyone's text.
// Held by ChatFormat.TextCannotEndATurn and Infill.TextCannotMoveTheGap.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/tokenizer/tokenizer.h"
#include "models/prompt/answer_plan.h"
#include "models/prompt/tab_format.h"

namespace caret {

struct EncodedPrompt {
  std::vector<Token> tokens;
  std::vector<Token> stop_tokens;  // Besides the tokenizer's end tokens.
  std::string healed_bytes;        // Taken back from the tokens.
  AnswerMarks marks;
  AnswerPlan plan;         // Of a chat.
  size_t answer_from = 0;  // No token before this is part of the assistant's turn.
};

// All the text between two control tokens is encoded as one piece, as if the prompt had been
// written out and then tokenized.
class PromptBuilder {
 public:
  explicit PromptBuilder(const Tokenizer& tokenizer) : tokenizer_(tokenizer) {}

  PromptBuilder& Text(std::string_view text);
  // Throws kUnsupported if the model has no such token.
  PromptBuilder& Control(std::string_view name);
  // A tag such as <think>, which is one token in some models and plain text in others.
  PromptBuilder& Tag(std::string_view name);
  // A format's own text, in which the tags of calls are written as by Tag().
  PromptBuilder& Tagged(std::string_view text);
  // Text from a tool or for one. The tags of calls, results and thoughts in it are spelled out, so
  // the model can tell them from the real ones.
  PromptBuilder& Untagged(std::string_view text);
  PromptBuilder& IfPresent(std::optional<Token> token);
  PromptBuilder& Tokens(std::span<const Token> tokens);

  // For a format that has no control token just before the answer.
  void StartAnswer();

  size_t answer_from() const { return answer_from_; }
  const Tokenizer& tokenizer() const { return tokenizer_; }

  std::vector<Token> Finish();

 private:
  void EncodePendingText();

  const Tokenizer& tokenizer_;
  std::vector<Token> tokens_;
  std::string pending_text_;
  size_t answer_from_ = 0;
};

}  // namespace caret
