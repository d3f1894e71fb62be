// One request on its way through the engine: its tokens so far, and how each next one is chosen.
//
// Made on the caller's thread, and used by the engine thread alone after that.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/answer_text.h"
#include "engine/drafter.h"
#include "engine/form/form_guide.h"
#include "engine/healing.h"
#include "engine/mailbox.h"
#include "engine/sampler.h"
#include "engine/tokenizer/tokenizer.h"

namespace caret {

class Sequence {
 public:
  struct Setting {
    const Kernels& kernels;
    const Tokenizer& tokenizer;
    int vocab_size;
    int context_length;
    std::shared_ptr<const TokenTrie> trie = std::make_shared<TokenTrie>(tokenizer);
  };

  // Checks the request, and throws as Engine::Generate() says.
  Sequence(const Setting& setting, std::span<const Token> prompt, std::span<const Token> draft,
           const GenerationOptions& options);

  const std::shared_ptr<Mailbox>& mailbox() const { return mailbox_; }
  const GenerationOptions& options() const { return options_; }
  // The prompt and the answer so far.
  std::span<const Token> tokens() const { return tokens_; }
  // How many more the answer may have.
  int room() const { return end_ - static_cast<int>(tokens_.size()); }
  bool ended() const { return ended_; }
  // The first position whose logits are still needed: the last, unless the prompt is being scored.
  int first_unscored() const;

  // Never so many that the answer would pass its limit.
  std::vector<Guess> Propose(int limit) const;

  // Where a pass is to put the experts of those positions. Empty if they are not wanted.
  std::span<int16_t> ExpertsAt(size_t position, size_t count, size_t choices_per_token);

  void NoteCached(int tokens) { completion_.usage.cached_tokens = tokens; }
  void NoteRead(int tokens);
  // `logits` are those of first_unscored() and the positions after it, all before the last.
  void Score(std::span<const std::span<float>> logits);

  // logits[i] follow tokens() and the first i tokens of `draft`. Samples from each in turn, for as
  // long as the samples are the draft's tokens. Overwrites the logits.
  void Advance(std::span<const std::span<float>> logits, std::span<const Token> draft);

  // Delivers the rest of the answer. Call it once: when ended(), or to cancel.
  void Close();

 private:
  void Sample(std::span<float> logits, Delta& delta);
  void End(Finish finish);
  void Post(Delta delta);
  double Seconds() const;

  const Tokenizer& tokenizer_;
  GenerationOptions options_;
  int context_length_;
  int end_;  // The most that tokens_ may hold.
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::vector<Token> tokens_;
  std::unique_ptr<FormGuide> guide_;  // Null if the answer has no form.
  Sampler sampler_;
  std::optional<Drafter> drafter_;
  Healing healing_;
  AnswerText text_;
  Completion completion_ = {.finish = Finish::kCancelled};
  std::vector<Logprobs> unposted_;  // Of the prompt. They go with the next delta.
  size_t choices_per_token_ = 0;
  bool ended_ = false;
  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
};

}  // namespace caret
