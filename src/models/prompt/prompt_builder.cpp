#include "models/prompt/prompt_builder.h"

#include <array>

#include "base/error.h"

namespace caret {
namespace {

constexpr auto kTags = std::to_array<std::string_view>(
    {"<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>", "<think>", "</think>"});

// The first in `text`. If there is none, it is empty and at the end.
std::string_view FindTag(std::string_view text) {
  for (size_t at = 0; (at = text.find('<', at)) < text.size(); ++at) {
    for (const std::string_view tag : kTags) {
      if (text.substr(at).starts_with(tag)) return text.substr(at, tag.size());
    }
  }
  return text.substr(text.size());
}

}  // namespace

PromptBuilder& PromptBuilder::Text(std::string_view text) {
  pending_text_ += text;
  return *this;
}

PromptBuilder& PromptBuilder::Control(std::string_view name) {
  const std::optional<Token> token = tokenizer_.Find(name);
  if (!token) {
    throw Error(Code::kUnsupported,
                "the prompt's format needs the token {}, which this model does not have. Choose "
                "another --chat-format, or another model",
                name);
  }
  return IfPresent(token);
}

PromptBuilder& PromptBuilder::Tag(std::string_view name) {
  const std::optional<Token> token = tokenizer_.Find(name);
  return token ? IfPresent(token) : Text(name);
}

PromptBuilder& PromptBuilder::Tagged(std::string_view text) {
  for (std::string_view tag; !(tag = FindTag(text)).empty();) {
    Text({text.begin(), tag.begin()}).Tag(tag);
    text = {tag.end(), text.end()};
  }
  return Text(text);
}

PromptBuilder& PromptBuilder::Untagged(std::string_view text) {
  for (std::string_view tag; !(tag = FindTag(text)).empty();) {
    Text({text.begin(), tag.begin() + 1});
    if (tokenizer_.Find(tag)) EncodePendingText();
    text = {tag.begin() + 1, text.end()};
  }
  return Text(text);
}

PromptBuilder& PromptBuilder::Tokens(std::span<const Token> tokens) {
  EncodePendingText();
  tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
  return *this;
}

PromptBuilder& PromptBuilder::IfPresent(std::optional<Token> token) {
  if (token) {
    EncodePendingText();
    tokens_.push_back(*token);
  }
  return *this;
}

void PromptBuilder::StartAnswer() {
  EncodePendingText();
  answer_from_ = tokens_.size();
}

std::vector<Token> PromptBuilder::Finish() {
  EncodePendingText();
  return std::move(tokens_);
}

void PromptBuilder::EncodePendingText() {
  const std::vector<Token> encoded = tokenizer_.Encode(pending_text_);
  tokens_.insert(tokens_.end(), encoded.begin(), encoded.end());
  pending_text_.clear();
}

}  // namespace caret
