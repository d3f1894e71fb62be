#include "engine/sequence.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace caret {
namespace {

constexpr size_t kMaxStopStrings = 256;
constexpr size_t kMaxStopBytes = 4096;
constexpr int kMaxAlternatives = 20;
constexpr size_t kMaxDraftContexts = 4;  // The rest of a longer draft is ignored.

void CheckTokens(const char* name, std::span<const Token> tokens, int vocab_size) {
  for (const Token token : tokens) {
    if (token < 0 || token >= vocab_size) {
      throw Error(Code::kBadInput, "the {} has token {}, but this model's tokens are 0 to {}", name,
                  token, vocab_size - 1);
    }
  }
}

// Returns the most tokens that the answer may have.
int CheckRequest(const Sequence::Setting& setting, std::span<const Token> prompt,
                 std::span<const Token> draft, const GenerationOptions& options) {
  if (prompt.empty()) throw Error(Code::kBadInput, "the prompt is empty");
  if (std::ssize(prompt) >= setting.context_length) {
    throw Error(Code::kContextOverflow,
                "the prompt has {} tokens, but the context holds {}, including the answer",
                prompt.size(), setting.context_length);
  }
  CheckTokens("prompt", prompt, setting.vocab_size);
  CheckTokens("draft", draft, setting.vocab_size);
  CheckSampling(options.sampling, setting.vocab_size);
  if (options.max_tokens.value_or(0) < 0) {
    throw Error(Code::kBadInput, "max_tokens must not be negative");
  }
  if (const int count = options.logprobs.value_or(0); count < 0 || count > kMaxAlternatives) {
    throw Error(Code::kBadInput, "logprobs must be between 0 and {}", kMaxAlternatives);
  }
  const auto too_long = [](const std::string& stop) { return stop.size() > kMaxStopBytes; };
  if (options.stop_strings.size() > kMaxStopStrings ||
      std::ranges::any_of(options.stop_strings, too_long)) {
    throw Error(Code::kBadInput, "there may be at most {} stop strings, of {} bytes each",
                kMaxStopStrings, kMaxStopBytes);
  }
  const int room = setting.context_length - static_cast<int>(prompt.size());
  return std::min(room, options.max_tokens.value_or(room));
}

bool Holds(std::span<const Token> tokens, Token token) {
  return std::ranges::find(tokens, token) != tokens.end();
}

}  // namespace

Sequence::Sequence(const Setting& setting, std::span<const Token> prompt,
                   std::span<const Token> draft, const GenerationOptions& options)
    : tokenizer_(setting.tokenizer),
      options_(options),
      context_length_(setting.context_length),
      end_(CheckRequest(setting, prompt, draft, options) + static_cast<int>(prompt.size())),
      tokens_(prompt.begin(), prompt.end()),
      guide_(options.form.choices.empty()
                 ? nullptr
                 : std::make_unique<FormGuide>(setting.tokenizer, *setting.trie, setting.vocab_size,
                                               options, prompt)),
      sampler_(setting.kernels, options.sampling, prompt, guide_.get()),
      healing_(setting.tokenizer, options.healed_bytes),
      text_(options.stop_strings) {
  completion_.usage.prompt_tokens = static_cast<int>(prompt.size());
  if (options.score_prompt && options.logprobs) unposted_.push_back({.chosen = {prompt.front()}});
  if (options.speculate && room() > 1) {
    drafter_.emplace(
        draft.first(std::min(draft.size(), kMaxDraftContexts * setting.context_length)), prompt);
  }
}

std::vector<Guess> Sequence::Propose(int limit) const {
  if (!drafter_) return {};
  limit = std::min(limit, room() - 1);
  if (guide_) return guide_->Improve(drafter_->Propose(limit), limit);
  return healing_.is_done() ? drafter_->Propose(limit) : healing_.Guesses(limit);
}

int Sequence::first_unscored() const {
  const bool scores = options_.score_prompt && options_.logprobs;
  return static_cast<int>(scores ? completion_.logprobs.size() + unposted_.size()
                                 : tokens_.size()) -
         1;
}

std::span<int16_t> Sequence::ExpertsAt(size_t position, size_t count, size_t choices_per_token) {
  if (!options_.record_experts) return {};
  choices_per_token_ = choices_per_token;
  std::vector<int16_t>& experts = completion_.experts;
  experts.resize(std::max(experts.size(), (position + count) * choices_per_token), -1);
  return std::span(experts).subspan(position * choices_per_token, count * choices_per_token);
}

void Sequence::Score(std::span<const std::span<float>> logits) {
  for (const std::span<float> row : logits) {
    unposted_.push_back(sampler_.Score(row, tokens_[first_unscored() + 1], *options_.logprobs));
  }
}

void Sequence::NoteRead(int tokens) {
  if (!completion_.tokens.empty()) return;
  Post({.logprobs = std::exchange(unposted_, {}), .prompt_tokens_read = tokens});
  if (room() == 0 && tokens == completion_.usage.prompt_tokens) End(Finish::kLength);
}

void Sequence::Advance(std::span<const std::span<float>> logits, std::span<const Token> draft) {
  Usage& usage = completion_.usage;
  if (completion_.tokens.empty()) usage.seconds_to_first_token = Seconds();
  usage.drafted_tokens += static_cast<int>(draft.size());
  Delta delta = {.logprobs = std::exchange(unposted_, {}),
                 .prompt_tokens_read = usage.prompt_tokens};
  for (size_t i = 0; !ended_; ++i) {
    Sample(logits[i], delta);
    if (i == draft.size() || tokens_.back() != draft[i]) break;
    ++usage.accepted_tokens;
  }
  Post(std::move(delta));
}

void Sequence::Sample(std::span<float> logits, Delta& delta) {
  const bool heals = !healing_.is_done();
  if (heals) healing_.Constrain(logits);
  const Token token =
      options_.logprobs
          ? delta.logprobs.emplace_back(sampler_.NextWithLogprobs(logits, *options_.logprobs))
                .chosen.token
          : sampler_.Next(logits);
  tokens_.push_back(token);
  completion_.tokens.push_back(token);
  delta.tokens.push_back(token);
  if (drafter_) drafter_->Observe(token);

  if (!options_.ignore_eos &&
      (Holds(tokenizer_.end_tokens(), token) || Holds(options_.stop_tokens, token))) {
    End(Finish::kEndToken);
    return;
  }
  const std::string_view bytes =
      guide_ ? guide_->Pass(token) : healing_.Pass(tokenizer_.Bytes(token));
  if (heals && bytes.empty()) end_ = std::min(end_ + 1, context_length_);
  if (options_.logprobs) delta.logprobs.back().text_bytes = static_cast<int>(bytes.size());
  delta.text += text_.Add(bytes);
  if (text_.met()) {
    End(Finish::kStopString);
  } else if (guide_ && guide_->IsFinished()) {
    End(Finish::kEndToken);
  } else if (room() == 0) {
    End(Finish::kLength);
  }
}

void Sequence::End(Finish finish) {
  completion_.finish = finish;
  ended_ = true;
}

void Sequence::Post(Delta delta) {
  delta.prompt_tokens = completion_.usage.prompt_tokens;
  completion_.text += delta.text;
  completion_.logprobs.insert(completion_.logprobs.end(), delta.logprobs.begin(),
                              delta.logprobs.end());
  mailbox_->Post(delta);
}

void Sequence::Close() {
  if (std::string rest = text_.Finish(); !rest.empty()) {
    Post({.text = std::move(rest), .prompt_tokens_read = completion_.usage.prompt_tokens});
  }
  completion_.experts.resize((tokens_.size() - 1) * choices_per_token_, -1);
  completion_.stop_string = text_.met().value_or("");
  completion_.usage.completion_tokens = static_cast<int>(completion_.tokens.size());
  completion_.usage.seconds = Seconds();
  mailbox_->Close(std::move(completion_));
}

double Sequence::Seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

}  // namespace caret
