#include "models/prompt/chat_answer.h"

#include <set>

#include "engine/form/form_matcher.h"
#include "models/prompt/chat_format.h"
#include "support/support.h"

namespace caret {
namespace {

const std::string kCall = R"({"name": "read", "arguments": {"path": "}\"</tool_call>"}})";
const std::string kTagged = "<tool_call>\n" + kCall + "\n</tool_call>";
const std::string kShown = R"(‹read {"path": "}\"</tool_call>"}›)";

ChatPrompt WithTools() {
  return {
      .messages = {{"user", "Go"}},
      .thinking = true,
      .tools = {
          {"read", "",
           R"({"properties": {"path": {"$ref": "#/$defs/p", "type": "string"}}, "$defs": {"p": {}}})"},
          {"odd", "", R"({"type": "dict"})"}}};
}

std::string Show(std::string_view thought, std::string_view text, std::span<const ToolCall> calls) {
  std::string shown = thought.empty() ? "" : fmt::format("({})", thought);
  shown += text;
  for (const ToolCall& call : calls) shown += fmt::format("‹{} {}›", call.name, call.arguments);
  return shown;
}

// What is made of `answer`, which the form must allow, in deltas of every size. A call that came in
// no delta is followed by "cut".
std::string Read(const std::string& format, const std::string& answer,
                 const ChatPrompt& chat = WithTools(), Finish finish = Finish::kEndToken) {
  const auto tokenizer = Tokenizer::Load(std::string("tests/fixtures/vocabularies/") +
                                         (format.starts_with("llama")     ? "llama3"
                                          : format == "mistral"           ? "pieces"
                                          : format.starts_with("granite") ? "granite"
                                                                          : "qwen"));
  const EncodedPrompt prompt = ChatFormat(*tokenizer, format).Encode(chat);
  if (!prompt.plan.form.choices.empty()) {
    FormMatcher matcher(prompt.plan.form);
    FormMatcher::Readings readings = matcher.Start("<|end_header_id|>\n\n");
    for (const char byte : answer) readings = matcher.Step(readings, byte);
    if (readings.empty()) return "refused";
  }
  std::set<std::string> results;
  for (size_t size = 1; size <= answer.size(); ++size) {
    Delta all;
    const Completion whole = GenerateChatAnswer(
        prompt.plan, chat.tools, prompt.tokens, {},
        [&](const Delta& delta) {
          all.text += delta.text;
          all.reasoning_text += delta.reasoning_text;
          all.tool_calls.insert(all.tool_calls.end(), delta.tool_calls.begin(),
                                delta.tool_calls.end());
        },
        [&](const GenerationOptions&, const OnDelta& on_delta) {
          for (size_t at = 0; at < answer.size(); at += size) on_delta({answer.substr(at, size)});
          return Completion{.text = answer, .finish = finish};
        });
    const bool is_cut = whole.tool_calls.size() > all.tool_calls.size();
    if (is_cut) all.tool_calls.push_back(whole.tool_calls.back());
    const std::string shown = Show(all.reasoning_text, all.text, all.tool_calls);
    EXPECT_EQ(shown, Show(whole.reasoning.empty() ? "" : whole.reasoning[0].text, whole.text,
                          whole.tool_calls));
    EXPECT_TRUE(whole.tool_calls.size() < 2 || whole.tool_calls[0].id != whole.tool_calls[1].id);
    results.insert(shown + (is_cut ? "cut" : ""));
  }
  EXPECT_EQ(results.size(), 1) << answer;
  return *results.begin();
}

TEST(ChatAnswer, ReadsGranitesListAndDropsOnlyMixtralsFirstSpace) {
  EXPECT_EQ(Read("granite", "Look.<|tool_call|>[" + kCall + ", " + kCall + "]"),
            "Look." + kShown + kShown);
  EXPECT_EQ(Read("granite", "<|tool_call|>[]"), "refused");
  EXPECT_EQ(Read("granite3.1", "<tool_call>[" + kCall + "]"), kShown);
  EXPECT_EQ(Read("mistral", "     x = 1", {.messages = {{"user", "Go"}}}), "    x = 1");
  EXPECT_EQ(Read("mistral", " " + kTagged), kShown);
}

TEST(ChatAnswer, PartsThoughtTextAndCalls) {
  EXPECT_EQ(
      Read("qwen3", "<think>\nHm.\n</think>\n\nOne.\n" + kTagged + "\n" + kTagged + "\nTwo. "),
      "(Hm.)One.\nTwo. " + kShown + kShown);
  EXPECT_EQ(Read("qwen3-thinking", "Hm.\n" + kTagged), "(Hm.)" + kShown);
  EXPECT_EQ(Read("qwen2", " <thin a <tool_cal \n"), " <thin a <tool_cal \n");
  EXPECT_EQ(Read("smollm2", "<tool_call>[" + kCall + ", " + kCall + "]</tool_call>"),
            kShown + kShown);
  EXPECT_EQ(Read("smollm2", "None.<tool_call>[]</tool_call>"), "None.");
  EXPECT_EQ(Read("qwen3-coder",
                 "Ok\n\n<tool_call>\n<function=read>\n<parameter=path>\n  "
                 "1\n</parameter>\n</function>\n</tool_call>"),
            R"(Ok‹read {"path": "  1"}›)");
}

TEST(ChatAnswer, ACallIsHeldToItsTool) {
  const auto call = [](const std::string& rest) {
    return Read("qwen2", "<tool_call>\n{\"name\": " + rest);
  };
  EXPECT_EQ(call(R"("read", "arguments": {"path": 1)"), "refused");
  EXPECT_EQ(call(R"("other")"), "refused");
  EXPECT_EQ(call(R"("odd", "arguments": {"any": 1}})"), R"(‹odd {"any": 1}›)");
}

TEST(ChatAnswer, LlamaCallsOnlyAtTheStart) {
  EXPECT_EQ(Read("llama3.1", R"({"name": "read", "parameters": {}})"), "‹read {}›");
  EXPECT_EQ(Read("llama3.1", R"({"name": "left-pad"})"), "refused");
  EXPECT_EQ(Read("llama3.1", R"(It has {"name": "left-pad"})"), R"(It has {"name": "left-pad"})");
}

TEST(ChatAnswer, ACutCallIsClosedOnlyIfItsArgumentsAreWhole) {
  const auto cut = [](const std::string& rest) {
    return Read("qwen2", "<tool_call>\n{\"name\": " + rest, WithTools(), Finish::kLength);
  };
  EXPECT_EQ(cut(R"("read", "arguments": {"path": "a"})"), R"(‹read {"path": "a"}›)");
  EXPECT_EQ(cut(R"("read", "arguments": {"path": "a")"), R"(‹read {"path": "a"›cut)");
  EXPECT_EQ(cut(R"("read")"), "‹read {›cut");
  EXPECT_EQ(cut(R"("re)"), "");
}

TEST(ChatAnswer, FollowsTheChoiceOfTools) {
  ChatPrompt chat = WithTools();
  chat.parallel_calls = false;
  EXPECT_EQ(Read("qwen2", kTagged + "\n", chat), "refused");
  chat.tool_choice = ToolChoice::kRequired;
  EXPECT_EQ(Read("qwen3", kTagged.substr(kTagged.find('\n')), chat), kShown);
  EXPECT_EQ(Read("smollm2", "<tool_call>[]", chat), "refused");
  chat.required_tool = "odd";
  EXPECT_EQ(Read("smollm2", "<tool_call>[" + kCall, chat), "refused");
  chat.required_tool = "other";
  EXPECT_TRUE(Fails([&] { Read("qwen2", "x", chat); }, Code::kBadInput, "no tool 'other'"));
}

TEST(ChatAnswer, WithASchemaItIsACallOrJson) {
  ChatPrompt chat = WithTools();
  chat.answer_schema = R"({"type": "string"})";
  EXPECT_EQ(Read("qwen2", kTagged, chat), kShown);
  EXPECT_EQ(Read("qwen2", R"("<tool_call>")", chat), R"("<tool_call>")");
  EXPECT_EQ(Read("qwen2", "Hi", chat), "refused");
}

}  // namespace
}  // namespace caret
