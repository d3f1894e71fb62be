// How a family of models is shown its tools, and how it writes a call.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "models/model.h"

namespace caret {

class PromptBuilder;

enum class CallStyle : uint8_t {
  kHermes,      // <tool_call>{"name", "arguments"}</tool_call>. Also for models that know no style.
  kList,        // SmolLM2: one <tool_call> around a list of such objects.
  kBare,        // Llama 3.1: the whole answer is {"name", "parameters"}.
  kTags,        // Qwen3-Coder: <tool_call><function=NAME><parameter=KEY>...
  kMarkedList,  // Granite: <|tool_call|> and a list, which ends the answer.
  kOpenList,    // Granite 3.1: the same after <tool_call>, although its prompt asks for the other.
};

inline constexpr std::string_view kGraniteCallTag = "<|tool_call|>";

// What opens a call, or a list of them.
std::string_view CallTagOf(CallStyle style);
constexpr bool IsList(CallStyle style) {
  return style == CallStyle::kList || style == CallStyle::kMarkedList ||
         style == CallStyle::kOpenList;
}

// What stands around the arguments of one call, inside any <tool_call>.
struct CallFrame {
  std::string before;
  std::string after;
};

CallFrame FrameOfCall(CallStyle style, std::string_view name);

inline constexpr int kToolIndent = 4;

// In OpenAI's shape, which is what templates are given.
std::string ToolJson(const ToolSpec& tool, std::optional<int> indent = {});

// The part of the prompt that lists the tools and says how to call them.
void WriteTools(CallStyle style, std::span<const ToolSpec> tools, PromptBuilder& out);

// An assistant's text and its calls.
void WriteAnswer(CallStyle style, std::string_view text, std::span<const ToolCall> calls,
                 PromptBuilder& out);

}  // namespace caret
