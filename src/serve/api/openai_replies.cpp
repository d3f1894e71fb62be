#include "serve/api/openai_replies.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <map>

#include "base/base64.h"
#include "base/utf8.h"
#include "protocol/json_view.h"
#include "serve/api/options.h"
#include "serve/api/wire.h"

namespace caret {
namespace {

// Clients run what they get, so they do not get a call that was cut off.
std::span<const ToolCall> WholeCalls(const Completion& completion) {
  const std::span calls = completion.tool_calls;
  const bool is_cut = completion.finish != Finish::kEndToken && !calls.empty() &&
                      !JsonView::Of(calls.back().arguments);
  return calls.first(calls.size() - (is_cut ? 1 : 0));
}

const char* FinishReason(const Completion& completion) {
  if (completion.finish == Finish::kLength) return "length";
  return WholeCalls(completion).empty() ? "stop" : "tool_calls";
}

Json UsageJson(std::span<const Completion> choices, size_t samples) {
  Usage sum;
  for (size_t i = 0; i < choices.size(); ++i) {
    const Usage& usage = choices[i].usage;
    if (i % samples == 0) {  // A prompt counts once, however many samples it has.
      sum.prompt_tokens += usage.prompt_tokens;
      sum.cached_tokens += usage.cached_tokens;
    }
    sum.completion_tokens += usage.completion_tokens;
    sum.drafted_tokens += usage.drafted_tokens;
    sum.accepted_tokens += usage.accepted_tokens;
  }
  return {{"prompt_tokens", sum.prompt_tokens},
          {"completion_tokens", sum.completion_tokens},
          {"total_tokens", sum.prompt_tokens + sum.completion_tokens},
          {"prompt_tokens_details", {{"cached_tokens", sum.cached_tokens}}},
          {"completion_tokens_details",
           {{"accepted_prediction_tokens", sum.accepted_tokens},
            {"rejected_prediction_tokens", sum.drafted_tokens - sum.accepted_tokens}}}};
}

// What the two routes share: all but where a choice keeps its text and its log-probabilities.
class OpenAiReply : public Reply {
 public:
  struct Names {
    const char* id_prefix;
    const char* whole;
    const char* chunk;
  };

  OpenAiReply(const Backend& backend, ReplyOptions options, const Names& names)
      : backend_(backend),
        options_(std::move(options)),
        names_(names),
        id_(fmt::format("{}-{:016x}", names.id_prefix, RandomBits())) {}

  std::string Whole(std::span<const Completion> choices) override {
    Json body = Envelope(names_.whole);
    for (size_t i = 0; i < choices.size(); ++i) {
      const Completion& whole = choices[i];
      Json choice = Choice(i, whole.tokens, whole.logprobs, FinishReason(whole));
      choice.update(WholeText(i, whole));
      if (options_.token_ids && backend_.vocabulary_size() > 0) {
        choice["prompt_token_ids"] = options_.prompt_tokens[i / options_.samples];
      }
      if (!whole.experts.empty()) {
        choice["routed_experts"] = EncodeBase64(
            {reinterpret_cast<const char*>(whole.experts.data()), 2 * whole.experts.size()});
      }
      body["choices"].push_back(std::move(choice));
    }
    body["usage"] = UsageJson(choices, options_.samples);
    return Dump(body);
  }

  std::string Piece(size_t index, const Delta& delta) override {
    const bool says_nothing =
        delta.text.empty() && delta.reasoning_text.empty() && delta.tool_calls.empty();
    if (says_nothing && !options_.logprobs && !options_.token_ids) return "";
    return Opening(index) +
           Chunk(Choice(index, delta.tokens, delta.logprobs, nullptr), PieceText(index, delta));
  }

  std::string EndOfChoice(size_t index, const Completion& completion) override {
    return Opening(index) +
           Chunk(Choice(index, {}, {}, FinishReason(completion)), PieceText(index, {}));
  }

  std::string EndOfStream(std::span<const Completion> choices) override {
    if (!options_.usage_event) return Event("[DONE]");
    Json chunk = Envelope(names_.chunk);
    chunk["usage"] = UsageJson(choices, options_.samples);
    return Event(Dump(chunk)) + Event("[DONE]");
  }

 protected:
  const Backend& backend() const { return backend_; }
  const ReplyOptions& options() const { return options_; }

 private:
  // Each of these three gives members of a choice. OpeningText() may give null, for no chunk.
  virtual Json WholeText(size_t index, const Completion& whole) const = 0;
  virtual Json OpeningText(size_t index) const = 0;
  virtual Json PieceText(size_t index, const Delta& delta) = 0;
  // Sees each token of a choice once, in order.
  virtual Json ChoiceLogprobs(size_t index, std::span<const Logprobs> logprobs) = 0;

  Json Envelope(const char* object) const {
    return {{"id", id_},
            {"object", object},
            {"created", created_},
            {"model", backend_.model().name()},
            {"system_fingerprint", backend_.version()},
            {"choices", Json::array()}};
  }

  Json Choice(size_t index, const std::vector<Token>& tokens, std::span<const Logprobs> logprobs,
              Json finish_reason) {
    Json choice = {{"index", index},
                   {"logprobs", options_.logprobs ? ChoiceLogprobs(index, logprobs) : Json()},
                   {"finish_reason", std::move(finish_reason)}};
    if (options_.token_ids) choice["token_ids"] = tokens;
    return choice;
  }

  std::string Chunk(Json choice, const Json& text) const {
    choice.update(text);
    Json chunk = Envelope(names_.chunk);
    chunk["choices"].push_back(std::move(choice));
    if (options_.usage_event) chunk["usage"] = nullptr;
    return Event(Dump(chunk));
  }

  // Opens the choices before `index` too: OpenAI's client needs to meet them in order.
  std::string Opening(size_t index) {
    std::string events;
    for (; opened_ <= index; ++opened_) {
      const Json text = OpeningText(opened_);
      if (text.is_null()) continue;
      Json choice = Choice(opened_, {}, {}, nullptr);
      choice["logprobs"] = nullptr;
      events += Chunk(std::move(choice), text);
    }
    return events;
  }

  const Backend& backend_;
  const ReplyOptions options_;
  const Names names_;
  const std::string id_;
  const int64_t created_ = std::time(nullptr);
  size_t opened_ = 0;
};

class Chat : public OpenAiReply {
 public:
  Chat(const Backend& backend, ReplyOptions options)
      : OpenAiReply(backend, std::move(options),
                    {"chatcmpl", "chat.completion", "chat.completion.chunk"}) {}

 private:
  static Json AssistantMessage(const std::string& text) {
    return {{"role", "assistant"}, {"content", text}, {"refusal", nullptr}};
  }

  static Json CallJson(const ToolCall& call) {
    Json json = {{"id", call.id},
                 {"type", "function"},
                 {"function", {{"name", call.name}, {"arguments", call.arguments}}}};
    // Gemini's thought signature, which clients send back.
    if (JsonView::Of(call.attached)) json["extra_content"] = Json::parse(call.attached);
    return json;
  }

  Json WholeText(size_t /*index*/, const Completion& whole) const override {
    Json message = AssistantMessage(whole.text);
    for (const ToolCall& call : WholeCalls(whole)) message["tool_calls"].push_back(CallJson(call));
    if (message.contains("tool_calls") && whole.text.empty()) message["content"] = nullptr;
    std::string thought;
    for (const Reasoning& part : whole.reasoning) thought += part.text;
    if (!thought.empty()) message["reasoning_content"] = thought;
    return {{"message", std::move(message)}};
  }
  Json OpeningText(size_t /*index*/) const override { return {{"delta", AssistantMessage("")}}; }
  Json PieceText(size_t index, const Delta& delta) override {
    Json piece = Json::object();
    if (!delta.text.empty()) piece["content"] = delta.text;
    if (!delta.reasoning_text.empty()) piece["reasoning_content"] = delta.reasoning_text;
    for (const ToolCall& call : delta.tool_calls) {
      piece["tool_calls"].emplace_back(CallJson(call))["index"] = calls_sent_[index]++;
    }
    return {{"delta", std::move(piece)}};
  }
  Json ChoiceLogprobs(size_t /*index*/, std::span<const Logprobs> logprobs) override {
    return {{"content", TokenLogprobsJson(logprobs, backend())}, {"refusal", nullptr}};
  }

  std::map<size_t, int> calls_sent_;  // By choice.
};

class Plain : public OpenAiReply {
 public:
  Plain(const Backend& backend, ReplyOptions options)
      : OpenAiReply(backend, std::move(options), {"cmpl", "text_completion", "text_completion"}) {}

 private:
  const std::string& PromptText(size_t index) const {
    return options().prompt_texts[index / options().samples];
  }

  // Part of a character is spelled as OpenAI spells it: "bytes:\xe2\x82".
  std::string Spell(Token token) const {
    const std::string_view bytes = backend().Bytes(token);
    if (IsValidUtf8(bytes)) return std::string(bytes);
    std::string spelling = "bytes:";
    for (const char byte : bytes) spelling += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
    return spelling;
  }

  // The likeliest tokens and the chosen one, by their spelling.
  Json Alternatives(const Logprobs& position) const {
    Json top = {{Spell(position.chosen.token), LogprobJson(position.chosen.logprob)}};
    for (const TokenLogprob& entry : position.top) {
      if (entry.token == position.chosen.token) continue;
      std::string key = Spell(entry.token);
      if (top.contains(key)) key = fmt::format("token_id:{}", entry.token);  // As control tokens.
      top[key] = LogprobJson(entry.logprob);
    }
    return top;
  }

  Json WholeText(size_t index, const Completion& whole) const override {
    return {{"text", options().echo ? PromptText(index) + whole.text : whole.text}};
  }
  Json OpeningText(size_t index) const override {
    return options().echo ? Json{{"text", PromptText(index)}} : Json();
  }
  Json PieceText(size_t /*index*/, const Delta& delta) override { return {{"text", delta.text}}; }

  Json ChoiceLogprobs(size_t index, std::span<const Logprobs> logprobs) override {
    Json columns = {{"tokens", Json::array()},
                    {"token_logprobs", Json::array()},
                    {"top_logprobs", Json::array()},
                    {"text_offset", Json::array()}};
    for (const Logprobs& position : logprobs) {
      const bool first = !offsets_.contains(index);
      if (first) offsets_[index] = options().echo ? 0 : Utf8CharacterCount(PromptText(index));
      const bool predicted = !(first && options().echo);
      columns["tokens"].push_back(Spell(position.chosen.token));
      columns["token_logprobs"].push_back(predicted ? LogprobJson(position.chosen.logprob)
                                                    : Json());
      columns["top_logprobs"].push_back(predicted ? Alternatives(position) : Json());
      columns["text_offset"].push_back(offsets_[index]);
      offsets_[index] += Utf8CharacterCount(backend().Bytes(position.chosen.token));
    }
    return columns;
  }

  std::map<size_t, size_t> offsets_;  // By choice, in characters from the start of its prompt.
};

const char* ErrorType(int status) {
  if (status == 401) return "authentication_error";
  if (status == 403) return "permission_error";
  if (status == 429) return "rate_limit_error";
  return status < 500 || status == 501 ? "invalid_request_error" : "server_error";
}

}  // namespace

std::unique_ptr<Reply> CompletionReply(const Backend& backend, ReplyOptions options) {
  return std::make_unique<Plain>(backend, std::move(options));
}

std::unique_ptr<Reply> ChatReply(const Backend& backend, ReplyOptions options) {
  return std::make_unique<Chat>(backend, std::move(options));
}

std::string ModelBody(const std::string& id, int context_length, int64_t created) {
  return Dump({{"id", id},
               {"object", "model"},
               {"created", created},
               {"owned_by", "caret"},
               {"max_model_len", context_length}});
}

std::string ErrorBody(const HttpError& error) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return Dump({{"error",
                {{"message", error.what()},
                 {"type", ErrorType(error.status)},
                 {"param", or_null(error.field)},
                 {"code", or_null(error.code)}}}});
}

}  // namespace caret
