// caret models encode: a trainer's examples as the very tokens that Caret gives a model. It loads
// no weights. docs/training-data.md has the format.

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/json_line.h"
#include "cli/terminal_progress.h"
#include "models/marking_model.h"
#include "models/model_choice.h"
#include "models/prompt/prompt_encoder.h"
#include "serve/api/openai_requests.h"
#include "serve/api/structure.h"
#include "serve/http/http.h"

namespace caret {
namespace {

struct EncodeFlags {
  std::string model;
  std::string chat_format;
  std::string tab_format;
  int context_length = 1 << 24;
};

class ExampleEncoder {
 public:
  ExampleEncoder(const ChosenModel& model, const EncodeFlags& flags)
      : tokenizer_(Tokenizer::Load(model.path)),
        encoder_(*tokenizer_, flags.chat_format,
                 {flags.tab_format, NamesOfModel(model.name, model.path)}),
        context_length_(flags.context_length) {}

  nlohmann::json Encode(const std::string& line) const {
    const Field example = Field::Parse(line);
    const std::string kind = example["kind"].Text();
    if (kind == "text") return {{"tokens", tokenizer_->Encode(example["text"].Text())}};
    if (kind == "infill") return Infill(example);
    if (kind == "next_edit") return NextEdit(example);
    if (kind == "chat") return Chat(example, line);
    if (kind != "steps") example["kind"].Expect("text, infill, next_edit, chat or steps");
    return {
        {"steps", TokensOfSteps(ReadMessages(example["messages"]), *tokenizer_, context_length_)}};
  }

 private:
  // A base model ends a gap, or a window, as it ends a document.
  nlohmann::json Pair(const Prompt& prompt, const std::string& answer) const {
    const EncodedPrompt encoded = encoder_.Encode(prompt, context_length_);
    std::optional<Token> end = tokenizer_->Find("<|endoftext|>");
    if (!end && !tokenizer_->end_tokens().empty()) end = tokenizer_->end_tokens().front();
    std::vector<Token> tokens = encoder_.EncodeDraft({.draft = answer}, context_length_, encoded);
    if (answer.empty()) tokens = tokenizer_->Encode(encoded.healed_bytes);
    if (end && encoder_.tab_style() != TabStyle::kPrefix) tokens.push_back(*end);
    return {{"prompt", encoded.tokens}, {"answer", tokens}};
  }

  nlohmann::json Infill(const Field& example) const {
    return Pair(InfillPrompt{.prefix = example["prefix"].Text(),
                             .suffix = example["suffix"].TextOr(""),
                             .path = example["path"].TextOr(""),
                             .heal = true,
                             .or_prefix = true},
                example["answer"].Text());
  }

  nlohmann::json NextEdit(const Field& example) const {
    NextEditPrompt prompt = {.path = example["path"].Text(),
                             .above = example["above"].TextOr(""),
                             .window = example["window"].Text(),
                             .below = example["below"].TextOr("")};
    prompt.original_window = prompt.window;
    prompt.cursor_byte = example["cursor_byte"].IntegerOr(0, 0, INT32_MAX);
    for (size_t i = 0; i < example["changes"].size(); ++i) {
      const Field change = example["changes"].At(i);
      prompt.changes.push_back({change["path"].Text(), change["before"].Text(),
                                change["after"].Text(),
                                change["line"].IntegerOr(1, 1, INT32_MAX) - 1});
    }
    return Pair(prompt, example["answer"].Text());
  }

  // The last message is the answer, up to the token that ends it.
  nlohmann::json Chat(const Field& example, std::string_view line) const {
    ChatPrompt chat = {.messages = ReadMessages(example["messages"]),
                       .tools = ReadToolSpecs(example, line)};
    if (chat.messages.size() < 2 || chat.messages.back().role != "assistant") {
      example["messages"].Expect("a conversation that ends with the assistant");
    }
    std::vector<Token> whole = encoder_.Encode(chat, context_length_).tokens;
    chat.messages.pop_back();
    const EncodedPrompt asked = encoder_.Encode(chat, context_length_);
    const auto begin = std::ranges::mismatch(whole, asked.tokens).in1;
    const auto is_end = [&](Token token) {
      return std::ranges::count(tokenizer_->end_tokens(), token) +
                 std::ranges::count(asked.stop_tokens, token) >
             0;
    };
    const auto end = std::find_if(whole.rbegin(), std::reverse_iterator(begin), is_end).base();
    return {{"prompt", std::vector(whole.begin(), begin)}, {"answer", std::vector(begin, end)}};
  }

  std::unique_ptr<Tokenizer> tokenizer_;
  PromptEncoder encoder_;
  int context_length_;
};

int EncodeExamples(const EncodeFlags& flags) {
  const ModelSpec spec = ParseModelSpec(flags.model);
  if (std::holds_alternative<RemoteSpec>(spec) || std::holds_alternative<NoModel>(spec)) {
    throw Error(Code::kBadInput, "'{}' has no tokenizer here", flags.model);
  }
  TerminalProgress progress;
  const ExampleEncoder encoder(
      ChooseModel(spec, *FindRole("edit"), HubSettings::FromEnvironment(), progress), flags);
  int status = kExitDone;
  for (std::string line; std::getline(std::cin, line);) {
    const auto refuse = [&](const std::exception& error) {
      PrintJsonLine({{"error", error.what()}});
      status = kExitRefused;
    };
    try {
      PrintJsonLine(encoder.Encode(line));
    } catch (const HttpError& error) {
      refuse(error);
    } catch (const Error& error) {
      refuse(error);
    }
  }
  return status;
}

}  // namespace

void DeclareModelsEncode(Command command) {
  const auto flags = std::make_shared<EncodeFlags>();
  command.Argument("MODEL", flags->model, "A GGUF file, a model folder, or hf:ORG/NAME");
  command.Text("--chat-format", "NAME", flags->chat_format, "As for any command");
  command.Text("--tab-format", "NAME", flags->tab_format, "As for any command");
  command.Number("--context", 2, 1 << 24, flags->context_length, "The model's context, in tokens");
  command.OnRun([flags] { return EncodeExamples(*flags); });
}

}  // namespace caret
