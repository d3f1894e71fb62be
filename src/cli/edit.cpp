#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/ascii.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "cli/commands.h"
#include "cli/confirm.h"
#include "cli/diff_view.h"
#include "cli/edit_context.h"
#include "cli/edit_preview.h"
#include "cli/edit_progress.h"
#include "cli/model_flags.h"
#include "cli/open_workspace.h"
#include "cli/terminal.h"
#include "models/model_spec.h"
#include "rewrite/region.h"
#include "rewrite/rewrite.h"
#include "rewrite/sketch_edit.h"
#include "workspace/ignore/privacy.h"
#include "workspace/transaction.h"

namespace caret {
namespace {

struct EditFlags {
  std::string file;
  std::string instruction;
  std::string lines;
  std::string style;
  bool yes = false;
  bool to_stdout = false;
  bool json = false;
  bool no_draft = false;
  bool show_prompt = false;
  std::string context_tokens;
  ModelFlags model;
};

// "A:B", "A-B" or "A". An end past the file's is the file's.
LineRange ParseLines(std::string_view text, size_t line_count) {
  const auto number = [](std::string_view digits) {
    size_t value = 0;
    return std::from_chars(digits.begin(), digits.end(), value).ptr == digits.end() ? value : 0;
  };
  const size_t separator = text.find_first_of(":-");
  const size_t first = number(text.substr(0, separator));
  const size_t last = separator < text.size() ? number(text.substr(separator + 1)) : first;
  if (first == 0 || last < first) {
    throw Error(Code::kBadInput,
                "--lines takes FIRST:LAST, counted from 1, such as 10:25; not '{}'", text);
  }
  if (first > std::max<size_t>(line_count, 1)) {
    throw Error(Code::kBadInput, "--lines {} starts past the end of the file, which has {} lines",
                text, line_count);
  }
  return {first - 1, std::min(last, line_count)};
}

std::optional<int> ParseContextTokens(const std::string& text) {
  constexpr uint64_t kMost = 1 << 24;
  if (text.empty()) return std::nullopt;
  if (const auto tokens = ParseUnsigned(text)) return static_cast<int>(std::min(*tokens, kMost));
  throw Error(Code::kBadInput, "--context-tokens takes a number from 0, not '{}'", text);
}

const char* StatusOf(RewriteOutcome outcome) {
  return outcome == RewriteOutcome::kUnchanged ? "unchanged"
         : outcome == RewriteOutcome::kCutOff  ? "cut_off"
         : outcome == RewriteOutcome::kLooped  ? "looped"
         : outcome == RewriteOutcome::kMisfit  ? "misfit"
                                               : "incomplete";
}

// The constructor checks all that can be checked without a model, which may take a download.
class EditCommand {
 public:
  explicit EditCommand(const EditFlags& flags)
      : flags_(flags),
        instruction_(flags.instruction),
        workspace_(OpenWorkspace()),
        path_(workspace_.Resolve(flags.file)),
        file_(path_),
        source_(file_.text(), LexicalRulesOf(flags.file, file_.text())),
        context_(workspace_, path_.relative(), file_.text(),
                 ParseContextTokens(flags.context_tokens)) {
    if (!flags.show_prompt && !flags.to_stdout && (flags.yes || !flags.json)) CheckWritable(path_);
    if (PrivateFiles(workspace_.root()).Contains((workspace_.folder() / flags.file).native()) &&
        IsRemoteModel(flags.model, "edit")) {
      throw Error(Code::kBadInput,
                  "{} is private (a secret file, or listed in .caretignore or .cursorignore), so "
                  "it is not sent to a remote model. A model on Caret's own engine can edit it",
                  flags.file);
    }
    instruction_ = context_.ReadInstruction(instruction_.text);
    choice_ = flags.lines.empty() ? ChooseRegions(source_, instruction_)
                                  : RegionChoice{{ParseLines(flags.lines, source_.lines().size())}};
  }

  int Run() {
    // A local model may take a download, and would be of no use without a region.
    if (!choice_.regions.empty() || flags_.style == "sketch" ||
        IsRemoteModel(flags_.model, "edit")) {
      flags_.show_prompt ? ShowPrompts() : AskModel();
    }
    if (prompts_shown_) return kExitDone;
    if (choice_.regions.empty()) {
      return Refuse("no_region",
                    fmt::format("cannot tell which lines the instruction is about: {}. Name a "
                                "function in it, or add --lines FIRST:LAST",
                                choice_.refusal));
    }
    if (result_.outcome != RewriteOutcome::kChanged) {
      return Refuse(StatusOf(result_.outcome),
                    fmt::format("{}. Try a more exact instruction, fewer lines with --lines, or a "
                                "larger model with --model",
                                Explain(result_.outcome)));
    }
    // Made first, so that nobody is asked about text that the file's encoding cannot hold.
    const std::string bytes = file_.Encode(result_.text);
    if (flags_.json) return flags_.yes && !flags_.to_stdout ? Write() : Finish("proposed");
    if (flags_.to_stdout) {
      return WriteToStandardOutput(IsTerminal(STDOUT_FILENO) ? StripControls(result_.text) : bytes)
                 ? kExitDone
                 : kExitFailed;
    }
    if (!ShowDiff()) return kExitFailed;
    if (flags_.yes || Confirm(fmt::format("Write {}?", flags_.file))) return Write();
    WriteToStandardError("Not written.\n");
    return kExitDone;
  }

 private:
  RewriteTask TaskFor(const Model& model) {
    // Code has three bytes or so to a token, which leaves room for the region, twice, and more.
    const auto room_bytes = static_cast<size_t>(model.context_length());
    if (flags_.lines.empty() && room_bytes < kMaxRegionBytes) {
      choice_ = ChooseRegions(source_, instruction_, room_bytes);
    }
    return {path_.relative(),
            source_,
            instruction_,
            choice_.regions,
            !flags_.no_draft,
            InterruptToken(),
            [this, &model](const ReferenceRoom& room) { return context_.Supply(model, room); }};
  }

  void ShowPrompts() {
    const std::unique_ptr<Model> model = OpenModelForPreview(flags_.model);
    const RewriteTask task = TaskFor(*model);
    const auto show = [&](const ChatPrompt& prompt) {
      (flags_.json ? PrintPromptAsJson : PrintPrompt)(*model, prompt, context_.last_report());
      prompts_shown_ = true;
    };
    if (FindEditStyle(flags_.style).value_or(model->edit_style()) == EditStyle::kRewrite) {
      for (const LineRange region : task.regions) show(FirstRewritePrompt(*model, task, region));
    } else if (const auto prompt = FirstSketchPrompt(*model, {task, !flags_.lines.empty()})) {
      show(*prompt);
    }
  }

  // The model's memory is free again before the user is kept waiting on a question.
  void AskModel() {
    const std::unique_ptr<Model> model = OpenModel(flags_.model, "edit");
    if (!model) throw ModelNeeded();
    model_name_ = model->name();
    const RewriteTask task = TaskFor(*model);
    EditProgress progress(flags_.file, source_);
    const std::optional<EditStyle> style = FindEditStyle(flags_.style);
    if (style.value_or(model->edit_style()) == EditStyle::kRewrite) {
      if (choice_.regions.empty()) return;
      result_ = Rewrite(*model, task, progress);
    } else {
      const SketchTask sketch{task, !flags_.lines.empty(), style};
      std::optional<RewriteResult> result = EditBySketch(*model, sketch, progress);
      if (!result) return;
      result_ = std::move(*result);
      choice_.regions = result_.regions;
    }
    progress.OnFinish(result_);
  }

  bool ShowDiff() const {
    return WriteToStandardOutput(
        IsTerminal(STDOUT_FILENO)
            ? DiffForTerminal(STDOUT_FILENO, path_.relative(), file_, result_.text)
            : DiffForPipe(path_.relative(), file_, result_.text));
  }

  int Write() const {
    const FileWrite write = {path_, file_.bytes(), file_.Encode(result_.text)};
    const CommitReport commit =
        Commit(workspace_, {&write, 1}, {"edit \"" + flags_.instruction + '"'});
    if (!commit.conflicts.empty()) {
      return Refuse("conflict",
                    "the same lines were changed while the model worked, so nothing "
                    "was written. Run the command again");
    }
    WriteToStandardError(StripControls(
        fmt::format("Wrote {}{}. 'caret undo' takes it back.\n", flags_.file,
                    commit.merged.empty() ? "" : ", keeping the changes saved meanwhile")));
    return Finish("written");
  }

  int Refuse(const char* status, std::string_view reason) const {
    WriteToStandardError(StripControls(fmt::format("caret: {}: {}.\n", flags_.file, reason)));
    if (!result_.remark.empty()) WriteToStandardError(StripControls(result_.remark) + '\n');
    Finish(status);
    return kExitRefused;
  }

  int Finish(const char* status) const {
    if (!flags_.json) return kExitDone;
    using Json = nlohmann::ordered_json;
    Json report = {{"path", path_.relative()}, {"status", status}, {"regions", Json::array()}};
    for (const LineRange region : choice_.regions) {
      report["regions"].push_back({{"start_line", region.begin + 1}, {"end_line", region.end}});
    }
    if (result_.outcome == RewriteOutcome::kChanged) {
      report["diff"] = DiffForPipe(path_.relative(), file_, result_.text);
      if (flags_.to_stdout) report["text"] = result_.text;
    }
    if (!result_.remark.empty()) report["remark"] = result_.remark;
    if (result_.answers > 0) {
      report["model"] = model_name_;
      report["answers"] = result_.answers;
      report["prompt_tokens"] = result_.usage.prompt_tokens;
      report["cached_tokens"] = result_.usage.cached_tokens;
      report["completion_tokens"] = result_.usage.completion_tokens;
      report["drafted_tokens"] = result_.usage.drafted_tokens;
      report["accepted_tokens"] = result_.usage.accepted_tokens;
      report["seconds"] = result_.usage.seconds;
    }
    return WriteToStandardOutput(report.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n')
               ? kExitDone
               : kExitFailed;
  }

  const EditFlags& flags_;
  Instruction instruction_;
  Workspace workspace_;
  WorkspacePath path_;
  TextFile file_;
  Source source_;
  EditContext context_;
  RegionChoice choice_;
  bool prompts_shown_ = false;
  std::string model_name_;
  RewriteResult result_;
};

}  // namespace

void DeclareEdit(Command command) {
  const auto flags = std::make_shared<EditFlags>();
  command.Argument("FILE", flags->file, "The file to change");
  command.Argument(
      "INSTRUCTION", flags->instruction,
      "What to change, in quotes; @file, @folder/, @symbol, @diff and @docs add context");
  command.Text("--lines", "A:B", flags->lines, "Rewrite only these lines, counted from 1");
  command.Choice("--style", {"sketch", "rewrite"}, flags->style,
                 "Ask for only the changes, or a region retyped; default: sketch if remote");
  command.Flag("-y,--yes", flags->yes, "Write the file without asking");
  command.Flag("--stdout", flags->to_stdout, "Print the new file, and write nothing");
  command.Flag("--json", flags->json, "Print the result as JSON; write only with --yes");
  command.Flag("--no-draft", flags->no_draft, "Do not use the old text as a draft (slower)");
  command.Text("--context-tokens", "N", flags->context_tokens,
               "The most tokens of other code to show the model; 0 for none");
  command.Flag("--show-prompt", flags->show_prompt, "Print what would be sent, and send nothing");
  DeclareModelFlags(command, flags->model);
  command.OnRun([flags] { return EditCommand(*flags).Run(); });
}

}  // namespace caret
