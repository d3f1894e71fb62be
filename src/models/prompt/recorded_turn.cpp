#include "models/prompt/recorded_turn.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/hash.h"
#include "edit/words.h"
#include "protocol/json_view.h"

namespace caret {
namespace {

constexpr std::string_view kApi = "caret";

// Any other control token could end the turn.
bool BelongsInTurn(Token token, const Tokenizer& tokenizer) {
  return !tokenizer.Bytes(token).empty() ||
         IsAmong(tokenizer.Spelling(token),
                 "<tool_call> </tool_call> <think> </think> <|python_tag|> <|tool_call|>");
}

// Ties tokens to the message that was read from them.
std::string Seal(std::span<const Token> tokens, const Tokenizer& tokenizer, std::string_view text,
                 std::span<const ToolCall> calls) {
  std::string all;
  for (const Token token : tokens) all += tokenizer.Spelling(token);
  all.append(1, '\0').append(text);
  for (const ToolCall& call : calls) all += '\0' + call.name + '\0' + call.arguments;
  return ContentHash(all);
}

}  // namespace

void RecordTurn(std::span<const Token> prompt, const Tokenizer& tokenizer, Completion& answer) {
  if (answer.finish != Finish::kEndToken) return;
  const auto belongs = [&](Token token) { return BelongsInTurn(token, tokenizer); };
  std::vector<Token> tokens(std::find_if_not(prompt.rbegin(), prompt.rend(), belongs).base(),
                            prompt.end());
  tokens.insert(tokens.end(), answer.tokens.begin(), answer.tokens.end());
  if (!tokens.empty() && std::ranges::count(tokenizer.end_tokens(), tokens.back()) > 0) {
    tokens.pop_back();
  }
  std::string list;
  for (const Token token : tokens) list += fmt::format("{}{}", list.empty() ? "" : ",", token);
  if (answer.reasoning.empty()) answer.reasoning.emplace_back();
  answer.reasoning.back().api = kApi;
  answer.reasoning.back().block =
      fmt::format(R"({{"seal":"{}","tokens":[{}]}})",
                  Seal(tokens, tokenizer, answer.text, answer.tool_calls), list);
}

std::optional<std::vector<Token>> RecordedTurn(const Message& message, const Tokenizer& tokenizer) {
  if (message.reasoning.empty() || message.reasoning.back().api != kApi) return std::nullopt;
  const JsonView record = JsonView::Of(message.reasoning.back().block);
  std::vector<Token> tokens;
  for (const JsonView item : record["tokens"].Items()) {
    const uint64_t id = ParseUnsigned(item.raw()).value_or(UINT64_MAX);
    if (id > INT32_MAX || !BelongsInTurn(static_cast<Token>(id), tokenizer)) return std::nullopt;
    tokens.push_back(static_cast<Token>(id));
  }
  if (record["seal"].Text() != Seal(tokens, tokenizer, message.content, message.tool_calls)) {
    return std::nullopt;
  }
  return tokens;
}

}  // namespace caret
