#include "serve/jobs/training_runs.h"

#include <fcntl.h>
#include <sys/file.h>

#include <map>
#include <ranges>

#include "base/error.h"
#include "base/file.h"
#include "base/folder.h"
#include "edit/lines.h"
#include "models/model_notes.h"
#include "protocol/json_view.h"
#include "serve/api/wire.h"

namespace caret {
namespace {

constexpr size_t kMostRuns = 100;
constexpr size_t kMostCurvePoints = 200;
constexpr size_t kMostRunFileBytes = 100'000'000;

std::string ReadRunFile(const std::filesystem::path& file) {
  try {
    return ReadFile(file, kMostRunFileBytes);
  } catch (const Error&) {
    return "";
  }
}

Json ObjectOrEmpty(std::string_view text) {
  const Json json = JsonView::Of(text) ? Json::parse(text, nullptr, false) : Json();
  return json.is_object() ? json : Json::object();
}

// The trainer holds the lock for as long as it lives.
bool IsTrainerAlive(const std::filesystem::path& folder) {
  const Descriptor lock(open((folder / "lock").c_str(), O_RDONLY | O_CLOEXEC));
  return lock && flock(lock.get(), LOCK_SH | LOCK_NB) != 0;
}

Json ShownRun(const std::filesystem::path& folder, Json stored) {
  Json run = {{"id", folder.filename().native()}};
  for (const char* name : {"command", "state", "summary", "root"}) {
    run[name] = stored[name].is_string() ? stored[name] : Json("");
  }
  for (const char* name : {"step", "started_ms"}) {
    run[name] = stored[name].is_number() ? stored[name] : Json(0);
  }
  if (run["state"] == "running" && !IsTrainerAlive(folder)) run["state"] = "stopped";
  return run;
}

// By measure, [step, value].
Json CurvesOfRun(const std::filesystem::path& folder) {
  const std::string text = ReadRunFile(folder / "curves.jsonl");
  std::map<std::string, std::vector<std::pair<double, double>>> measures;
  for (const std::string_view line : SplitLines(text)) {
    Json point = ObjectOrEmpty(line);
    if (!point["step"].is_number()) continue;
    for (const auto& [name, value] : point.items()) {
      if (value.is_number() && name != "step") measures[name].emplace_back(point["step"], value);
    }
  }
  Json curves = Json::object();
  for (const auto& [name, points] : measures) {
    const size_t stride = (points.size() + kMostCurvePoints - 1) / kMostCurvePoints;
    for (size_t at = 0; at < points.size(); at += stride) {
      const auto some = std::span(points).subspan(at, std::min(stride, points.size() - at));
      double sum = 0;
      for (const auto& [step, value] : some) sum += value;
      curves[name].push_back({some.back().first, sum / static_cast<double>(some.size())});
    }
  }
  return curves;
}

}  // namespace

std::string TrainingRunsJson(const std::string& id) {
  Json reply = {{"runs", Json::array()}, {"shown", nullptr}, {"curves", Json::object()}};
  const std::vector<std::filesystem::path> folders = ListFolder(TrainingFolder() / "runs");
  std::filesystem::path shown;
  for (const std::filesystem::path& folder : folders | std::views::reverse) {
    Json run = ObjectOrEmpty(ReadRunFile(folder / "run.json"));
    if (run["version"] != 1) continue;
    if (shown.empty() || folder.filename() == id) shown = folder;
    reply["runs"].push_back(ShownRun(folder, std::move(run)));
    if (reply["runs"].size() == kMostRuns) break;
  }
  if (!shown.empty()) {
    reply["shown"] = shown.filename().native();
    reply["curves"] = CurvesOfRun(shown);
  }
  return Dump(reply);
}

}  // namespace caret
