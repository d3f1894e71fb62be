#include "models/prompt/chat_answer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/digest.h"
#include "edit/words.h"
#include "models/prompt/call_syntax.h"
#include "protocol/json_view.h"

namespace caret {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kTaggedCallEnd = ">\n</function>";
constexpr size_t kIdDigits = 24;

// Bytes at the end of `text` with which `mark` begins.
size_t Overlap(std::string_view text, std::string_view mark) {
  size_t bytes = std::min(text.size(), mark.size());
  while (!text.ends_with(mark.substr(0, bytes))) --bytes;
  return bytes;
}

// Finds the end of a JSON object that comes in pieces.
class ObjectEnd {
 public:
  // `text` starts with the object, and with the text of the last call. Gives its size once whole.
  size_t Find(std::string_view text) {
    while (read_ < text.size()) {
      const char c = text[read_++];
      if (c == '"') in_string_ = !in_string_;
      if (in_string_) {
        read_ += c == '\\' ? 1 : 0;
      } else if (c == '{') {
        ++level_;
      } else if (c == '}' && --level_ == 0) {
        return std::exchange(read_, 0);
      }
    }
    return kNowhere;
  }

 private:
  size_t read_ = 0;
  int level_ = 0;
  bool in_string_ = false;
};

class Reader {
 public:
  Reader(const AnswerPlan& plan, std::span<const ToolSpec> tools, uint64_t id_seed)
      : plan_(plan), tools_(tools), id_seed_(id_seed), is_first_text_(!plan.call_starts.empty()) {
    if (plan.thought == AnswerPlan::Thought::kMayOpen) part_ = Part::kStart;
    if (plan.thought == AnswerPlan::Thought::kOpen) Enter(Part::kThought);
    if (plan.form.starts_open) part_ = Part::kBetweenCalls;
    if (plan.may_call && plan.call_starts.empty()) opener_ = CallTagOf(plan.style);
  }

  // Puts what is now known in the place of the delta's text.
  void Add(Delta& delta) {
    if (!delta.text.empty() && !std::exchange(has_begun_, true) && plan_.opens_with_space &&
        delta.text.front() == ' ') {
      delta.text.erase(0, 1);
    }
    held_ += std::exchange(delta.text, {});
    while (Advance(delta)) continue;
    text_ += delta.text;
    thought_ += delta.reasoning_text;
  }

  Delta End(Completion& completion) {
    Delta last = {.prompt_tokens_read = completion.usage.prompt_tokens,
                  .prompt_tokens = completion.usage.prompt_tokens};
    has_ended_ = true;
    Add(last);
    if (part_ == Part::kCall) EndInsideCall(last);
    completion.text = std::move(text_);
    completion.tool_calls = std::move(calls_);
    if (!thought_.empty()) completion.reasoning.push_back({std::move(thought_)});
    return last;
  }

 private:
  enum class Part : uint8_t { kStart, kThought, kText, kBetweenCalls, kCall };

  // Each of these is true if it has come to another part.
  bool Advance(Delta& delta) {
    if (drops_space_) {
      held_.erase(0, held_.find_first_not_of(kSpace));
      if (held_.empty()) return false;
      drops_space_ = false;
      if (part_ == Part::kText) needs_line_end_ = !text_.empty() || !delta.text.empty();
    }
    switch (part_) {
      case Part::kStart:
        return ReadStart();
      case Part::kThought:
        return ReadThought(delta);
      case Part::kText:
        return is_first_text_ ? ReadFirstText() : ReadText(delta);
      case Part::kBetweenCalls:
        return ReadBetweenCalls();
      case Part::kCall:
        return ReadCall(delta);
    }
    return false;
  }

  bool Enter(Part part, size_t dropped_bytes = 0) {
    held_.erase(0, dropped_bytes);
    part_ = part;
    drops_space_ = true;
    return true;
  }

  bool ReadStart() {
    const std::string_view start = Strip(held_, kSpace, "");
    if (start.starts_with(kThinkTag)) {
      return Enter(Part::kThought, held_.size() - start.size() + kThinkTag.size());
    }
    if (kThinkTag.starts_with(start) && !has_ended_) return false;
    part_ = Part::kText;
    return true;
  }

  // Takes what comes before the first of two marks, less the space before that. Where there is none
  // yet, it takes what cannot turn out to be either. A mark may be empty.
  std::string TakeBefore(std::string_view mark, std::string_view other) {
    const auto find = [&](std::string_view text) {
      return text.empty() ? kNowhere : held_.find(text);
    };
    size_t end = std::min(find(mark), find(other));
    if (end == kNowhere && (has_ended_ || mark.empty())) return std::exchange(held_, {});
    const bool is_found = end != kNowhere;
    if (!is_found) end = held_.size() - std::max(Overlap(held_, mark), Overlap(held_, other));
    std::string text(Strip(std::string_view(held_).substr(0, end), "", kSpace));
    held_.erase(0, is_found ? end : text.size());
    return text;
  }

  bool OpensCall() const { return !opener_.empty() && held_.starts_with(opener_); }

  // The engine holds a call to its form wherever it opens, so one also ends a thought.
  bool ReadThought(Delta& delta) {
    delta.reasoning_text += TakeBefore(kThinkEndTag, opener_);
    if (held_.starts_with(kThinkEndTag)) return Enter(Part::kText, kThinkEndTag.size());
    return OpensCall() && Enter(Part::kBetweenCalls);
  }

  bool ReadFirstText() {
    for (const std::string& start : plan_.call_starts) {
      if (held_.starts_with(start)) return Enter(Part::kBetweenCalls);
    }
    const auto may_come = [&](const std::string& start) { return start.starts_with(held_); };
    is_first_text_ = !has_ended_ && std::ranges::any_of(plan_.call_starts, may_come);
    return !is_first_text_;
  }

  bool ReadText(Delta& delta) {
    if (const std::string text = TakeBefore(opener_, ""); !text.empty()) {
      delta.text += std::exchange(needs_line_end_, false) ? "\n" + text : text;
    }
    return OpensCall() && Enter(Part::kBetweenCalls);
  }

  bool ReadBetweenCalls() {
    const size_t start = held_.find(plan_.style == CallStyle::kTags ? kFunctionTag : "{");
    const size_t end = held_.find(kCallEndTag);
    if (end < start) return Enter(Part::kText, end + kCallEndTag.size());
    return start != kNowhere && Enter(Part::kCall, start);
  }

  bool ReadCall(Delta& delta) {
    size_t bytes = kNowhere;
    if (plan_.style != CallStyle::kTags) {
      bytes = object_end_.Find(held_);
    } else if (const size_t end = held_.find(kTaggedCallEnd); end != kNowhere) {
      bytes = end + kTaggedCallEnd.size();
    }
    if (bytes == kNowhere) return false;
    delta.tool_calls.push_back(Keep(std::string_view(held_).substr(0, bytes)));
    return Enter(Part::kBetweenCalls, bytes);
  }

  void EndInsideCall(Delta& last) {
    const bool is_whole = plan_.style == CallStyle::kTags
                              ? held_.find("</function>") != kNowhere
                              : JsonView::Of(held_ + '}').Members().size() == 2;
    if (is_whole) {
      last.tool_calls.push_back(Keep(held_ + '}'));
    } else if (Keep(held_).name.empty()) {
      calls_.pop_back();
    }
  }

  const ToolCall& Keep(std::string_view text) {
    ToolCall call;
    if (plan_.style == CallStyle::kTags) {
      call = TakeTaggedCall(text, tools_);
    } else if (std::optional<ToolCall> whole = CallOfJson(JsonView::Of(text))) {
      call = *std::move(whole);
    } else {
      const size_t arguments = std::min(text.find('{', 1), text.size());
      call = {.name = std::string(NameInCallText(text)),
              .arguments = arguments < text.size() ? std::string(text.substr(arguments)) : "{"};
    }
    call.id =
        "call_" + DigestOf(std::to_string(calls_.size()), id_seed_).hex().substr(0, kIdDigits);
    return calls_.emplace_back(std::move(call));
  }

  const AnswerPlan& plan_;
  std::span<const ToolSpec> tools_;
  uint64_t id_seed_;
  std::string_view opener_;  // Of a call in the middle of the text, if there can be one.

  Part part_ = Part::kText;
  std::string held_;
  ObjectEnd object_end_;
  bool is_first_text_;
  bool drops_space_ = false;
  bool needs_line_end_ = false;  // Between texts that a call has parted.
  bool has_begun_ = false;
  bool has_ended_ = false;

  std::string text_;
  std::string thought_;
  std::vector<ToolCall> calls_;
};

}  // namespace

Completion GenerateChatAnswer(const AnswerPlan& plan, std::span<const ToolSpec> tools,
                              std::span<const Token> prompt, GenerationOptions options,
                              const OnDelta& on_delta, const GenerateMarked& generate) {
  if (!plan.form.choices.empty()) options.form = plan.form;
  if (plan.banned_token) options.sampling.logit_bias.emplace_back(*plan.banned_token, -INFINITY);
  if (!plan.may_call && plan.thought == AnswerPlan::Thought::kNone && !plan.opens_with_space) {
    return generate(options, on_delta);
  }
  const bool stops_at_tag = plan.one_call && plan.style == CallStyle::kTags;
  if (stops_at_tag) options.stop_strings.emplace_back(kCallEndTag);

  const std::string_view bytes(reinterpret_cast<const char*>(prompt.data()), prompt.size_bytes());
  Reader reader(plan, tools, DigestOf(bytes, options.sampling.seed).low);
  Completion completion = generate(options, [&](Delta delta) {
    reader.Add(delta);
    if (on_delta) on_delta(delta);
  });
  if (stops_at_tag && completion.stop_string == kCallEndTag) {
    completion.finish = Finish::kEndToken;
    completion.stop_string.clear();
  }
  const Delta last = reader.End(completion);
  const bool has_news =
      !last.text.empty() || !last.reasoning_text.empty() || !last.tool_calls.empty();
  if (on_delta && has_news) on_delta(last);
  return completion;
}

}  // namespace caret
