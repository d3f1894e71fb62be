#include "cli/review_output.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/hash.h"
#include "base/http_client.h"
#include "cli/history_view.h"
#include "cli/json_line.h"
#include "cli/one_line.h"
#include "cli/open_workspace.h"

namespace caret {
namespace {

using nlohmann::json;

constexpr int kRisksNamed = 3;

std::string Counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::vector<const ReviewFinding*> Standing(const ReviewReport& report) {
  std::vector<const ReviewFinding*> findings;
  for (const ReviewFinding& finding : report.findings) {
    if (finding.stands()) findings.push_back(&finding);
  }
  return findings;
}

bool IsShown(const ShownReview& review, const ReviewFinding& finding) {
  return review.shows_all || finding.stands() || finding.has_majority();
}

std::string FixOf(const ReviewFinding& finding, ReviewedFiles& files) {
  return finding.verdict == TrialVerdict::kRefuted ? "" : PatchOfFixes({&finding}, files);
}

std::string Flat(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return OnOneLine(text);
}

std::string Coloured(const std::string& patch) {
  std::string text;
  const std::string clean = StripControls(patch);
  for (const std::string_view line :
       SplitLines(std::string_view(clean).substr(clean.find("\n@@") + 1))) {
    if (line.starts_with("@@")) continue;
    const Style style = line.starts_with('+')   ? Style::kGreen
                        : line.starts_with('-') ? Style::kRed
                                                : Style::kDim;
    text += fmt::format("    {}\n", Styled(STDOUT_FILENO, style, line.substr(0, line.size() - 1)));
  }
  return text;
}

std::string Fenced(const std::string& patch) {
  if (patch.empty()) return "  Its fix is for the lines of an earlier one. --json has both.\n";
  return fmt::format("{0}diff\n{1}{0}\n", FenceAround(patch), patch);
}

json OrNull(const std::string& text) { return text.empty() ? json() : json(text); }

json PropertiesOf(const ReviewFinding& finding, ReviewedFiles& files) {
  return {{"status", TrialVerdictName(finding.verdict)},
          {"evidence", finding.evidence},
          {"command", OrNull(finding.shown().command)},
          {"votes", finding.votes()},
          {"passes", finding.passes},
          {"fix", OrNull(FixOf(finding, files))}};
}

json SarifResult(const ReviewFinding& finding, ReviewedFiles& files) {
  const PlacedClaim& claim = finding.shown();
  const json file = {{"uri", EscapeUrlPath(claim.path)}, {"uriBaseId", "%SRCROOT%"}};
  const json region = {{"startLine", claim.lines.begin + 1},
                       {"endLine", claim.lines.end},
                       {"snippet", {{"text", claim.code}}}};
  // Viewers read brackets as links, and braces as placeholders.
  std::string message;
  for (const char byte : claim.problem) {
    if (byte == '[' || byte == ']') message += '\\';
    message.append(byte == '{' || byte == '}' ? 2 : 1, byte);
  }
  json result = {
      {"ruleId", "bug"},
      {"level", claim.severity == BugSeverity::kHigh  ? "error"
                : claim.severity == BugSeverity::kLow ? "note"
                                                      : "warning"},
      {"message", {{"text", message}}},
      {"partialFingerprints", {{"caretCode/v1", ContentHash(claim.path + '\0' + claim.code)}}},
      {"properties", PropertiesOf(finding, files)}};
  result["locations"][0]["physicalLocation"] = {{"artifactLocation", file}, {"region", region}};
  if (!finding.stands())
    result["suppressions"][0] = {{"kind", "external"}, {"justification", finding.evidence}};
  const std::optional<TextFile> text = files.Open(claim.path);
  if (result["properties"]["fix"].is_null() || !text) return result;
  // A region with no columns leaves out its last line ending, so it takes the lines as they end.
  const bool is_dos = text->bytes().find("\r\n") != std::string::npos;
  std::string lines;
  for (const char byte : *claim.fix)
    lines += byte == '\n' && is_dos ? "\r\n" : std::string(1, byte);
  json& change = result["fixes"][0]["artifactChanges"][0];
  change["artifactLocation"] = file;
  change["replacements"][0] = {
      {"deletedRegion", {{"startLine", claim.lines.begin + 1}, {"endLine", claim.lines.end}}},
      {"insertedContent", {{"text", TrimEnd(lines)}}}};
  return result;
}

}  // namespace

void PrintReviewAsText(const ShownReview& review) {
  ReviewedFiles files(review.workspace, review.subject);
  std::vector<const ReviewFinding*> fixed;  // Whatever reads a pipe applies the diffs in turn.
  for (const ReviewFinding& finding : review.report.findings) {
    if (!IsShown(review, finding)) continue;
    const PlacedClaim& claim = finding.shown();
    const std::string path = PathFromFolder(review.workspace, claim.path);
    const bool is_refuted = finding.verdict == TrialVerdict::kRefuted;
    std::string text = fmt::format(
        "{}: {}: {}\n  {}, {} of {} passes: {}\n",
        Styled(STDOUT_FILENO, finding.stands() ? Style::kBold : Style::kDim,
               fmt::format("{}:{}", OnOneLine(path), claim.lines.begin + 1)),
        is_refuted ? "refuted" : BugSeverityName(claim.severity), Flat(claim.problem),
        Styled(STDOUT_FILENO,
               finding.verdict == TrialVerdict::kConfirmed ? Style::kRed : Style::kYellow,
               TrialVerdictName(finding.verdict)),
        finding.votes(), finding.passes, Flat(finding.evidence));
    if (!claim.command.empty()) text += fmt::format("  $ {}\n", OnOneLine(claim.command));
    if (const std::string alone = FixOf(finding, files); !alone.empty()) {
      fixed.push_back(&finding);
      text += IsTerminal(STDOUT_FILENO) ? Coloured(alone)
                                        : Fenced(PatchOfFixes(fixed, files, fixed.size() - 1));
    }
    WriteToStandardOutput(text + '\n');
  }
}

void PrintReviewAsJson(const ShownReview& review) {
  ReviewedFiles files(review.workspace, review.subject);
  const ReviewReport& report = review.report;
  for (const ReviewFinding& finding : report.findings) {
    if (!IsShown(review, finding)) continue;
    const PlacedClaim& claim = finding.shown();
    json line = PropertiesOf(finding, files);
    line.update({{"type", "finding"},
                 {"path", claim.path},
                 {"relative_path", PathFromFolder(review.workspace, claim.path)},
                 {"start_line", claim.lines.begin + 1},
                 {"end_line", claim.lines.end},
                 {"code", claim.code},
                 {"severity", BugSeverityName(claim.severity)},
                 {"message", claim.problem},
                 {"stands", finding.stands()}});
    PrintJsonLine(line);
  }
  for (const HunkRisk& hunk : report.risks) {
    PrintJsonLine({{"type", "hunk"},
                   {"path", hunk.path},
                   {"start_line", hunk.lines.begin + 1},
                   {"end_line", hunk.lines.end},
                   {"line", hunk.line + 1},
                   {"risk", hunk.risk}});
  }
  json left_out = json::array();
  for (const auto& [path, reason] : review.subject.left_out) {
    left_out.push_back({{"path", path}, {"reason", reason}});
  }
  PrintJsonLine({{"type", "summary"},
                 {"complete", report.is_complete()},
                 {"bugs", Standing(report).size()},
                 {"files", review.subject.changes.size()},
                 {"left_out", left_out},
                 {"parts", report.parts},
                 {"unreviewed_parts", report.unreviewed_parts},
                 {"failed_passes", report.failed_passes},
                 {"unplaced", report.unplaced_claims},
                 {"error", OrNull(report.failure)},
                 {"prompt_tokens", report.usage.prompt_tokens},
                 {"completion_tokens", report.usage.completion_tokens},
                 {"dollars", report.usage.dollars ? json(*report.usage.dollars) : json()}});
}

void PrintReviewAsSarif(const ShownReview& review) {
  ReviewedFiles files(review.workspace, review.subject);
  json run = {{"results", json::array()}};
  json& driver = run["tool"]["driver"];
  driver["name"] = "Caret";
  driver["rules"][0] = {
      {"id", "bug"},
      {"shortDescription", {{"text", "A bug that the change brings in"}}},
      {"fullDescription", {{"text", "A model's finding in the changed code or its callers."}}},
      {"help", {{"text", "Its status tells whether a command has confirmed it."}}}};
  for (const ReviewFinding& finding : review.report.findings) {
    if (review.shows_all || finding.stands()) run["results"].push_back(SarifResult(finding, files));
  }
  json& invocation = run["invocations"][0];
  invocation["executionSuccessful"] = review.report.is_complete();
  if (!review.report.failure.empty()) {
    invocation["toolExecutionNotifications"][0] = {
        {"level", review.report.is_complete() ? "warning" : "error"},
        {"message", {{"text", review.report.failure}}}};
  }
  PrintJsonLine({{"$schema",
                  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                  "sarif-schema-2.1.0.json"},
                 {"version", "2.1.0"},
                 {"runs", json::array({run})}});
}

void PrintReviewAsPatch(const ShownReview& review) {
  ReviewedFiles files(review.workspace, review.subject);
  const std::string patch = PatchOfFixes(Standing(review.report), files);
  WriteToStandardOutput(IsTerminal(STDOUT_FILENO) ? StripControls(patch) : patch);
}

std::string ReviewSummary(const ShownReview& review) {
  const ReviewReport& report = review.report;
  std::string text;
  std::vector<std::string> left_out;
  for (const auto& [path, reason] : review.subject.left_out) {
    left_out.push_back(fmt::format("{} ({})", path, reason));
  }
  if (!left_out.empty()) text += fmt::format("Left out: {}.\n", NameSome(left_out));
  if (report.parts == 0)
    return text + fmt::format("There is nothing to review in {}.\n", review.subject.title);

  std::vector<std::string> risky;
  for (const HunkRisk& hunk : report.risks | std::views::take(kRisksNamed)) {
    risky.push_back(
        fmt::format("{}:{}", PathFromFolder(review.workspace, hunk.path), hunk.line + 1));
  }
  if (!risky.empty())
    text += fmt::format("The detector ranks first: {}.\n", fmt::join(risky, ", "));
  const size_t hidden = std::ranges::count_if(
      report.findings, [&](const ReviewFinding& finding) { return !IsShown(review, finding); });
  if (hidden > 0)
    text += fmt::format("Outvoted: {}, which --all shows.\n", Counted(hidden, "finding"));
  if (report.unplaced_claims > 0) {
    text += fmt::format("Dropped: {} about lines that do not exist.\n",
                        Counted(report.unplaced_claims, "claim"));
  }
  const std::vector<const ReviewFinding*> bugs = Standing(report);
  const std::string cost = report.usage.dollars.value_or(0) > 0
                               ? fmt::format(", for ${:.2f}", *report.usage.dollars)
                               : "";
  if (!report.is_complete()) {
    return text + fmt::format("caret: the review failed for {} of {}: {}\n",
                              report.unreviewed_parts, Counted(report.parts, "part"),
                              Flat(report.failure));
  }
  if (report.failed_passes > 0) {
    text +=
        fmt::format("Passes without a vote: {}; {}\n", report.failed_passes, Flat(report.failure));
  }
  text += fmt::format("Found {} in {}{}.\n", bugs.empty() ? "no bugs" : Counted(bugs.size(), "bug"),
                      Counted(review.subject.changes.size(), "file"), cost);
  return text;
}

}  // namespace caret
