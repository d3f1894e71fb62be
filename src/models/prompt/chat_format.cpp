#include "models/prompt/chat_format.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "base/error.h"
#include "models/prompt/call_syntax.h"
#include "models/prompt/chat_families.h"

namespace caret {

struct ChatFormat::Family {
  std::string_view name;
  std::array<std::string_view, 3> signs;  // Its templates have all of these.
  ChatWriter* write;
  CallStyle calls = CallStyle::kHermes;
  std::array<std::string_view, 2> signs_of_others = {};  // Its templates have none of these.
  std::string_view stray_call_token = {};  // It would open a call in a style that we do not read.
};

namespace {

using Family = ChatFormat::Family;

// Of the rows that fit a template, the last wins.
constexpr std::array kFamilies = {
    Family{"chatml", {"<|im_start|>assistant\n"}, WriteChatMl},
    Family{"smollm2", {"<|im_start|>assistant\n", "named SmolLM"}, WriteSmolLm2, CallStyle::kList},
    Family{"qwen2", {"<|im_start|>assistant\n", "<tool_response>"}, WriteQwen2},
    Family{"qwen3-coder", {"<|im_start|>assistant\n", "<function="}, WriteQwen2, CallStyle::kTags},
    Family{"qwen3", {"<|im_start|>assistant\n", "enable_thinking", "<think>"}, WriteQwen3},
    Family{"qwen3-thinking", {"<|im_start|>assistant\n<think>\n"}, WriteQwen3Thinking},
    Family{"llama3", {"<|start_header_id|>", "<|eot_id|>"}, WriteLlama3},
    Family{"llama3.1", {"<|start_header_id|>", "Today Date"}, WriteLlama31, CallStyle::kBare},
    Family{"llama3.2",
           {"<|start_header_id|>", "Today Date", "strftime_now"},
           WriteLlama32,
           CallStyle::kBare},
    Family{"granite",
           {"<|start_of_role|>", "<|end_of_role|>"},
           WriteGranite,
           CallStyle::kMarkedList,
           {"<tool_call>"}},
    Family{"granite3.1",
           {"<|start_of_role|>", "Knowledge Cutoff Date"},
           WriteGranite,
           CallStyle::kOpenList,
           {"thinking"},
           kGraniteCallTag},
    Family{"mistral",
           {"[INST]", "[/INST]"},
           WriteMistral,
           CallStyle::kHermes,
           {"<<SYS>>", "[SYSTEM_PROMPT]"},
           "[TOOL_CALLS]"},
};

constexpr std::array<std::string_view, 4> kRoles = {"system", "user", "assistant", "tool"};

constexpr std::string_view kUnseenImage = "[An image is attached here, but you cannot see images.]";

// A line end in a template may be written as itself or as an escape, and Jinja reads CRLF as LF.
std::string Unescape(std::string_view source) {
  std::string text;
  for (size_t at = 0; at < source.size(); ++at) {
    const std::string_view pair = source.substr(at, 2);
    if (pair == "\\n" || pair == "\r\n") {
      text += '\n';
      ++at;
    } else if (pair == "\\'" || pair == "\\\"" || pair == "\\\\") {
      text += source[++at];
    } else {
      text += source[at];
    }
  }
  return text;
}

const Family* Recognise(const ChatTemplate& source) {
  const Family* best = nullptr;
  for (const Family& family : kFamilies) {
    const auto is_there = [&](auto sign) { return source.Mentions(sign); };
    const auto rules_out = [&](auto sign) { return !sign.empty() && is_there(sign); };
    if (std::ranges::all_of(family.signs, is_there) &&
        std::ranges::none_of(family.signs_of_others, rules_out)) {
      best = &family;
    }
  }
  return best;
}

const Family* Named(std::string_view name) {
  const auto* family = std::ranges::find(kFamilies, name, &Family::name);
  if (family != kFamilies.end()) return family;
  throw Error(Code::kBadInput, "there is no chat format '{}'. --chat-format takes one of: {}", name,
              ChatFormatNames());
}

// What the model is to see of `prompt`.
ChatPrompt Shown(ChatPrompt prompt, const AnswerPlan& plan) {
  prompt.thinking = plan.thought != AnswerPlan::Thought::kNone;
  if (!plan.shows_tools) prompt.tools.clear();
  for (Message& message : prompt.messages) {
    for (size_t i = 0; i < message.images.size(); ++i) {
      message.content.append(message.content.empty() ? "" : "\n").append(kUnseenImage);
    }
  }
  return prompt;
}

}  // namespace

std::string FormatToday(const char* format) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  std::array<char, 32> date{};
  return {date.data(), std::strftime(date.data(), date.size(), format, &local)};
}

std::string ChatFormatNames() {
  std::string names;
  for (const Family& family : kFamilies)
    names.append(names.empty() ? "" : ", ").append(family.name);
  return names;
}

ChatFormat::ChatFormat(const Tokenizer& tokenizer, std::string_view name)
    : tokenizer_(tokenizer),
      template_(Unescape(tokenizer.chat_template())),
      family_(name.empty() ? Recognise({template_}) : Named(name)) {}

EncodedPrompt ChatFormat::Encode(const ChatPrompt& prompt) const {
  if (family_ == nullptr) {
    throw Error(Code::kUnsupported, "{}. Use an instruct model, or give --chat-format one of: {}",
                template_.empty() ? "this model has no chat template"
                                  : "this model's chat template is of an unknown family",
                ChatFormatNames());
  }
  if (prompt.messages.empty()) throw Error(Code::kBadInput, "a chat needs at least one message");
  for (const Message& message : prompt.messages) {
    if (std::ranges::count(kRoles, message.role) > 0) continue;
    throw Error(Code::kBadInput, "the role '{:.80}' is not system, user, assistant or tool",
                message.role);
  }
  AnswerPlan plan = PlanAnswer(prompt, family_->calls, tokenizer_);
  if (plan.may_call) plan.banned_token = tokenizer_.Find(family_->stray_call_token);
  const ChatPrompt shown = Shown(prompt, plan);
  if (shown.thinking && family_->write == WriteQwen3Thinking) {
    plan.thought = AnswerPlan::Thought::kOpen;
  }
  PromptBuilder out(tokenizer_);
  family_->write(shown, {template_, tokenizer_.bos_token(), family_->calls}, out);
  if (plan.form.starts_open) out.Tag(CallTagOf(family_->calls));
  plan.opens_with_space = family_->write == WriteMistral && prompt.answer_start.empty() &&
                          !tokenizer_.text_start().empty();
  return {.tokens = out.Text(prompt.answer_start).Finish(),
          .plan = std::move(plan),
          .answer_from = out.answer_from()};
}

}  // namespace caret
