#include <unistd.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/confirm.h"
#include "cli/hunk_picker.h"
#include "cli/model_flags.h"
#include "cli/open_workspace.h"
#include "cli/plan_view.h"
#include "cli/standard_input.h"
#include "cli/terminal.h"
#include "rewrite/change_plan.h"
#include "workspace/text_file.h"

namespace caret {
namespace {

constexpr int kMostAttempts = 32;

struct ApplyFlags {
  std::vector<std::string> files;
  bool to_stdout = false;
  bool check = false;
  bool whole = false;
  bool interactive = false;
  bool json = false;
  ModelFlags model;
};

void Say(std::string_view message) { WriteToStandardError(StripControls(message) + '\n'); }

class ApplyCommand {
 public:
  explicit ApplyCommand(const ApplyFlags& flags) : flags_(flags), workspace_(OpenWorkspace()) {
    if (flags.files.size() > 1) {
      throw Error(Code::kBadInput,
                  "apply takes one FILE at most, and the change on standard input");
    }
    if (NamedFile().ends_with('/')) {
      throw Error(Code::kBadInput, "{} names a folder, and FILE must be a file", NamedFile());
    }
    if (flags.interactive) terminal_ = OpenTerminal();
  }

  int Run() {
    const std::string change = ReadStandardInput("the change");
    const ChangeOptions options = {
        .file = NamedFile(), .whole = flags_.whole, .model = [this] { return ModelAtHand(); }};
    for (int attempt = 1;; ++attempt) {
      plan_ = PlanChange(workspace_, change, options);
      if (attempt == 1) MentionAssumptions();
      if (!plan_.refusals.empty()) return Refuse();
      if (flags_.to_stdout && plan_.files.size() != 1) {
        throw Error(Code::kBadInput,
                    "--stdout prints one file, and this change is for {}. To see it, use --check",
                    plan_.files.size());
      }
      if (flags_.interactive) PickHunks(terminal_, plan_.files);
      if (flags_.to_stdout || flags_.check) return Preview();

      std::vector<FileWrite> writes;
      std::ranges::copy_if(plan_.files, std::back_inserter(writes), &PlannedFile::Changes);
      const CommitReport report =
          writes.empty() ? CommitReport() : Commit(workspace_, writes, {"apply"});
      if (report.conflicts.empty()) return Finish(writes, report);
      // A save beside the changed lines is a conflict for a three-way merge, but a patch may still
      // fit the new version.
      if (flags_.interactive || !plan_.names_old_lines || attempt == kMostAttempts) {
        return RefuseConflicts(report);
      }
    }
  }

 private:
  // As for other tools, "-" is standard input.
  std::string NamedFile() const {
    return flags_.files.empty() || flags_.files[0] == "-" ? "" : flags_.files[0];
  }

  Model* ModelAtHand() {
    if (!std::exchange(wanted_model_, true)) {
      model_ = OpenModelAtHand(flags_.model, "edit",
                               "The sketch is ambiguous, so a model is needed. Ctrl-C stops it, "
                               "and with --model none it is refused at once.");
      if (model_) Say(fmt::format("Asking {}.", model_->name()));
    }
    return model_.get();
  }

  void MentionAssumptions() const {
    for (const std::string& note : plan_.notes) Say(note);
    for (const size_t line : plan_.skipped_lines) {
      Say(fmt::format("Left out the code at line {} of the change, as an example or for no file.",
                      line + 1));
    }
  }

  int Refuse() const {
    for (const RefusedFile& file : plan_.refusals) {
      Say(fmt::format("caret: {}: {}", file.path, file.refusal.message));
      if (flags_.json) PrintRefusedJson(file);
    }
    if (wanted_model_ && !model_ && flags_.model.model != "none") {
      Say("A model may settle this: name one with --model, or get one with 'caret models pull'.");
    }
    if (!flags_.check && !flags_.to_stdout) Say("Nothing was written.");
    return kExitRefused;
  }

  int RefuseConflicts(const CommitReport& report) const {
    constexpr std::string_view kReason = "The same lines were saved by something else meanwhile.";
    for (const std::string& path : report.conflicts) {
      Say(fmt::format("caret: {}: {}", path, kReason));
      if (flags_.json) PrintConflictJson(path, kReason);
    }
    Say("Nothing was written.");
    return kExitRefused;
  }

  void Show(std::string_view status) const {
    if (flags_.json) {
      for (const PlannedFile& file : plan_.files) PrintPlannedJson(file, status, nullptr);
    } else if (!flags_.interactive) {
      WriteToStandardOutput(PlanAsDiff(STDOUT_FILENO, plan_.files));
    }
  }

  int Preview() const {
    if (!flags_.to_stdout) {
      Show("fits");
      Say("The change fits. Nothing was written.");
      return kExitDone;
    }
    const PlannedFile& file = plan_.files[0];
    const std::string bytes = file.after.value_or("");
    if (!flags_.json && !IsTerminal(STDOUT_FILENO)) {
      WriteToStandardOutput(bytes);
    } else if (const TextFile after(file.path.relative(), bytes); flags_.json) {
      PrintPlannedJson(file, "fits", &after.text());
    } else {
      WriteToStandardOutput(StripControls(after.text()));
    }
    return kExitDone;
  }

  int Finish(std::span<const FileWrite> writes, const CommitReport& report) const {
    Show("written");
    for (const std::string& path : report.merged) {
      Say(fmt::format("{} was saved meanwhile, and now has both changes.", path));
    }
    if (writes.empty()) {
      Say("Nothing changes.");
    } else if (writes.size() == 1) {
      Say(fmt::format("{} {}. 'caret undo' takes it back.", writes[0].after ? "Wrote" : "Deleted",
                      writes[0].path.relative()));
    } else {
      Say(fmt::format("Changed {} files. 'caret undo' takes it back.", writes.size()));
    }
    return kExitDone;
  }

  const ApplyFlags& flags_;
  Workspace workspace_;
  Descriptor terminal_;
  bool wanted_model_ = false;
  std::unique_ptr<Model> model_;
  ChangePlan plan_;
};

}  // namespace

void DeclareApply(Command command) {
  const auto flags = std::make_shared<ApplyFlags>();
  command.OptionalArguments("FILE", flags->files, "The file, if the change does not name it");
  command.Flag("--stdout", flags->to_stdout, "Print the new file, and write nothing");
  command.Flag("--check", flags->check, "Show the diff if the change fits, and write nothing");
  command.Flag("--whole", flags->whole, "The text is the whole file: let it replace the old one");
  command.Flag("-i,--interactive", flags->interactive, "Ask about each hunk");
  command.Flag("--json", flags->json, "Print one JSON object for each file");
  DeclareModelFlags(command, flags->model);
  command.OnRun([flags] { return ApplyCommand(*flags).Run(); });
}

}  // namespace caret
