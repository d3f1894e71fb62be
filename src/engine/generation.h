// What a caller may ask of a generation, and what comes back.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/token.h"

namespace caret {

// Applied in this order: bias, penalties, temperature, top-k, top-p, min-p.
struct Sampling {
  float temperature = 0;  // 0 takes the likeliest token.
  int top_k = 0;          // 0 keeps all.
  float top_p = 1;
  float min_p = 0;
  float repeat_penalty = 1;    // Scales the logits of tokens in the prompt or the answer.
  float presence_penalty = 0;  // These two count tokens in the answer only.
  float frequency_penalty = 0;
  std::vector<std::pair<Token, float>> logit_bias;
  uint64_t seed = 0;
};

// Waiting work of a higher priority runs first, and lower work pauses for it.
enum class Priority : uint8_t { kBackground, kNormal, kKeystroke };

// Holds an answer to a form while it is decoded. Schemas are JSON Schema, as text.
struct AnswerForm {
  struct Choice {
    std::string before;
    std::string schema;
    std::string after;
  };

  // Text is free until it spells `opener`. Then one of the choices must follow whole, and text is
  // free again. With no opener the answer is one choice and nothing else. No choices, no form.
  std::string opener;
  std::vector<Choice> choices;
  bool starts_open = false;  // The prompt ends with the opener.
  int most_choices = 0;      // After so many the answer ends. 0 for any number.
};

struct GenerationOptions {
  Sampling sampling;
  // The end of the context is a limit too. 0 only reads the prompt into the cache, where what was
  // read stays even if the request is cancelled.
  std::optional<int> max_tokens;
  std::vector<std::string> stop_strings;
  std::vector<Token> stop_tokens;  // Besides the tokenizer's end tokens.
  bool ignore_eos = false;         // Go on past end tokens and stop tokens.
  bool cache_prompt = true;        // False reuses nothing from earlier requests.
  bool speculate = true;           // False verifies no drafts. The answer is the same.
  std::optional<int> logprobs;     // Report each token's, with this many alternatives (0 to 20).
  // With `logprobs`, the prompt's come before the answer's. Nothing predicts its first token, which
  // gets 0. The whole prompt is computed, whatever the cache holds.
  bool score_prompt = false;
  // Fills the Completion's `experts`. The whole prompt is computed, whatever the cache holds.
  bool record_experts = false;
  Priority priority = Priority::kNormal;
  // Bytes that the answer's tokens must begin with, and that its text leaves out. A token that
  // spells nothing beyond them does not count against `max_tokens`.
  std::string healed_bytes;
  AnswerForm form;
  // Whose request it is. Tenants share the engine's time equally, whatever their priorities, and
  // none is served from another's cache.
  uint64_t tenant = 0;
};

// Of the model's own distribution, before any sampling setting. While healed bytes are being
// spelled, it is the distribution over the tokens that agree with them.
struct TokenLogprob {
  Token token = 0;  // Always 0 from a remote model.
  float logprob = 0;
};

struct Logprobs {
  TokenLogprob chosen;
  std::vector<TokenLogprob> top;  // Likeliest first.
  // How much of the answer's text the token spells: 0 for an end token or for healed bytes. Summed,
  // these find the tokens of a part of the text. They may run past its end, into a stop string.
  int text_bytes = 0;
};

struct ToolCall {
  std::string id;  // Never empty, and unique in its answer.
  std::string name;
  std::string arguments;  // As the model wrote them, so perhaps not JSON.
  // What the provider attached, such as a thought signature, as JSON. It is sent back unchanged.
  std::string attached = {};

  bool operator==(const ToolCall&) const = default;
};

// A model's thoughts.
struct Reasoning {
  std::string text;  // For people. May be a summary, or empty.
  // As the provider gave them, in JSON. They are sent back unchanged, to the same `api` only.
  std::string block = {};
  std::string api = {};

  bool operator==(const Reasoning&) const = default;
};

// A piece of the answer. Joined in order, the pieces equal the Completion's.
struct Delta {
  // Whole characters, and never part of a stop string. Bytes that are not UTF-8 become U+FFFD.
  std::string text;
  std::vector<Token> tokens;
  std::vector<Logprobs> logprobs;  // One a token, if asked for.
  // Until the first token, deltas carry only these, and a scored prompt's log-probabilities.
  int prompt_tokens_read = 0;
  int prompt_tokens = 0;
  // These two come from a Model, never from the engine. A call comes once, as soon as it is whole.
  std::vector<ToolCall> tool_calls;
  std::string reasoning_text;
};

// Runs on the thread that asked for the generation. May be empty. If it throws, the work stops.
using OnDelta = std::function<void(const Delta&)>;

enum class Finish : uint8_t { kEndToken, kStopString, kLength, kCancelled };

struct Usage {
  int prompt_tokens = 0;
  int cached_tokens = 0;  // Of the prompt.
  int completion_tokens = 0;
  int drafted_tokens = 0;
  int accepted_tokens = 0;  // Of those drafted.
  double seconds_to_first_token = 0;
  double seconds = 0;
  int cache_written_tokens = 0;  // Of the prompt, where a provider charges for that.
};

struct Completion {
  std::string text;
  std::vector<Token> tokens;  // All that were sampled: an end token or a stop string's too.
  std::vector<Logprobs> logprobs;
  Finish finish = Finish::kLength;
  std::string stop_string;  // The one that was met.
  Usage usage;
  std::vector<ToolCall> tool_calls;  // They are no part of `text`.
  std::vector<Reasoning> reasoning;
  // The routed experts of each token but the last, the prompt's first, layer by layer. They are -1
  // in a dense layer, and in the last layer where no logits were needed. Empty for a dense model,
  // and on a GPU.
  std::vector<int16_t> experts = {};
};

}  // namespace caret
