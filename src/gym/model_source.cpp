// Bugs that a model writes into one function.
#include <fmt/core.h>
#include <re2/re2.h>

#include "base/error.h"
#include "edit/diff.h"
#include "gym/file_rounds.h"

namespace caret {
namespace {

constexpr size_t kMaxSpoiledBytes = 2400;
constexpr size_t kMaxSpoiledLines = 6;  // Removed and added.

// With '\n' endings.
std::string FencedPartOf(const std::string& answer) {
  static const RE2 kFenced(R"((?s)(?:^|\n)```[^\n]*\n(.*?\n)```)");
  std::string code;
  if (!RE2::PartialMatch(answer, kFenced, &code)) code = std::string(TrimEnd(answer)) + '\n';
  return WithUnixEndings(code);
}

class ModelProposer : public FileRounds<LineRange> {
 public:
  ModelProposer(const Quarry& quarry, Model& model, std::stop_token stop)
      : FileRounds(quarry), model_(model), stop_(std::move(stop)) {}

 private:
  std::vector<LineRange> PlacesIn(const Quarry::File& file) override {
    std::vector<LineRange> ranges;
    for (const Definition& function : FunctionsIn(file)) {
      const Extent& code = function.code;
      if (code.end_byte - code.begin_byte <= kMaxSpoiledBytes) {
        ranges.push_back({code.begin_line, code.end_line});
      }
    }
    return ranges;
  }

  std::string Spoil(const std::string& code, std::string_view language) {
    const std::string shown = fmt::format("```{}\n{}```", language, code);
    const std::string asking = fmt::format(
        "We are checking whether our tests catch mistakes. Copy this function, with one small "
        "mistake in its logic that a programmer could really make. Keep its indentation, add no "
        "comment, and reply with the code alone.\n\n{}",
        shown);
    Request request = {
        .prompt = ChatPrompt{{{"user", asking}}}, .draft = shown, .on_restart = [] {}};
    request.options.sampling.temperature = 0.8F;
    request.options.sampling.seed = quarry().seed();
    request.options.max_tokens = 2 * model_.CountTokens(shown) + 100;
    const Completion answer = model_.Generate(request, {}, stop_);
    if (answer.finish == Finish::kCancelled) throw Error(Code::kInterrupted, "interrupted");
    return FencedPartOf(answer.text);
  }

  TaskProposal Propose(const std::string& path, const Quarry::File& file,
                       const LineRange& range) override {
    static const RE2 kGiveaway(R"((?i)\b(?:bug|mistake|wrong|incorrect|should be))");
    const Lines lines = SplitLines(file.text);
    const std::string code = WithUnixEndings(JoinLines(Slice(lines, range)));
    const std::string spoiled = Spoil(code, file.language->name);
    const Lines new_lines = SplitLines(spoiled);
    std::vector<Replacement> replacements;
    size_t changed_lines = 0;
    for (const Change& change : DiffLines(SplitLines(code), new_lines)) {
      std::string text = JoinLines(Slice(new_lines, change.after));
      changed_lines += change.before.size() + change.after.size();
      if (changed_lines > kMaxSpoiledLines || RE2::PartialMatch(text, kGiveaway)) return {};
      if (lines[range.begin].ends_with("\r\n")) RE2::GlobalReplace(&text, "\n", "\r\n");
      replacements.push_back(
          {{range.begin + change.before.begin, range.begin + change.before.end}, std::move(text)});
    }
    return {{{path, ReplaceLines(lines, std::move(replacements))}}};
  }

  Model& model_;
  std::stop_token stop_;
};

}  // namespace

std::unique_ptr<TaskProposer> ProposeModelBugs(const Quarry& quarry, Model& model,
                                               const std::stop_token& stop) {
  return std::make_unique<ModelProposer>(quarry, model, stop);
}

}  // namespace caret
