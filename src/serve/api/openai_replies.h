// Answers, models and errors in OpenAI's shapes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "serve/api/backend.h"
#include "serve/api/job.h"

namespace caret {

struct ReplyOptions {
  size_t samples = 1;
  bool logprobs = false;
  bool token_ids = false;
  bool usage_event = false;

  // For plain completions: whether each choice starts with its prompt, and one text a prompt.
  // Only `echo` and `logprobs` look into the texts.
  bool echo = false;
  std::vector<std::string> prompt_texts;

  std::vector<std::vector<Token>> prompt_tokens = {};  // With `token_ids`, of each prompt.
};

std::unique_ptr<Reply> CompletionReply(const Backend& backend, ReplyOptions options);
std::unique_ptr<Reply> ChatReply(const Backend& backend, ReplyOptions options);

// `created` is in seconds since 1970.
std::string ModelBody(const std::string& id, int context_length, int64_t created);
std::string ErrorBody(const HttpError& error);

}  // namespace caret
