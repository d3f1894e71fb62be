#include "agent/review/review.h"

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "cli/agent/open_agent.h"
#include "cli/commands.h"
#include "cli/open_workspace.h"
#include "cli/review_output.h"
#include "cli/terminal_progress.h"

namespace caret {
namespace {

struct ReviewFlags {
  AgentFlags agent;
  std::vector<std::string> ranges;
  std::string base;
  std::string detector;
  bool staged = false;
  int passes = ReviewOptions().passes;
  int timeout_seconds = static_cast<int>(ReviewOptions().command_time.count());
  bool no_try = false;
  bool all = false;
  std::string format = "text";
  bool json = false;
  bool sarif = false;
};

ReviewRange RangeOf(const ReviewFlags& flags) {
  if (flags.ranges.size() > 1) {
    throw Error(Code::kBadInput, "review takes one RANGE, such as main..topic");
  }
  if (!flags.ranges.empty() && (flags.staged || !flags.base.empty())) {
    throw Error(Code::kBadInput, "give either a RANGE, or --base and --staged");
  }
  return {flags.ranges.empty() ? "" : flags.ranges.front(), flags.base, flags.staged};
}

std::string FormatOf(const ReviewFlags& flags) {
  if ((flags.json ? 1 : 0) + (flags.sarif ? 1 : 0) + (flags.format != "text" ? 1 : 0) > 1) {
    throw Error(Code::kBadInput, "give only one of --json, --sarif and --format");
  }
  return flags.json ? "json" : flags.sarif ? "sarif" : flags.format;
}

// Null for none. One that nobody asked for must not stand in the review's way.
std::unique_ptr<MarkingModel> OpenDetector(const std::string& spec, Progress& progress) {
  if (spec.empty() ? !HasTrainedModel(kBugMarks) : spec == "none") return nullptr;
  try {
    return std::make_unique<MarkingModel>(spec.empty() ? std::string(kBugMarks) : spec, kBugMarks,
                                          progress);
  } catch (const Error& error) {
    if (!spec.empty() || error.code() == Code::kInterrupted) throw;
    progress.Note(fmt::format("The hunks are not ranked: {}", error.what()));
    return nullptr;
  }
}

ReviewReport Review(const ReviewFlags& flags, const Workspace& workspace,
                    const ReviewSubject& subject) {
  const auto permissions = OpenPermissions(workspace.root(), PermissionOptionsOf(flags.agent));
  const OpenedModel model = OpenAgentModel(flags.agent, "agent");
  ReviewOptions options = {
      .agent = AgentOptionsOf(flags.agent, workspace),
      .workbench = WorkbenchOptionsOf(flags.agent, workspace, model.model->context_length()),
      .passes = flags.passes,
      .command_time = std::chrono::seconds(flags.timeout_seconds)};
  if (flags.agent.no_sandbox && !flags.agent.yes) {
    options.why_untried = "with --no-sandbox, the model's commands run only if --yes is given too";
  }
  if (flags.no_try) options.why_untried = "--no-try was given";
  TerminalProgress progress;
  const std::unique_ptr<MarkingModel> detector = OpenDetector(flags.detector, progress);
  options.detector = detector.get();
  progress.Note(fmt::format("Reviewing {} with {}.", subject.title, model.model->name()));
  return ReviewChanges(workspace, subject, options, model.ForRun(), *permissions, progress,
                       InterruptToken());
}

int RunReview(const ReviewFlags& flags) {
  const std::string format = FormatOf(flags);
  const Workspace workspace = OpenWorkspace();
  const ReviewSubject subject = ReadReviewSubject(workspace, RangeOf(flags), InterruptToken());
  const ReviewReport report =
      subject.changes.empty() ? ReviewReport() : Review(flags, workspace, subject);

  const ShownReview review = {workspace, subject, report, flags.all};
  if (format == "text") PrintReviewAsText(review);
  if (format == "json") PrintReviewAsJson(review);
  if (format == "sarif") PrintReviewAsSarif(review);
  if (format == "patch") PrintReviewAsPatch(review);
  WriteToStandardError(StripControls(ReviewSummary(review)));
  if (!report.is_complete()) return kExitFailed;
  return std::ranges::any_of(report.findings, &ReviewFinding::stands) ? kExitRefused : kExitDone;
}

}  // namespace

void DeclareReview(Command command) {
  const auto flags = std::make_shared<ReviewFlags>();
  command.OptionalArguments("RANGE", flags->ranges,
                            "A..B, A...B or one commit; by default what is not committed");
  command.Text("--base", "COMMIT", flags->base, "Also the commits since HEAD parted from this one");
  command.Flag("--staged,--cached", flags->staged, "The index, in place of the files on disk");
  command.Number("--passes", 1, 15, flags->passes, "How many passes vote");
  command.Flag("--no-try", flags->no_try, "Run no command to try a finding out");
  command.Number("--timeout", 1, 3600, flags->timeout_seconds,
                 "The most seconds for such a command");
  command.Text("--rank-with", "MODEL", flags->detector,
               "A model from 'caret-train bugs', or none; default: yours, if you have trained one");
  command.Flag("--all", flags->all, "Show outvoted findings too");
  command.Choice("--format", {"text", "json", "sarif", "patch"}, flags->format,
                 "What to print; patch is the fixes alone, for 'caret apply'");
  command.Flag("--json", flags->json, "As --format json: one object a line");
  command.Flag("--sarif", flags->sarif, "As --format sarif");
  DeclareAgentFlags(command, flags->agent);
  command.OnRun([flags] { return RunReview(*flags); });
}

}  // namespace caret
