#include "cli/serve_team.h"

#include <algorithm>
#include <future>

#include "agent/jobs/lock.h"
#include "base/interrupt.h"
#include "cli/jobs/own_jobs.h"
#include "cli/serving.h"
#include "cli/terminal.h"
#include "models/model_choice.h"
#include "models/price_list.h"
#include "serve/http/server.h"
#include "serve/jobs/crew.h"
#include "serve/jobs/front.h"
#include "serve/slack/events.h"
#include "serve/slack/poster.h"
#include "serve/team/team_api.h"

namespace caret {
namespace {

struct TeamModels {
  std::vector<RoleBackend> backends;  // The first is the default.
  std::unique_ptr<EmbeddingService> embeddings;
  std::vector<ServedRole> roles;
  Model* agent = nullptr;
  std::optional<TokenPrices> agent_prices;
};

// Roles that name the same model share it.
TeamModels OpenTeamModels(const TeamServerOptions& options) {
  TeamModels models;
  std::vector<std::string> specs;
  for (const char* name : {"agent", "edit", "plan", "tab"}) {
    const Role& role = *FindRole(name);
    std::optional<ModelSpec> spec = AskedModel("", role);
    ModelFlags flags = options.model;
    if (spec) flags.model.clear();
    if (!spec && !flags.model.empty()) spec = AskedModel(flags.model, role);
    if (!spec || std::holds_alternative<NoModel>(*spec)) continue;
    const size_t place = std::ranges::find(specs, FormatModelSpec(*spec)) - specs.begin();
    if (place == specs.size()) {
      specs.push_back(FormatModelSpec(*spec));
      models.backends.push_back({{}, options.backend_for(OpenOwnModel(flags, name))});
    }
    Model& model = models.backends[place].backend->model();
    models.backends[place].roles.emplace_back(name);
    models.roles.push_back({name, model.name(), model.context_length(), model.is_local()});
    if (role.name != "agent") continue;
    models.agent = &model;
    models.agent_prices = PricesOf(*spec);
  }
  if (const auto spec = AskedModel(options.embed_model, *FindRole("embed"))) {
    models.embeddings = options.open_embeddings(FormatModelSpec(*spec));
  }
  if (models.embeddings) {
    models.roles.push_back({"embed", models.embeddings->name(), models.embeddings->max_tokens()});
  }
  if (models.roles.empty()) {
    throw Error(Code::kBadInput,
                "a team's server needs models: name them by role under [models] in config.toml, "
                "or give one for all with --model");
  }
  return models;
}

// A mistake in an edit of config.toml must not fail every job, so the last good settings hold.
class LiveJobSettings {
 public:
  JobSettings Get() {
    const std::lock_guard lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    if (now - read_at_ < std::chrono::seconds(1)) return settings_;
    read_at_ = now;
    try {
      settings_ = ConfiguredJobSettings();
      complaint_.clear();
    } catch (const Error& error) {
      if (std::exchange(complaint_, error.what()) != error.what()) {
        WriteToStandardError(StripControls(fmt::format("caret: not taken up: {}\n", error.what())));
      }
    }
    return settings_;
  }

 private:
  std::mutex mutex_;
  JobSettings settings_ = ConfiguredJobSettings();
  std::chrono::steady_clock::time_point read_at_ = std::chrono::steady_clock::now();
  std::string complaint_;
};

std::optional<JobCaller> CallerNamed(AccessKeys& keys, const std::string& name) {
  std::optional<JobCaller> caller;
  for (const KeyHolder& holder : keys.List()) {
    if (holder.user != name || holder.revoked) continue;
    caller = {name, holder.is_admin || (caller && caller->is_admin)};
  }
  return caller;
}

}  // namespace

void ServeTeam(const Listener& listener, const TeamServerOptions& options) {
  AllowDescriptors(16'384);  // Each job holds a dozen.
  LiveJobSettings live;
  const auto settings = [&] { return live.Get(); };
  AccessKeys keys(options.folder);
  JobStore store(options.folder / "jobs");
  UsageLog usage(options.folder);
  Api api({.access = options.access,
           .most_jobs = static_cast<int>(HttpLimits().connections),
           .usage = &usage});
  TeamApi index(options.folder, options.access, options.index_limits, nullptr);

  TeamModels models;  // Read by other threads only once `is_ready` is set.
  std::atomic<bool> is_ready = false;
  const auto open_kit = [&](const JobRecord& job, const Workspace& worktree) {
    if (models.agent == nullptr) {
      throw Error(Code::kBadInput, "this server has no model for the role agent");
    }
    JobKit kit = JobKitFor({}, worktree, *models.agent);
    kit.model = ModelOfUser(*models.agent, job.user, usage);
    kit.prices = models.agent_prices;
    return kit;
  };
  JobCrew crew({store, settings, open_kit, {store.folder().parent_path(), options.tls_key}});
  const JobDesk desk(store,
                     {.is_team = true, .settings = settings, .on_queued = [&] { crew.Wake(); }});
  const JobRoutes routes = {desk, usage, [&] {
                              if (!is_ready) throw HttpError(503, "the models are still loading");
                              return models.roles;
                            }};

  std::optional<SlackEvents> slack;
  std::optional<SlackPoster> poster;
  if (const std::optional<SlackSettings> wanted = settings().slack) {
    slack.emplace(desk, *wanted, std::bind_front(CallerNamed, std::ref(keys)));
    poster.emplace(store, *wanted);
  }
  ServerFront front({options.access, std::bind_front(&AccessKeys::Check, &keys),
                     options.requests_a_minute, &routes, &api, &index, slack ? &*slack : nullptr});
  const HttpServer server(listener, front);
  WriteToStandardOutput(fmt::format("Listening on {}\n", listener.url()));

  models = OpenTeamModels(options);
  api.SetBackends(std::move(models.backends), std::move(models.embeddings));
  is_ready = true;
  crew.Start();
  std::string ready;
  for (const ServedRole& role : models.roles)
    ready += fmt::format("  {:6} {}\n", role.role, role.name);
  WriteToStandardError(StripControls(
      fmt::format("{}Keys, jobs and the index are in {}. 'caret keys add USER' lets somebody in. "
                  "Ctrl-C stops.\n",
                  ready, options.folder.native())));
  while (PauseFor(std::chrono::hours(1), InterruptToken())) {
  }
}

}  // namespace caret
