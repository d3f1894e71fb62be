#include "models/model_choice.h"

#include "models/config_file.h"
#include "models/hub/setbacks.h"

namespace caret {
namespace {

struct CachedDefault {
  size_t rank;  // Indexes Role::defaults.
  CachedModel cached;
};

std::optional<CachedDefault> BestCachedDefault(const Role& role, const HubSettings& settings) {
  for (size_t rank = 0; rank < role.defaults.size(); ++rank) {
    if (auto cached = FindCachedModel(settings, role.defaults[rank], role.kind)) {
      return CachedDefault{rank, std::move(*cached)};
    }
  }
  return std::nullopt;
}

// Nullopt if the hub refuses it.
std::optional<CachedModel> TryPull(const HubModel& model, ModelKind kind,
                                   const HubSettings& settings, Setbacks& setbacks,
                                   Progress& progress) {
  try {
    return PullModel(settings, model, progress, kind);
  } catch (const HubRefusal& refusal) {
    progress.Note(fmt::format("Skipping a default model: {}", refusal.what()));
    setbacks.Record(model, Setbacks::kAfterRefusal);
    return std::nullopt;
  }
}

// Nullopt if none of `better` can be had, for whatever reason.
std::optional<CachedModel> TryUpgrade(std::span<const HubModel> better, ModelKind kind,
                                      const HubSettings& settings, Progress& progress) {
  Setbacks setbacks(settings.endpoint, Setbacks::Clock::now());
  try {
    for (const HubModel& model : better) {
      if (setbacks.Holds(model)) continue;
      if (auto pulled = TryPull(model, kind, settings, setbacks, progress)) return pulled;
    }
  } catch (const Error& error) {
    if (error.code() == Code::kInterrupted) throw;
    progress.Note(fmt::format("Could not get a better model: {}", error.what()));
    // With no network or no room, the others would fail as well.
    for (const HubModel& model : better) {
      if (!setbacks.Holds(model)) setbacks.Record(model, Setbacks::kAfterFailure);
    }
  }
  return std::nullopt;
}

CachedModel ChooseDefault(const Role& role, const HubSettings& settings, Progress& progress) {
  const std::optional<CachedDefault> fallback = BestCachedDefault(role, settings);
  if (!fallback) {
    try {
      return PullDefault(role, settings, progress);
    } catch (const Error& error) {
      if (error.code() != Code::kNetwork) throw;
      throw Error(Code::kNetwork,
                  "{}.\nTo use a model that you already have, give its path to --model.",
                  error.what());
    }
  }
  if (fallback->rank == 0 || settings.offline) return fallback->cached;
  return TryUpgrade(std::span(role.defaults).first(fallback->rank), role.kind, settings, progress)
      .value_or(fallback->cached);
}

ChosenModel Obtain(const ModelSpec& spec, ModelKind kind, const HubSettings& settings,
                   Progress& progress) {
  if (const auto* model = std::get_if<HubModel>(&spec)) {
    std::optional<CachedModel> cached = FindCachedModel(settings, *model, kind);
    if (!cached) cached = PullModel(settings, *model, progress, kind);
    return {cached->model.name(), cached->path, true};
  }
  const auto& path = std::get<std::filesystem::path>(spec);
  // "." and "folder/" have no name of their own.
  return {(std::filesystem::absolute(path) / "").lexically_normal().parent_path().filename(), path};
}

}  // namespace

std::optional<ModelSpec> AskedModel(const std::string& flag, const Role& role) {
  if (flag.empty()) return ConfiguredModel(role);
  // A mistake in config.toml does not stand in the way of a model that needs nothing from it.
  if (ProviderNameIn(flag).empty()) return ParseModelSpec(flag);
  return ParseModelSpec(flag, {}, ConfiguredProviders());
}

ChosenModel ChooseModel(const std::optional<ModelSpec>& asked, const Role& role,
                        const HubSettings& settings, Progress& progress) {
  if (asked) return Obtain(*asked, role.kind, settings, progress);

  const CachedModel chosen = ChooseDefault(role, settings, progress);
  if (const HubModel& best = role.defaults.front(); chosen.model.repository != best.repository) {
    progress.Note(fmt::format("Using {}. To try for the better {}, run: caret models pull {}",
                              chosen.model.name(), best.repository, role.name));
  }
  return {chosen.model.name(), chosen.path, true};
}

CachedModel PullDefault(const Role& role, const HubSettings& settings, Progress& progress) {
  if (settings.offline) {
    if (const auto best = BestCachedDefault(role, settings)) return best->cached;
  }
  Setbacks setbacks(settings.endpoint, Setbacks::Clock::now());
  for (const HubModel& model : role.defaults) {
    if (auto pulled = TryPull(model, role.kind, settings, setbacks, progress)) return *pulled;
  }
  throw HubRefusal(Code::kNotFound,
                   "the hub refused every default model for '{}'. Name one with --model, or in {}",
                   role.name, ConfigFilePath().native());
}

RoleStatus StatusOf(const Role& role, const HubSettings& settings) {
  const std::optional<ModelSpec> configured = ConfiguredModel(role);
  RoleStatus status{configured.value_or(role.defaults.front()), configured.has_value()};
  if (!configured) {
    if (const auto best = BestCachedDefault(role, settings)) status.at_hand = best->cached.model;
  } else if (const auto* model = std::get_if<HubModel>(&*configured)) {
    if (const auto cached = FindCachedModel(settings, *model, role.kind))
      status.at_hand = cached->model;
  } else {
    status.at_hand = configured;
  }
  return status;
}

}  // namespace caret
