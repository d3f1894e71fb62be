#include "serve/daemon/resumed_answer.h"

#include <algorithm>

#include "base/error.h"

namespace caret {
namespace {

template <class Items>
bool Repeats(const Items& said, size_t at, const Items& more) {
  const size_t count = std::min(said.size() - at, more.size());
  return std::equal(more.begin(), more.begin() + count, said.begin() + at);
}

// Leaves in `more` only what is new, and adds that to `said`.
template <class Items>
void Extend(Items& said, size_t& at, Items& more) {
  const size_t known = std::min(said.size() - at, more.size());
  at += more.size();
  more.erase(more.begin(), more.begin() + known);
  said.insert(said.end(), more.begin(), more.end());
}

// Makes `more` all of this attempt, and forgets the earlier ones.
template <class Items>
void Rewind(Items& said, size_t& at, Items& more) {
  more.insert(more.begin(), said.begin(), said.begin() + at);
  said.clear();
  at = 0;
}

}  // namespace

void ResumedAnswer::Add(Delta delta) {
  if (!Repeats(said_.tokens, tokens_, delta.tokens) ||
      !Repeats(said_.text, text_bytes_, delta.text)) {
    if (!on_restart_) {
      throw Error(Code::kIo, "the model's files changed in the middle of its answer; try again");
    }
    on_restart_();
    Rewind(said_.text, text_bytes_, delta.text);
    Rewind(said_.tokens, tokens_, delta.tokens);
    Rewind(said_.logprobs, logprobs_, delta.logprobs);
    Rewind(said_.tool_calls, calls_, delta.tool_calls);
    Rewind(thought_, thought_bytes_, delta.reasoning_text);
  }
  Extend(said_.text, text_bytes_, delta.text);
  Extend(said_.tokens, tokens_, delta.tokens);
  Extend(said_.logprobs, logprobs_, delta.logprobs);
  Extend(said_.tool_calls, calls_, delta.tool_calls);
  Extend(thought_, thought_bytes_, delta.reasoning_text);
  said_.usage.prompt_tokens = std::max(said_.usage.prompt_tokens, delta.prompt_tokens);
  const bool news = !delta.text.empty() || !delta.tokens.empty() || !delta.logprobs.empty() ||
                    !delta.tool_calls.empty() || !delta.reasoning_text.empty();
  if (on_delta_ && (news || said_.tokens.empty())) on_delta_(delta);
}

Completion ResumedAnswer::Ended(Completion last) const {
  if (last.finish != Finish::kCancelled) return last;
  Completion completion = said_;
  if (last.usage.prompt_tokens > 0) completion.usage = last.usage;
  completion.finish = Finish::kCancelled;
  if (!thought_.empty()) completion.reasoning = {{thought_}};
  completion.usage.completion_tokens = static_cast<int>(said_.tokens.size());
  return completion;
}

}  // namespace caret
