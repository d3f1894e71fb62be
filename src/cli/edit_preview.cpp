#include "cli/edit_preview.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/json_line.h"
#include "cli/terminal.h"
#include "models/model_spec.h"
#include "models/remote/guesses.h"
#include "models/remote/remote_model.h"

namespace caret {
namespace {

class AbsentModel : public Model {
 public:
  explicit AbsentModel(int context_length) : context_length_(context_length) {}

  std::string name() const override { return "none"; }
  int context_length() const override { return context_length_; }
  int CountTokens(std::string_view text) const override { return EstimateTokens(text); }
  Completion Generate(const Request& /*request*/, const OnDelta& /*on_delta*/,
                      const std::stop_token& /*stop*/) override {
    throw ModelNeeded();
  }

 private:
  int context_length_;
};

std::vector<Message> MessagesAsSent(const Model& model, const ChatPrompt& prompt) {
  if (const auto* remote = dynamic_cast<const RemoteModel*>(&model)) {
    return remote->MessagesToSend(prompt);
  }
  std::vector<Message> messages = prompt.messages;
  if (!prompt.answer_start.empty()) messages.push_back({"assistant", prompt.answer_start});
  return messages;
}

int TokensOf(const Model& model, const std::vector<Message>& messages) {
  int tokens = 0;
  for (const Message& message : messages) tokens += model.CountTokens(message.content);
  return tokens;
}

}  // namespace

std::unique_ptr<Model> OpenModelForPreview(const ModelFlags& flags) {
  constexpr int kUsualContextLength = 8192;
  std::unique_ptr<Model> model = OpenModelAtHand(flags, "edit", "Nothing is sent or written.");
  if (model) return model;
  WriteToStandardError("No model is at hand, so tokens are estimated, as for a local one.\n");
  return std::make_unique<AbsentModel>(flags.context_length > 0 ? flags.context_length
                                                                : kUsualContextLength);
}

void PrintPrompt(const Model& model, const ChatPrompt& prompt, const ContextReport& context) {
  const std::vector<Message> messages = MessagesAsSent(model, prompt);
  const auto heading = [](std::string_view text) {
    return Styled(STDOUT_FILENO, Style::kCyan, fmt::format("--- {} ---", text)) + '\n';
  };
  std::string page;
  for (const Message& message : messages) {
    page += heading(message.role);
    page += (IsTerminal(STDOUT_FILENO) ? StripControls(message.content) : message.content) + '\n';
  }
  page += heading(fmt::format("{} tokens; context takes {} of its {}", TokensOf(model, messages),
                              context.packed.tokens, context.budget.tokens));
  for (size_t i = 0; i < context.pieces.size(); ++i) {
    const ContextPiece& piece = context.pieces[i];
    const PieceFate fate = context.packed.fates[i];
    page += StripControls(fmt::format("{:<8}{:>6}  {}, {} ({})\n", FormName(fate.form), fate.tokens,
                                      piece.source->title(), Describe(piece.whole), piece.reason));
  }
  WriteToStandardOutput(page);
}

void PrintPromptAsJson(const Model& model, const ChatPrompt& prompt, const ContextReport& context) {
  using Json = nlohmann::json;
  const std::vector<Message> messages = MessagesAsSent(model, prompt);
  Json report = {{"model", model.name()},
                 {"messages", Json::array()},
                 {"prompt_tokens", TokensOf(model, messages)},
                 {"context_tokens", context.packed.tokens},
                 {"context_budget", context.budget.tokens},
                 {"pieces", Json::array()}};
  for (const Message& message : messages) {
    report["messages"].push_back({{"role", message.role}, {"content", message.content}});
  }
  for (size_t i = 0; i < context.pieces.size(); ++i) {
    const ContextPiece& piece = context.pieces[i];
    report["pieces"].push_back({{"path", piece.source->title()},
                                {"start_line", piece.whole.begin + 1},
                                {"end_line", piece.whole.end},
                                {"reason", piece.reason},
                                {"form", FormName(context.packed.fates[i].form)},
                                {"tokens", context.packed.fates[i].tokens}});
  }
  PrintJsonLine(report);
}

}  // namespace caret
