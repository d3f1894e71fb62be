#include "serve/api/openai_requests.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/utf8.h"
#include "serve/api/openai_replies.h"
#include "serve/api/options.h"
#include "serve/api/structure.h"

namespace caret {
namespace {

constexpr int kMostChoices = 128;
constexpr int kDefaultCompletionTokens = 16;  // OpenAI's, for plain completions only.
// Each prompt of a batch holds a copy of the suffix, the draft, the schema and the biases.
constexpr size_t kMostCopiedBytes = 64'000'000;

Request ReadOpenAiOptions(const Field& body, const Backend& backend) {
  Request request = ReadOptions(body, backend, {.sampling = {.temperature = 1}});
  request.options.record_experts = body["return_routed_experts"].FlagOr(false);
  const bool is_batch = body["prompt"].is_list() && !body["prompt"].At(0).is_number();
  if (request.options.record_experts &&
      (is_batch || body["stream"].FlagOr(false) || body["n"].IntegerOr(1, 1, kMostChoices) > 1)) {
    body["return_routed_experts"].Refuse("takes one prompt and one choice, and no 'stream'");
  }
  if (const Field limit = body["max_completion_tokens"].Or(body["max_tokens"])) {
    // -1 is how clients of local servers ask for no limit.
    const int tokens = limit.Integer(-1, kMostTokens);
    request.options.max_tokens = tokens < 0 ? kMostTokens : tokens;
  }
  return request;
}

ReplyOptions ReadReplyOptions(const Field& body, const Request& request) {
  return {.samples = static_cast<size_t>(body["n"].IntegerOr(1, 1, kMostChoices)),
          .logprobs = request.options.logprobs.has_value(),
          .token_ids = body["return_token_ids"].FlagOr(false),
          .usage_event = body["stream_options"]["include_usage"].FlagOr(false)};
}

// A string or an array of ids is one prompt. Any other array is a batch of them.
std::vector<Field> SplitBatch(const Field& prompt, size_t samples) {
  if (prompt.is_text() || (prompt.is_list() && prompt.At(0).is_number())) return {prompt};
  if (!prompt.is_list() || prompt.size() == 0) {
    prompt.Expect("a string, an array of token ids, or an array of either");
  }
  if (prompt.size() * samples > kMostChoices) {
    prompt.Refuse(fmt::format("and 'n' ask for {} choices, and the most is {}",
                              prompt.size() * samples, kMostChoices));
  }
  std::vector<Field> batch;
  for (size_t i = 0; i < prompt.size(); ++i) batch.push_back(prompt.At(i));
  return batch;
}

Prompt ReadPrompt(const Field& prompt, const std::string& suffix, const Backend& backend) {
  if (!suffix.empty()) return InfillPrompt{.prefix = prompt.Text(), .suffix = suffix};
  if (prompt.is_text()) return prompt.Text();
  return prompt.Tokens(backend.vocabulary_size());
}

std::string TextOf(const Field& prompt, const Backend& backend) {
  if (prompt.is_text()) return prompt.Text();
  std::string bytes;
  for (const Token token : prompt.Tokens(backend.vocabulary_size())) bytes += backend.Bytes(token);
  return ReplaceInvalidUtf8(bytes);
}

// The model would refuse a later prompt of a batch only after work on the others had begun, and
// in a stream too late for a status.
void CheckLengths(const std::vector<Field>& batch, const std::string& suffix,
                  const Backend& backend) {
  const Model& model = backend.model();
  const size_t added = model.CountTokens(suffix) + (backend.start_token() ? 1 : 0);
  for (size_t i = 0; i < batch.size(); ++i) {
    const size_t tokens =
        batch[i].is_text() ? model.CountTokens(batch[i].Text()) + added : batch[i].size();
    if (tokens == 0) batch[i].Refuse("is empty");
    if (tokens >= static_cast<size_t>(model.context_length())) {
      throw Error(Code::kContextOverflow,
                  "prompt[{}] has {} tokens, but the context holds {}, the answer included", i,
                  tokens, model.context_length());
    }
  }
}

// `id` may be lacking, as it is for the `function_call` of old.
ToolCall ReadCall(const Field& function, const Field& id, size_t message, size_t index) {
  const Field arguments = function["arguments"].Or(function["input"]);
  ToolCall call = {id.TextOr(""), function["name"].Text(),
                   arguments && !arguments.is_text() ? arguments.Json() : arguments.TextOr("")};
  if (call.id.empty()) call.id = fmt::format("call_{}_{}", message, index);
  if (call.arguments.empty()) call.arguments = "{}";
  return call;
}

std::string ReadRole(const Field& field) {
  const std::string& role = field.Text();
  if (role == "developer") return "system";
  if (role == "function") return "tool";
  if (role != "system" && role != "user" && role != "assistant" && role != "tool") {
    field.Expect("'system', 'developer', 'user', 'assistant' or 'tool'");
  }
  return role;
}

Message ReadMessage(const Field& field, size_t index) {
  Message message = {.role = ReadRole(field["role"]),
                     .content = ReadContent(field["content"].Or(field["refusal"]), "\n"),
                     .tool_call_id = field["tool_call_id"].TextOr("")};
  const Field calls = field["tool_calls"];
  for (size_t i = 0; i < calls.size(); ++i) {
    const Field call = calls.At(i);
    message.tool_calls.push_back(
        ReadCall(call["custom"].Or(call["function"]), call["id"], index, i));
    if (call["extra_content"]) message.tool_calls.back().attached = call["extra_content"].Json();
  }
  if (const Field call = field["function_call"]) {
    message.tool_calls.push_back(ReadCall(call, call["id"], index, calls.size()));
  }
  if (const Field thought = field["reasoning_content"]) message.reasoning = {{thought.Text()}};
  return message;
}

// A local model's prompt has no ids, so only their order says which call each result answers.
void OrderResults(std::vector<Message>& messages) {
  for (auto asker = messages.begin(); asker != messages.end(); ++asker) {
    const std::vector<ToolCall>& calls = asker->tool_calls;
    if (calls.empty() || asker->role != "assistant") continue;
    std::map<std::string_view, size_t> places;
    for (const ToolCall& call : calls) places.emplace(call.id, places.size());
    const std::span results(asker + 1,
                            std::find_if(asker + 1, messages.end(),
                                         [](const auto& next) { return next.role != "tool"; }));
    for (size_t i = 0; i < std::min(results.size(), calls.size()); ++i) {
      if (results[i].tool_call_id.empty()) results[i].tool_call_id = calls[i].id;
    }
    std::ranges::stable_sort(results, {}, [&](const Message& result) {
      const auto found = places.find(result.tool_call_id);
      return found == places.end() ? calls.size() : found->second;
    });
  }
}

void RefuseAllButText(const Field& body) {
  for (const char* name : {"audio", "moderation", "web_search_options"}) {
    if (body[name]) body[name].Refuse("is not supported by this server");
  }
  const Field modalities = body["modalities"];
  for (size_t i = 0; i < modalities.size(); ++i) {
    if (modalities.At(i).Text() != "text") modalities.At(i).Expect("'text'");
  }
}

ChatPrompt ReadChatPrompt(const Field& body, std::string_view text, const Backend& backend) {
  ChatPrompt chat = {.messages = ReadMessages(body["messages"])};
  ReadTools(body, text, backend, chat);
  chat.answer_schema = ReadAnswerSchema(body, text, backend);
  // A remote model's thoughts cost money, so they must be asked for.
  const std::string effort =
      body["reasoning_effort"].TextOr(backend.model().is_local() ? "" : "none");
  chat.thinking = body["chat_template_kwargs"]["enable_thinking"].FlagOr(effort != "none");
  return chat;
}

}  // namespace

std::vector<Message> ReadMessages(const Field& list) {
  if (list.size() == 0) list.Expect("an array of at least one message");
  std::vector<Message> messages;
  messages.reserve(list.size());
  for (size_t i = 0; i < list.size(); ++i) messages.push_back(ReadMessage(list.At(i), i));
  OrderResults(messages);
  return messages;
}

Job ReadCompletion(const Field& body, std::string_view text, const Backend& backend) {
  Request request = ReadOpenAiOptions(body, backend);
  GenerationOptions& options = request.options;
  if (!options.max_tokens) options.max_tokens = kDefaultCompletionTokens;
  options.form = ReadAnswerForm(body, text, backend);
  const Field logprobs = body["logprobs"];
  if (logprobs.is_flag() ? logprobs.FlagOr(false) : static_cast<bool>(logprobs)) {
    if (backend.vocabulary_size() == 0) logprobs.Refuse("is not supported for a relayed model");
    options.logprobs = logprobs.is_flag() ? 0 : logprobs.Integer(0, kMostLogprobs);
  }

  ReplyOptions reply = ReadReplyOptions(body, request);
  const int samples = static_cast<int>(reply.samples);
  if (body["best_of"].IntegerOr(samples, 1, kMostChoices) > samples) {
    body["best_of"].Refuse("above 'n' is not supported; ask for 'n' choices with 'logprobs'");
  }
  reply.echo = body["echo"].FlagOr(false);
  options.score_prompt = reply.echo && reply.logprobs;

  Job job{.samples = reply.samples, .stream = body["stream"].FlagOr(false)};
  const std::string suffix = body["suffix"].TextOr("");
  if (options.score_prompt && !suffix.empty()) {
    body["suffix"].Refuse("cannot be used with both 'echo' and 'logprobs'");
  }
  const std::vector<Field> batch = SplitBatch(body["prompt"], job.samples);
  if (batch.size() > 1) {
    size_t shared_bytes = suffix.size();
    for (const char* name : {"prediction", "logit_bias", "response_format", "json_schema"}) {
      shared_bytes += body[name].Json().size();
    }
    if (shared_bytes * batch.size() > kMostCopiedBytes) {
      body["prompt"].Refuse(
          "has too many entries for so long a suffix, prediction, schema or logit_bias");
    }
    CheckLengths(batch, suffix, backend);
  }
  for (const Field& prompt : batch) {
    job.prompts.emplace_back(request).prompt = ReadPrompt(prompt, suffix, backend);
    reply.prompt_texts.push_back(reply.echo || reply.logprobs ? TextOf(prompt, backend) : "");
    if (reply.token_ids) reply.prompt_tokens.push_back(backend.TokensOf(job.prompts.back().prompt));
  }
  job.reply = CompletionReply(backend, std::move(reply));
  return job;
}

Job ReadChatCompletion(const Field& body, std::string_view text, const Backend& backend) {
  RefuseAllButText(body);
  Request request = ReadOpenAiOptions(body, backend);
  ChatPrompt chat = ReadChatPrompt(body, text, backend);
  if (backend.vocabulary_size() == 0) chat.cache_key = body["prompt_cache_key"].TextOr("");
  request.prompt = std::move(chat);
  const int alternatives = body["top_logprobs"].IntegerOr(0, 0, kMostLogprobs);
  if (body["logprobs"].FlagOr(false)) {
    request.options.logprobs = alternatives;
  } else if (alternatives > 0) {
    body["top_logprobs"].Refuse("needs 'logprobs': true");
  }

  ReplyOptions reply = ReadReplyOptions(body, request);
  if (reply.token_ids) reply.prompt_tokens = {backend.TokensOf(request.prompt)};
  Job job{.samples = reply.samples, .stream = body["stream"].FlagOr(false)};
  job.prompts.push_back(std::move(request));
  job.reply = ChatReply(backend, std::move(reply));
  return job;
}

}  // namespace caret
