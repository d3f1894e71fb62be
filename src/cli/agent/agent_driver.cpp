#include "cli/agent/agent_driver.h"

#include <chrono>
#include <deque>
#include <mutex>

#include "agent/shadow/best_of.h"
#include "agent/tools/result_lines.h"
#include "agent/usage_sums.h"
#include "base/ascii.h"
#include "base/error.h"
#include "cli/agent/markdown.h"
#include "cli/agent/task_input.h"
#include "cli/diff_view.h"
#include "models/config_file.h"

namespace caret {
namespace {

constexpr size_t kTitleBytes = 60;

std::string StartOf(const AgentTask& task) {
  const std::string_view text = TrimAscii(task.text);
  const std::string_view start = StartOfText(text.substr(0, text.find('\n')), kTitleBytes);
  return fmt::format("{}{}", start, start.size() < text.size() ? "…" : "");
}

std::string TitleOf(const AgentTask& task) { return "agent: " + StartOf(task); }

std::vector<std::string> PathsOf(const ShadowChanges& changes) {
  std::vector<std::string> paths;
  for (const FileWrite& write : changes.writes) paths.push_back(write.path.relative());
  return paths;
}

// Attempts run at once, so each call is only a line.
class AttemptNotes : public AgentObserver {
 public:
  AttemptNotes(int number, TaskView& view) : number_(number), view_(view) {}

  void OnCallEnd(const ShownCall& shown, const ToolResult& result) override {
    const std::string_view subject = StartOfText(shown.subject, kTitleBytes);
    OnNotice(fmt::format("{} {}{}", shown.call.name, subject.substr(0, subject.find('\n')),
                         result.failed ? " (failed)" : ""));
  }
  void OnNotice(std::string_view text) override {
    view_.OnNotice(fmt::format("Attempt {}: {}", number_, text));
  }

 private:
  int number_;
  TaskView& view_;
};

}  // namespace

// Tells the view of each refusal, and can forget what was granted for a conversation.
class AgentDriver::ToldPermissions : public Permissions {
 public:
  ToldPermissions(std::filesystem::path root, PermissionOptions options, TaskView& view)
      : root_(std::move(root)), options_(std::move(options)), view_(view) {
    Reset();
  }

  void Reset() {
    const std::lock_guard lock(mutex_);
    inner_ = OpenPermissions(root_, options_);
  }

  bool Obtain(const ApprovalRequest& request, const std::stop_token& stop) override {
    if (Inner()->Obtain(request, stop)) return true;
    if (!stop.stop_requested()) view_.OnRefusal(Lacking(request));
    return false;
  }
  std::vector<std::string> Standing(GrantKind kind) override { return Inner()->Standing(kind); }
  std::string RefusalOf(const ApprovalRequest& request) override {
    return Inner()->RefusalOf(request);
  }

 private:
  std::shared_ptr<Permissions> Inner() {
    const std::lock_guard lock(mutex_);
    return inner_;
  }

  // With its token set, Obtain() asks nobody.
  ApprovalRequest Lacking(const ApprovalRequest& request) {
    const std::stop_source stopped;
    stopped.request_stop();
    ApprovalRequest lacking = request;
    if (request.grants.size() == 1) return lacking;
    std::erase_if(lacking.grants, [&](const Grant& grant) {
      return Inner()->Obtain({{grant}}, stopped.get_token());
    });
    return lacking.grants.empty() ? request : lacking;
  }

  const std::filesystem::path root_;
  const PermissionOptions options_;
  TaskView& view_;
  std::mutex mutex_;
  std::shared_ptr<Permissions> inner_;
};

AgentDriver::AgentDriver(DriverFlags flags, const Workspace& workspace, OpenedModel model,
                         const std::string& resume, Console& console, TaskView& view)
    : flags_(std::move(flags)),
      workspace_(workspace),
      console_(console),
      view_(view),
      model_(std::move(model)),
      max_dollars_(AgentOptionsOf(flags_.agent, workspace_).max_dollars) {
  PermissionOptions options = PermissionOptionsOf(flags_.agent);
  if (console_.can_ask()) options.approver = std::bind_front(&TaskView::Approve, &view_);
  permissions_ = std::make_unique<ToldPermissions>(workspace_.root(), std::move(options), view_);
  if (!flags_.no_mcp) {
    const ConsoleWork work(console_);
    mcp_ = OpenMcpServers({.root = workspace_.root(),
                           .max_result_bytes = WorkbenchOptionsOf(flags_.agent, workspace_,
                                                                  model_.model->context_length())
                                                   .max_result_bytes,
                           .on_notice = [this](std::string_view text) { view_.OnNotice(text); }},
                          *permissions_, work.stop());
    if (work.stop().stop_requested()) throw Error(Code::kInterrupted, "interrupted");
  }
  if (flags_.best_of == 0) OpenSession(resume);
}

AgentDriver::~AgentDriver() = default;

TaskReport AgentDriver::Work(const AgentTask& task) {
  const ConsoleWork work(console_, [this](const std::string& message) {
    return session_ && session_->Steer(message);
  });
  const auto start = std::chrono::steady_clock::now();
  has_accepted_plan_ = false;
  TaskReport report;
  if (flags_.best_of > 0) {
    report = TryMany(task, work.stop());
  } else {
    report = {task.mode == AgentMode::kPlan ? PlanAndRun(task, work.stop())
                                            : Run(task, model_, work.stop()),
              session_->id(), session_->trajectory_file()};
    report.outcome.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    title_ = TitleOf(task);
    const bool is_given = flags_.agent.yes && report.outcome.ending == RunEnding::kDone;
    SettleShadow(report, is_given ? Acceptance::kGiven : Acceptance::kAsk, work.stop());
  }
  view_.OnTaskEnd(report);
  return report;
}

void AgentDriver::Open(const std::string& resume) {
  if (!resume.empty() && session_->id() == resume) return;
  OpenSession(resume);
  permissions_->Reset();
}

void AgentDriver::SetModel(const std::string& spec) {
  AgentFlags flags = flags_.agent;
  flags.model.model = spec;
  const ConsoleWork work(console_);
  model_ = OpenAgentModel(flags, "agent");
  flags_.agent = flags;
}

void AgentDriver::SetSpendingCap(const std::string& dollars) {
  AgentFlags flags = flags_.agent;
  flags.max_cost = dollars;
  const std::optional<double> cap = AgentOptionsOf(flags, workspace_).max_dollars;
  if (!model_.prices) {
    throw Error(Code::kBadInput, "the prices of {} are not known; config.toml can give them",
                model_.model->name());
  }
  session_->SetSpendingCap(cap);
  max_dollars_ = cap;
  flags_.agent = flags;
}

void AgentDriver::Summarise() {
  const ConsoleWork work(console_);
  session_->Summarise(model_.ForRun(), work.stop());
}

std::vector<McpPrompt> AgentDriver::Prompts() {
  const ConsoleWork work(console_);
  return mcp_.list_prompts ? mcp_.list_prompts(work.stop()) : std::vector<McpPrompt>();
}

std::vector<FileDiff> AgentDriver::PendingChanges() {
  return shadow_ != nullptr ? shadow_->Changes().diffs : std::vector<FileDiff>();
}

void AgentDriver::OfferPendingChanges() {
  const ConsoleWork work(console_);
  TaskReport report;
  declined_patch_.clear();
  SettleShadow(report, Acceptance::kAsk, work.stop());
  view_.OnTaskEnd(report);
}

void AgentDriver::DropPendingChanges() {
  shadow_->Reset();
  ForgetOffer();
  session_->Remark("The user has dropped your changes that they had not accepted.");
}

AgentStatus AgentDriver::Status(AgentMode mode) const {
  const Model& model = *(mode == AgentMode::kPlan && plan_model_ ? *plan_model_ : model_).model;
  return {session_ ? session_->id() : "",
          model.name(),
          model.context_length(),
          mode,
          flags_.shadow || flags_.best_of > 0,
          session_ ? session_->usage() : AgentUsage(),
          max_dollars_};
}

std::string AgentDriver::ResumeCommand(const std::string& conversation) const {
  return fmt::format("caret agent{} --resume {}",
                     flags_.shadow || flags_.best_of > 0 ? " --shadow" : "", conversation);
}

void AgentDriver::OpenSession(const std::string& resume) {
  const WorkbenchOptions bench =
      WorkbenchOptionsOf(flags_.agent, workspace_, model_.model->context_length());
  std::unique_ptr<Shadow> shadow = flags_.shadow ? OpenShadow({bench}, *permissions_) : nullptr;
  Shadow* const new_shadow = shadow.get();
  std::unique_ptr<Workbench> workbench =
      shadow ? std::move(shadow) : OpenWorkbench(bench, *permissions_);
  AgentOptions options = SessionOptions();
  options.resume = resume;
  session_ = std::make_unique<AgentSession>(std::move(options), *workbench, view_);
  workbench_ = std::move(workbench);
  shadow_ = new_shadow;
  ForgetOffer();
  TellOfSavedPatches();
}

// The conversation speaks of edits that may be in no file.
void AgentDriver::TellOfSavedPatches() {
  const std::vector<std::filesystem::path> files = SavedPatches(session_->id());
  if (files.empty()) return;
  view_.OnNotice(fmt::format(
      "This conversation left a diff that you had not accepted. To apply it: caret apply < {}",
      files.back().native()));
  session_->Remark(
      "Your earlier changes were made in a copy, and may not be in the files now. Read before you "
      "go on.");
}

void AgentDriver::ForgetOffer() {
  declined_patch_.clear();
  patch_file_.clear();
}

AgentOptions AgentDriver::SessionOptions() const {
  AgentOptions options = AgentOptionsOf(flags_.agent, workspace_);
  options.extra_tools = mcp_.tools;
  options.max_dollars = max_dollars_;
  return options;
}

// Unless one was chosen for plans, it is the agent's, be that from --model or /model.
const OpenedModel& AgentDriver::PlanModel() {
  if (plan_model_) return *plan_model_;
  Role role = *FindRole("plan");
  role.stand_in = {};
  if (flags_.plan_model.empty() && !ConfiguredModel(role)) return model_;
  AgentFlags flags = flags_.agent;
  flags.model.model = flags_.plan_model;
  return plan_model_.emplace(OpenAgentModel(flags, "plan"));
}

RunOutcome AgentDriver::Run(const AgentTask& task, const OpenedModel& model,
                            const std::stop_token& stop) {
  view_.OnRunStart(Status(task.mode));
  return session_->Run(task, model.ForRun(), stop);
}

RunOutcome AgentDriver::PlanAndRun(const AgentTask& task, const std::stop_token& stop) {
  RunOutcome planning = Run(task, PlanModel(), stop);
  if (planning.ending != RunEnding::kDone) return planning;
  const std::optional<std::string> plan = SettlePlan(planning.answer, stop);
  if (stop.stop_requested()) planning.ending = RunEnding::kCancelled;
  if (!plan) return planning;
  has_accepted_plan_ = true;
  // The words name the step in the history. Their mentions were looked up for the plan.
  std::string words = fmt::format("Carry out the {}plan: {}",
                                  *plan == planning.answer ? "" : "edited ", StartOf(task));
  std::erase(words, '@');
  RunOutcome outcome = Run({words, *plan}, model_, stop);
  AddUsage(outcome.usage, planning.usage);
  return outcome;
}

std::optional<std::string> AgentDriver::SettlePlan(std::string plan, const std::stop_token& stop) {
  if (TrimAscii(plan).empty()) {
    view_.OnNotice("The model wrote no plan.");
    return std::nullopt;
  }
  if (flags_.agent.yes) return plan;
  if (!console_.can_ask()) {
    view_.OnNotice(
        fmt::format("The plan needs your approval. To go on: {} --yes 'Carry out the plan'",
                    ResumeCommand(session_->id())));
    return std::nullopt;
  }
  view_.Flush();
  const std::string question = '\n' + console_.pen().With("1;33", "Carry out this plan?") + '\n';
  for (;;) {
    const std::string answer = console_.Ask(question, {{"yes"}, {"no"}, {"edit", "it"}}, stop);
    if (answer == "yes") return plan;
    if (answer != "edit") return std::nullopt;
    std::optional<std::string> edited;
    console_.Lend([&](int terminal) { edited = EditInEditor(plan, terminal); });
    if (!edited) {
      view_.OnNotice("The editor failed, so the plan is as it was. $VISUAL or $EDITOR names it.");
    } else if (TrimAscii(*edited).empty()) {
      return std::nullopt;
    } else if (TrimAscii(*edited) != TrimAscii(plan)) {
      plan = *edited;
      MarkdownStream markdown(console_.pen());
      console_.Print('\n' + markdown.Feed(plan, console_.width()));
      console_.Print(markdown.Finish(console_.width()));
    }
  }
}

void AgentDriver::SettleShadow(TaskReport& report, Acceptance acceptance,
                               const std::stop_token& stop) {
  if (shadow_ == nullptr) return;
  const ShadowChanges changes = shadow_->Changes();
  report.outcome.changes = {};
  if (changes.writes.empty()) {
    for (const std::string& sentence : changes.left_out) view_.OnNotice(sentence);
    return;
  }
  if (DiffForPipe(changes.diffs) == declined_patch_) return;
  report.outcome.changes.paths = PathsOf(changes);
  if (patch_file_.empty()) patch_file_ = NewPatchFile(session_->id());
  report.patch =
      OfferPatch({changes, patch_file_, title_, acceptance}, workspace_, console_, view_, stop);
  declined_patch_ = report.patch->patch;
  if (report.patch->kind != PatchFate::Kind::kApplied) return;
  ForgetOffer();
  shadow_->Reset();
}

TaskReport AgentDriver::TryMany(const AgentTask& task, const std::stop_token& stop) {
  const auto start = std::chrono::steady_clock::now();
  view_.OnRunStart(Status(task.mode));
  std::deque<AttemptNotes> notes;
  for (int number = 1; number <= flags_.best_of; ++number) notes.emplace_back(number, view_);
  Progress silent;
  std::optional<MarkingModel> reward_model;
  if (!flags_.reward_model.empty()) reward_model.emplace(flags_.reward_model, kStepMarks, silent);
  const BestOfResult result = RunBestOf(
      {.attempts = flags_.best_of,
       .agent = SessionOptions(),
       .shadow = {WorkbenchOptionsOf(flags_.agent, workspace_, model_.model->context_length())},
       .test_command = flags_.test_command,
       .reward_model = reward_model ? &*reward_model : nullptr,
       .observer_of = [&](int number) -> AgentObserver& { return notes.at(number - 1); }},
      task, model_.ForRun(), *permissions_, stop);
  view_.OnNotice(result.test_command.empty()
                     ? "No tests were found to rank the attempts by; --test names a command."
                     : "Best first, as tested by: " + result.test_command);
  const Attempt& best = result.attempts.front();
  TaskReport report = {best.outcome, best.conversation};
  for (const Attempt& attempt : result.attempts) {
    view_.OnAttempt(attempt);
    if (&attempt != &best) AddUsage(report.outcome.usage, attempt.outcome.usage);
  }
  report.outcome.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  report.outcome.changes = {PathsOf(best.changes)};
  report.fails_tests = best.tests && !best.tests->passed;
  if (stop.stop_requested()) report.outcome.ending = RunEnding::kCancelled;
  view_.OnText(best.outcome.answer);
  if (best.changes.writes.empty()) return report;
  const bool is_given =
      flags_.agent.yes && report.outcome.ending == RunEnding::kDone && !report.fails_tests;
  report.patch = OfferPatch({best.changes, NewPatchFile(best.conversation), TitleOf(task),
                             is_given ? Acceptance::kGiven : Acceptance::kAsk},
                            workspace_, console_, view_, stop);
  return report;
}

}  // namespace caret
