#include "serve/jobs/routes.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ctime>

#include "agent/jobs/log.h"
#include "agent/jobs/worktree.h"
#include "base/ascii.h"
#include "base/file.h"
#include "base/path_exists.h"
#include "base/percent.h"
#include "sandbox/view/variables.h"
#include "serve/api/field.h"
#include "serve/api/wire.h"
#include "serve/http/http.h"
#include "serve/jobs/job_json.h"
#include "serve/jobs/training_runs.h"

namespace caret {
namespace {

constexpr int64_t kMostListedJobs = 1000;
constexpr int64_t kMostChartPoints = 150;
constexpr size_t kMostTabSlots = kUsageKeptSeconds / kUsageSlotSeconds + 100;

// One request.
class JobExchange {
 public:
  JobExchange(const JobRoutes& routes, const JobCaller& caller, const JobCall& call)
      : routes_(routes),
        desk_(routes.desk),
        caller_(caller),
        call_(call),
        body_(Field::Parse(call.body.empty() ? "{}" : call.body)) {}

  std::string Answer(const std::string& index) {
    if (Is("GET", "me")) return Dump(Me(index));
    if (Is("GET", "jobs")) return Dump(List());
    if (Is("POST", "jobs")) return Whole(Start());
    if (Is("GET", "sandboxes")) return Dump(Sandboxes());
    if (Is("GET", "usage")) return Dump(Use());
    if (Is("GET", "training")) return Training();
    if (Is("POST", "usage/tab")) return TakeTabCounts();
    const std::vector<std::string_view> parts = PartsOf(call_.path, '/');
    if (parts.size() < 2 || parts.size() > 3 || parts[0] != "jobs") throw NoRoute();
    const JobRecord job = desk_.Find(caller_, std::string(parts[1]));
    const std::string_view verb = parts.size() > 2 ? parts[2] : "";
    return call_.method == "POST" ? Whole(Act(job, verb)) : Read(job, verb);
  }

 private:
  bool Is(std::string_view method, std::string_view path) const {
    return call_.method == method && call_.path == path;
  }

  HttpError NoRoute() const {
    return {404,
            fmt::format("there is no route {} {}{:.100}", call_.method, kJobRoutes, call_.path),
            "unknown_url"};
  }

  std::string Parameter(std::string_view name) const {
    for (const std::string_view pair : PartsOf(call_.query, '&')) {
      if (!pair.starts_with(name) || !pair.substr(name.size()).starts_with('=')) continue;
      std::string value(pair.substr(name.size() + 1));
      std::ranges::replace(value, '+', ' ');
      return PercentDecoded(value);
    }
    return "";
  }

  int64_t Number(const char* name, int64_t otherwise, int64_t most = INT64_MAX) const {
    const std::string text = Parameter(name);
    if (text.empty()) return otherwise;
    const std::optional<uint64_t> number = ParseUnsigned(text);
    if (number && *number <= static_cast<uint64_t>(most)) return static_cast<int64_t>(*number);
    throw HttpError(400, fmt::format("'{}' must be a whole number up to {}", name, most), "", name);
  }

  std::string Whole(const JobRecord& job) const { return Dump(WholeJobJson(job, desk_, caller_)); }

  Json Me(const std::string& index) const {
    Json me = {{"user", caller_.user.empty() ? Json() : Json(caller_.user)},
               {"admin", caller_.is_admin},
               {"team", desk_.is_team()},
               {"repo", index.empty() ? Json() : Json(index)},
               {"models", Json::array()},
               {"remotes", Json::array()}};
    for (const ServedRole& role : routes_.roles()) {
      me["models"].push_back({{"role", role.role},
                              {"name", role.name},
                              {"context", role.context_length},
                              {"rewrites", role.rewrites}});
    }
    for (const JobRemote& remote : desk_.RemotesOf(caller_)) {
      me["remotes"].push_back({{"name", remote.name},
                               {"forge", !remote.forge.empty()},
                               {"merge", remote.allows_merge}});
    }
    std::vector<std::string> repositories = desk_.store().RecentRepositories();
    std::erase_if(repositories, [&](const std::string& path) {
      return path == routes_.repository || !PathExists(path);
    });
    if (!routes_.repository.empty()) repositories.insert(repositories.begin(), routes_.repository);
    me["repositories"] = repositories;
    return me;
  }

  Json List() const {
    const int64_t limit = Number("limit", JobFilter().limit, kMostListedJobs);
    JobFilter filter = {.user = caller_.visible_user(),
                        .words = std::string(TrimAscii(Parameter("q"))),
                        .before = Number("before", INT64_MAX),
                        .limit = limit + 1};
    if (const std::string state = Parameter("state"); state == "active") {
      filter.last_state = JobState::kWaiting;
    } else if (!state.empty()) {
      const auto* const found = std::ranges::find(kJobStateNames, state);
      if (found == kJobStateNames.end()) {
        throw HttpError(400, fmt::format("'state' must be active or one of {}",
                                         fmt::join(kJobStateNames, ", ")));
      }
      filter.first_state = filter.last_state =
          static_cast<JobState>(found - kJobStateNames.begin());
    }
    const std::vector<JobRecord> jobs = desk_.store().List(filter);
    Json list = {{"jobs", Json::array()}, {"more", std::ssize(jobs) > limit}};
    for (int64_t i = 0; i < std::min(limit, std::ssize(jobs)); ++i) {
      list["jobs"].push_back(BriefJobJson(jobs[i]));
    }
    const auto counts = desk_.store().CountByState(filter.user);
    for (size_t i = 0; i < counts.size(); ++i) {
      list["counts"][std::string(kJobStateNames[i])] = counts[i];
    }
    return list;
  }

  JobRecord Start() const {
    const auto text = [&](const char* name) {
      std::string value = body_[name].TextOr("");
      if (value.find('\0') != value.npos) body_[name].Refuse("cannot hold a NUL");
      return value;
    };
    JobOrder order = {.task = text("task"),
                      .repository = text("repository"),
                      .remote = text("remote"),
                      .from = text("from"),
                      .branch = text("branch"),
                      .test_command = text("test"),
                      .opens_pull_request = body_["pull_request"].FlagOr(false),
                      .review = body_["review"].IntegerOr(0, 1, INT32_MAX)};
    if (order.repository.empty() && order.remote.empty()) order.repository = routes_.repository;
    return desk_.Start(caller_, order);
  }

  std::string Read(const JobRecord& job, std::string_view what) const {
    if (call_.method != "GET") throw NoRoute();
    if (what.empty()) return Whole(job);
    if (what == "log") {
      const JobLogPage page = ReadJobLog(desk_.store().FolderOf(job.id), Number("from", 0));
      return fmt::format(R"({{"events":[{}],"next":{},"more":{}}})", fmt::join(page.events, ","),
                         page.next, page.has_more);
    }
    if (what != "diff") throw NoRoute();
    const std::filesystem::path file = JobDiffFile(desk_.store(), job.id);
    const std::string diff = PathExists(file) ? ReadFile(file) : "";
    return Dump({{"diff", diff}, {"cut", diff.size() > kMostJobDiffBytes}});
  }

  std::optional<Approval> Scope() const {
    const std::string scope = body_["scope"].TextOr("");
    if (scope == "once") return Approval::kOnce;
    if (scope == "job") return Approval::kConversation;
    if (scope == "always") return Approval::kAlways;
    if (!scope.empty()) body_["scope"].Expect("once, job or always");
    return std::nullopt;
  }

  JobRecord Act(const JobRecord& job, std::string_view verb) const {
    const int question = body_["question"].IntegerOr(0, 1, INT32_MAX);
    if (verb == "reply") return desk_.Reply(caller_, job, body_["text"].Text(), question);
    if (verb == "approve") return desk_.Answer(caller_, job, Scope(), question);
    if (verb == "deny") return desk_.Answer(caller_, job, Approval::kNo, question);
    if (verb == "cancel") return desk_.Cancel(job);
    if (verb == "retry") return desk_.Retry(caller_, job);
    if (verb == "merge") return desk_.Merge(caller_, job, body_["commit"].TextOr(""));
    if (verb != "remove") throw NoRoute();
    desk_.Remove(job, body_["force"].FlagOr(false) ? JobDesk::UncommittedWork::kDelete
                                                   : JobDesk::UncommittedWork::kKeep);
    return job;
  }

  Json Sandboxes() const {
    Json list = Json::array();
    for (const JobRecord& job : desk_.store().WithSandboxes(caller_.visible_user())) {
      list.push_back(SandboxJson(job));
    }
    return {{"concurrency", desk_.settings().concurrency}, {"sandboxes", list}};
  }

  Json Use() const {
    const int64_t seconds =
        3600 * std::max<int64_t>(Number("hours", 24, kUsageKeptSeconds / 3600), 1);
    int64_t step = kUsageSlotSeconds;
    for (const int64_t minutes : {15, 30, 60, 120, 360, 1440}) {
      if (seconds > step * kMostChartPoints) step = 60 * minutes;
    }
    const int64_t last = std::time(nullptr) / step * step;
    const int64_t first = last - seconds + step;
    std::map<int64_t, UsageTotals> steps = routes_.usage.Since(first, step, caller_.visible_user());
    UsageTotals total;
    Json points = Json::array();
    for (int64_t time = first; time <= last; time += step) {
      total.Add(steps[time]);
      points.emplace_back(UsageJson(steps[time]))["time_ms"] = 1000 * time;
    }
    return {{"step_seconds", step}, {"total", UsageJson(total)}, {"points", points}};
  }

  std::string Training() const {
    if (desk_.is_team() && !caller_.is_admin) {
      throw HttpError(403, "only an admin may see what this server has trained");
    }
    return TrainingRunsJson(Parameter("run"));
  }

  std::string TakeTabCounts() const {
    const Field slots = body_["slots"];
    if (!slots.is_list() || slots.size() > kMostTabSlots) slots.Expect("a list of 90 days at most");
    const std::string machine = body_["machine"].Text();
    if (!IsHex(machine, 4)) body_["machine"].Expect("four hex digits");
    std::vector<TabSlot> counts;
    for (size_t i = 0; i < slots.size(); ++i) {
      const Field slot = slots.At(i);
      if (!slot.is_list() || slot.size() != 3) slot.Expect("three numbers");
      const int shown = slot.At(1).Integer(0, 1'000'000);
      counts.push_back(
          {static_cast<int64_t>(slot.At(0).Bits()), shown, slot.At(2).Integer(0, shown)});
    }
    routes_.usage.SetTabCounts(caller_.user, machine, counts);
    return "{}";
  }

  const JobRoutes& routes_;
  const JobDesk& desk_;
  const JobCaller& caller_;
  const JobCall& call_;
  const Field body_;
};

}  // namespace

std::string JobRoutes::Answer(const JobCaller& caller, const JobCall& call,
                              const std::string& index) const {
  return JobExchange(*this, caller, call).Answer(index);
}

}  // namespace caret
