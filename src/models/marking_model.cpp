#include "models/marking_model.h"

#include <algorithm>
#include <cmath>

#include "base/environment.h"
#include "base/error.h"
#include "base/utf8.h"

namespace caret {
namespace {

constexpr Token kMarkToken = 0;  // Its row is w.
constexpr size_t kMarkedWindowTokens = 512;
constexpr int kMostStepTokens = 2048;
constexpr size_t kMostScoredSteps = 8;
constexpr size_t kMostStepTextBytes = 600;

std::filesystem::path FolderOfMarkingModel(const std::string& spec, std::string_view kind) {
  const bool is_name = spec.find('/') == spec.npos && HasTrainedModel(spec);
  std::filesystem::path folder = is_name ? TrainedModelPath(spec) : ExpandHome(spec);
  if (TrainersNote(folder, "marks") != kind) {
    throw Error(Code::kBadModel, "'{}' is not a model that 'caret-train {}' has made", spec, kind);
  }
  return folder;
}

std::string StepText(const Message& message) {
  const auto cut = [](std::string_view text) {
    text = text.substr(0, kMostStepTextBytes);
    return std::string(text.substr(0, text.size() - IncompleteUtf8Suffix(text)));
  };
  // A user's words come after the rules and the files that go with them.
  std::string_view content = message.content;
  while (message.role == "user" && !content.empty() &&
         (content.size() > kMostStepTextBytes || Utf8CharacterBytes(content) == 0)) {
    content.remove_prefix(1);
  }
  std::string text = fmt::format("{}: {}\n", message.role, cut(content));
  for (const ToolCall& call : message.tool_calls) {
    text += fmt::format("{} {}\n", cut(call.name), cut(call.arguments));
  }
  return text;
}

}  // namespace

std::vector<std::vector<Token>> TokensOfSteps(std::span<const Message> messages,
                                              const Tokenizer& tokenizer, int context_length) {
  const size_t limit = std::clamp(context_length - 1, 2, kMostStepTokens);
  std::vector<Token> task;
  std::vector<Token> since;
  std::vector<std::vector<Token>> steps;
  for (auto message = messages.begin(); message != messages.end(); ++message) {
    if (message->role == "system") continue;
    const std::vector<Token> tokens = tokenizer.Encode(StepText(*message));
    if (task.empty()) {
      task.assign(tokens.begin(), tokens.begin() + std::min(tokens.size(), limit / 2));
      continue;
    }
    since.insert(since.end(), tokens.begin(), tokens.end());
    const bool goes_on = message + 1 != messages.end() && message[1].role == "tool";
    if (goes_on || message->role == "user") continue;
    std::vector<Token>& step = steps.emplace_back(task);
    step.insert(step.end(), since.end() - std::min(since.size(), limit - task.size()), since.end());
  }
  return steps;
}

MarkingModel::MarkingModel(const std::string& spec, std::string_view kind, Progress& progress)
    : model_(spec, FolderOfMarkingModel(spec, kind), {}, progress) {}

std::vector<double> MarkingModel::Marks(std::span<const Token> tokens, GenerationOptions options,
                                        const std::stop_token& stop) {
  options.max_tokens = 1;
  options.logprobs = 2;
  const Completion answer = model_.Generate(
      {.prompt = std::vector(tokens.begin(), tokens.end()), .options = options}, {}, stop);
  std::vector<double> marks;
  if (answer.finish == Finish::kCancelled) return marks;
  for (const Logprobs& next : answer.logprobs) {
    if (next.top.size() < 2) continue;  // Nothing comes before the first token.
    const double lead = next.top[0].logprob - next.top[1].logprob;
    marks.push_back(1 / (1 + std::exp(next.top[0].token == kMarkToken ? -lead : lead)));
  }
  return marks;
}

std::vector<double> MarkingModel::MarksOfLines(std::string_view text, const std::stop_token& stop) {
  const std::vector<Token> tokens = model_.tokenizer().Encode(text);
  const size_t window = std::min<size_t>(kMarkedWindowTokens, model_.context_length() - 1);
  std::vector<double> lines(std::ranges::count(text, '\n') + 1);
  size_t line = 0;
  for (size_t at = 0; at < tokens.size(); at += window) {
    const auto part = std::span(tokens).subspan(at, std::min(window, tokens.size() - at));
    const std::vector<double> marks = Marks(part, {.score_prompt = true}, stop);
    for (size_t i = 0; i < marks.size() && line < lines.size(); ++i) {
      lines[line] = std::max(lines[line], marks[i]);
      line += std::ranges::count(model_.tokenizer().Bytes(part[i]), '\n');
    }
  }
  return lines;
}

double MarkingModel::PromiseOf(std::span<const Message> messages, const std::stop_token& stop) {
  auto steps = TokensOfSteps(messages, model_.tokenizer(), model_.context_length());
  steps.erase(steps.begin(), steps.end() - std::min(steps.size(), kMostScoredSteps));
  double promise = 0;
  for (const std::vector<Token>& step : steps) {
    for (const double mark : Marks(step, {}, stop)) {
      promise += mark / static_cast<double>(steps.size());
    }
  }
  return promise;
}

}  // namespace caret
