// agent/review/: hunts the bugs in a diff. docs/review.md says how.
//
// Invariant: nothing is written to the user's files, nothing private reaches the model, and a
// review is complete only if most passes over each part gave an answer that could be read. Held by
// tests/e2e/test_review.py.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "agent/review/findings.h"
#include "agent/review/risks.h"
#include "agent/session.h"
#include "base/progress.h"

namespace caret {

inline constexpr size_t kMaxTriedFindings = 20;

struct ReviewOptions {
  AgentOptions agent;
  WorkbenchOptions workbench;
  int passes = 3;
  std::string why_untried;  // For people. If it is not empty, no command is run.
  std::chrono::seconds command_time{60};
  MarkingModel* detector = nullptr;  // If not null, the riskiest hunks are reviewed first.
};

struct ReviewReport {
  std::vector<ReviewFinding> findings;  // By path and line. Also those that do not stand.
  std::vector<HunkRisk> risks;          // Highest first.
  size_t parts = 0;
  size_t unreviewed_parts = 0;
  int failed_passes = 0;
  int unplaced_claims = 0;
  std::string failure;  // For people: why the first of those passes failed.
  AgentUsage usage;

  bool is_complete() const { return unreviewed_parts == 0; }
};

// A remote model's passes run side by side. Throws kInterrupted.
ReviewReport ReviewChanges(const Workspace& workspace, const ReviewSubject& subject,
                           const ReviewOptions& options, const AgentModel& model,
                           Permissions& permissions, Progress& progress,
                           const std::stop_token& stop);

// A unified diff for `caret apply`, with the fixes of those findings. One that overlaps an earlier
// one is left out. It starts from the files as they are after the first `applied` of them.
std::string PatchOfFixes(const std::vector<const ReviewFinding*>& findings, ReviewedFiles& files,
                         size_t applied = 0);

}  // namespace caret
