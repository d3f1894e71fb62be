#include "agent/review/review.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <tuple>

#include "agent/loop/room.h"
#include "agent/review/pass.h"
#include "agent/review/trial.h"
#include "agent/shadow/project_tests.h"
#include "agent/usage_sums.h"
#include "base/error.h"
#include "base/task_pile.h"
#include "base/utf8.h"
#include "edit/diff.h"

namespace caret {
namespace {

constexpr int kMostRemotePasses = 4;  // At once.

struct PartBudget {
  int diff_tokens;
  int context_tokens;
};

// The loop gives an attachment two thirds of the prompt. Past these sizes a model overlooks more.
PartBudget BudgetFor(const Model& model) {
  const bool is_brief = IsReviewedBriefly(model);
  const int room = std::max(PromptLimit(model) - (is_brief ? 250 : 1500), 300) * 3 / 5;
  return {std::min(room * 3 / 5, is_brief ? 1500 : 12'000),
          std::min(room * 2 / 5, is_brief ? 700 : 8'000)};
}

// Only the lines that it changes, so that two fixes clash only if they must.
Replacement NarrowFix(const PlacedClaim& claim) {
  const Lines fix = SplitLines(*claim.fix);
  const std::vector<Change> changes = DiffLines(SplitLines(claim.code), fix);
  if (changes.empty() || claim.lines.size() == 1) return {claim.lines, *claim.fix};
  return {{claim.lines.begin + changes.front().before.begin,
           claim.lines.begin + changes.back().before.end},
          JoinLines(Slice(fix, {changes.front().after.begin, changes.back().after.end}))};
}

std::string WithFixes(const std::string& path, const TextFile& file,
                      std::span<const ReviewFinding* const> findings) {
  std::vector<Replacement> fixes;
  for (const ReviewFinding* const finding : findings) {
    const PlacedClaim& claim = finding->shown();
    if (claim.path != path || !BytesWithFix(file, claim)) continue;
    Replacement fix = NarrowFix(claim);
    const auto clashes = [&](const Replacement& earlier) {
      return earlier.range == fix.range || earlier.range.Overlaps(fix.range);
    };
    if (std::ranges::none_of(fixes, clashes)) fixes.push_back(std::move(fix));
  }
  return ReplaceLines(SplitLines(file.text()), std::move(fixes));
}

class Reviewer {
 public:
  Reviewer(const Workspace& workspace, const ReviewSubject& subject, const ReviewOptions& options,
           const AgentModel& model, Permissions& permissions, Progress& progress,
           std::stop_token stop)
      : workspace_(workspace),
        subject_(subject),
        options_(options),
        model_(model),
        permissions_(permissions),
        progress_(progress),
        stop_(std::move(stop)) {}

  ReviewReport Run() && {
    std::vector<ReviewHunk> hunks = CutIntoHunks(subject_.changes, budget_.diff_tokens, count_);
    if (options_.detector != nullptr) {
      report_.risks = RankHunks(hunks, *options_.detector, progress_, stop_);
    }
    const std::vector<ReviewPart> parts =
        PackIntoParts(std::move(hunks), budget_.diff_tokens, count_);
    report_.parts = report_.unreviewed_parts = parts.size();
    if (options_.workbench.open_index) index_ = options_.workbench.open_index();
    const std::span<const Tool> tools = OpenTools();
    for (size_t i = 0; i < parts.size() && !is_fatal_; ++i) {
      if (parts.size() > 1) {
        progress_.Note(fmt::format("Part {} of {}, from {}", i + 1, parts.size(),
                                   parts[i].front().change->path));
      }
      Review(parts[i], tools);
      ThrowIfStopped();
    }
    TryFindings();
    std::ranges::stable_sort(report_.findings, {}, [](const ReviewFinding& finding) {
      return std::tie(finding.shown().path, finding.shown().lines.begin);
    });
    return std::move(report_);
  }

 private:
  void ThrowIfStopped() const {
    if (stop_.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
  }

  WorkbenchOptions WithoutLints() const {
    WorkbenchOptions workbench = options_.workbench;
    workbench.check_edits = false;
    return workbench;
  }

  Shadow& OwnShadow() {
    if (!shadow_) shadow_ = OpenShadow({WithoutLints()}, permissions_);
    return *shadow_;
  }

  // They must show the version under review, or else there are none.
  std::span<const Tool> OpenTools() {
    if (IsReviewedBriefly(*model_.model) || !subject_.is_whole) return {};
    const PrivateFiles private_now(workspace_.root());
    std::vector<std::string> exposed;
    for (const std::string& path : subject_.private_paths) {
      if (!private_now.Contains(path)) exposed.push_back(path);
    }
    if (subject_.off_disk.empty() && exposed.empty()) {
      workbench_ = OpenWorkbench(WithoutLints(), permissions_);
      return workbench_->tools();
    }
    try {
      StageSubject(OwnShadow(), subject_);
      for (const std::string& path : exposed) shadow_->Write(path, std::nullopt);
      return shadow_->tools();
    } catch (const Error& error) {
      ThrowIfStopped();
      progress_.Note(fmt::format("The model cannot look at other files: {}", error.what()));
      return {};
    }
  }

  void Review(const ReviewPart& part, std::span<const Tool> tools) {
    std::string context = ContextOfPart(part, {workspace_.root(), subject_, files_, index_},
                                        budget_.context_tokens, count_, stop_);
    if (!context.empty())
      context = "Code that calls it, or that it uses:\n" + context + "The change:\n";
    AgentOptions agent = options_.agent;
    if (agent.max_dollars) {
      agent.max_dollars =
          (*agent.max_dollars - report_.usage.dollars.value_or(0)) / options_.passes;
    }
    std::mutex placing;
    const auto place = [&](const BugClaim& claim) {
      const std::scoped_lock lock(placing);
      return PlaceClaim(claim, part, workspace_.root(), files_);
    };
    std::vector<PassResult> results(options_.passes);
    TaskPile pile(model_.model->is_local() ? 1 : kMostRemotePasses);
    for (int pass = options_.passes; pass-- > 0;) {
      pile.Add([&, pass](int /*thread*/) {
        if (is_fatal_) return;
        results[pass] = RunReviewPass(
            {agent, model_, tools, context + ShowPart(part, pass), pass, place}, stop_);
        if (results[pass].is_fatal) is_fatal_ = true;
      });
    }
    pile.Run();
    Count(std::move(results));
  }

  void Count(std::vector<PassResult> results) {
    std::vector<std::vector<PlacedClaim>> ballots;
    for (PassResult& result : results) {
      AddUsage(report_.usage, result.usage);
      report_.unplaced_claims += result.unplaced;
      if (result.claims) {
        ballots.push_back(std::move(*result.claims));
        continue;
      }
      ++report_.failed_passes;
      if (report_.failure.empty() || result.is_fatal) report_.failure = result.failure;
    }
    if (2 * ballots.size() > results.size()) {
      --report_.unreviewed_parts;
      is_fatal_ = false;
    }
    // Two parts may lead to the same caller.
    const size_t known = report_.findings.size();
    for (ReviewFinding& finding : TallyVotes(std::move(ballots))) {
      const std::span<ReviewFinding> earlier = std::span(report_.findings).first(known);
      const auto same = std::ranges::find_if(earlier, [&](const ReviewFinding& other) {
        return ClaimAffinity(finding.shown(), other.shown()) >= 1;
      });
      if (same == earlier.end()) {
        report_.findings.push_back(std::move(finding));
      } else if (finding.votes() > same->votes()) {
        *same = std::move(finding);
      }
    }
  }

  void TryFindings() {
    std::ranges::stable_sort(report_.findings, std::greater(), [](const ReviewFinding& finding) {
      return std::tuple(finding.votes(), finding.shown().severity);
    });
    std::string excuse = options_.why_untried;
    if (!subject_.is_whole) excuse = "the version under review is too far from the files on disk";
    const std::string tests = report_.findings.empty() ? "" : DetectTestCommand(workspace_.root());
    std::optional<FindingTrials> trials;
    size_t tried = 0;
    for (ReviewFinding& finding : report_.findings) {
      const bool can_be_tried = std::ranges::any_of(finding.claims, [&](const PlacedClaim& claim) {
        return !claim.command.empty() || (claim.fix && !tests.empty());
      });
      if (tried == kMaxTriedFindings) excuse = fmt::format("only {} findings are tried", tried);
      finding.evidence = can_be_tried ? excuse : "no command shows it";
      if (!finding.evidence.empty()) continue;
      ++tried;
      progress_.Note(
          fmt::format("Trying {}:{}", finding.shown().path, finding.shown().lines.begin + 1));
      try {
        if (!trials)
          trials.emplace(OwnShadow(), subject_, files_, tests, options_.command_time, stop_);
        trials->Try(finding);
      } catch (const Error& error) {
        finding.evidence = excuse = error.what();
      }
      ThrowIfStopped();
    }
  }

  const Workspace& workspace_;
  const ReviewSubject& subject_;
  const ReviewOptions& options_;
  const AgentModel& model_;
  Permissions& permissions_;
  Progress& progress_;
  const std::stop_token stop_;
  const PartBudget budget_ = BudgetFor(*model_.model);
  const TokenCounter count_ = [this](std::string_view text) {
    return model_.model->CountTokens(text);
  };
  ReviewedFiles files_{workspace_, subject_};
  std::shared_ptr<Index> index_;
  std::unique_ptr<Workbench> workbench_;
  std::unique_ptr<Shadow> shadow_;
  std::atomic<bool> is_fatal_ = false;
  ReviewReport report_;
};

}  // namespace

ReviewReport ReviewChanges(const Workspace& workspace, const ReviewSubject& subject,
                           const ReviewOptions& options, const AgentModel& model,
                           Permissions& permissions, Progress& progress,
                           const std::stop_token& stop) {
  return Reviewer(workspace, subject, options, model, permissions, progress, stop).Run();
}

std::string PatchOfFixes(const std::vector<const ReviewFinding*>& findings, ReviewedFiles& files,
                         size_t applied) {
  std::set<std::string> paths;
  for (const ReviewFinding* const finding : std::span(findings).subspan(applied)) {
    paths.insert(finding->shown().path);
  }
  std::string patch;
  for (const std::string& path : paths) {
    const std::optional<TextFile> file = files.Open(path);
    if (!file) continue;
    const std::string before = WithFixes(path, *file, std::span(findings).first(applied));
    const std::string after = WithFixes(path, *file, findings);
    if (before == after) continue;
    // The file's own bytes suit `git apply` too, but JSON can carry only UTF-8.
    patch += IsValidUtf8(file->bytes()) ? Patch(path, file->Encode(before), file->Encode(after))
                                        : Patch(path, before, after);
  }
  return patch;
}

}  // namespace caret
