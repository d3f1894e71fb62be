#include <nlohmann/json.hpp>

#include "agent/usage_sums.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "cli/agent/open_agent.h"
#include "cli/gym/gym_flags.h"
#include "cli/json_line.h"
#include "cli/open_workspace.h"
#include "serve/gym/result_json.h"

namespace caret {
namespace {

struct GymEvalFlags {
  ModelFlags model;
  std::vector<std::string> rivals;
  EpisodeFlags episode;
  std::string split = "held-out";
  std::string search = "both";
  int limit = 0;
  bool json = false;
};

// Of one model, with codebase_search or without.
struct EvalScore {
  std::string model;
  bool with_search = true;
  int tasks = 0;
  int solved = 0;
  double rewards = 0;
  AgentUsage usage = {};

  double turns() const { return static_cast<double>(usage.turns) / tasks; }
  double tokens_per_second() const {
    return static_cast<double>(usage.completion_tokens) / std::max(usage.model_seconds, 1e-6);
  }
};

void PrintScores(const std::vector<EvalScore>& scores) {
  std::string table = "   solved  reward  turns  tokens/s     cost  search  model\n";
  for (const EvalScore& score : scores) {
    const std::optional<double> dollars = score.usage.dollars;
    table += fmt::format("{:>9}  {:6.3f}  {:5.1f}  {:8.1f}  {:>7}  {:6}  {}\n",
                         fmt::format("{}/{}", score.solved, score.tasks),
                         score.rewards / score.tasks, score.turns(), score.tokens_per_second(),
                         dollars ? fmt::format("${:.2f}", *dollars) : "?",
                         score.with_search ? "on" : "off", StripControls(score.model));
  }
  WriteToStandardOutput(table);
}

void PrintScoreJson(const EvalScore& score) {
  const std::optional<double> dollars = score.usage.dollars;
  PrintJsonLine({{"type", "score"},
                 {"model", score.model},
                 {"search", score.with_search},
                 {"tasks", score.tasks},
                 {"solved", score.solved},
                 {"reward", score.rewards / score.tasks},
                 {"turns", score.turns()},
                 {"tokens_per_second", score.tokens_per_second()},
                 {"dollars", dollars ? nlohmann::json(*dollars) : nlohmann::json()}});
}

class GymEvaluation {
 public:
  explicit GymEvaluation(const GymEvalFlags& flags) : flags_(flags) {}

  int Run() {
    if (flags_.episode.tools == "codebase_search" && flags_.search != "on") {
      throw Error(Code::kBadInput, "without codebase_search no tool is left; add --search on");
    }
    ids_ = gym_.TaskIds(flags_.split, FindTaskSource(flags_.episode.source));
    if (ids_.empty()) {
      throw Error(Code::kBadInput, "there are no such tasks; {}run 'caret gym make'",
                  flags_.split == "all" ? "" : "try --split all, or ");
    }
    if (flags_.limit > 0 && std::ssize(ids_) > flags_.limit) ids_.resize(flags_.limit);
    std::vector<std::string> specs = flags_.rivals;
    specs.insert(specs.begin(), flags_.model.model);
    std::vector<EvalScore> scores;
    for (const std::string& spec : specs) {
      AgentFlags agent = {.model = flags_.model};
      agent.model.model = spec;
      const OpenedModel model = OpenAgentModel(agent, "agent");
      Arena arena(gym_, WorkbenchOptionsOf(agent, workspace_, model.model->context_length()));
      for (const bool with_search : {true, false}) {
        if (flags_.search == (with_search ? "off" : "on")) continue;
        scores.push_back(Score(arena, model, {model.model->name(), with_search}));
        if (flags_.json) PrintScoreJson(scores.back());
      }
    }
    if (!flags_.json) PrintScores(scores);
    return kExitDone;
  }

 private:
  EvalScore Score(Arena& arena, const OpenedModel& model, EvalScore score) {
    EpisodeOptions options = EpisodeOptionsOf(flags_.episode, workspace_);
    options.with_search = score.with_search;
    for (const std::string& id : ids_) {
      const EpisodeResult result =
          RunEpisode(arena, gym_.Task(id), options, model.ForRun(), InterruptToken());
      // A model that cannot be reached at all has not scored 0.
      if (result.outcome.ending == RunEnding::kFailed && result.outcome.usage.turns == 0) {
        throw Error(Code::kNetwork, "{}", result.outcome.reason);
      }
      ++score.tasks;
      score.solved += static_cast<int>(result.grade.solved);
      score.rewards += result.reward;
      AddUsage(score.usage, result.outcome.usage);
      Report(id, score, result);
    }
    return score;
  }

  void Report(const std::string& id, const EvalScore& score, const EpisodeResult& result) const {
    if (flags_.json) {
      nlohmann::json line = ResultJson(result);
      line.update(
          {{"type", "episode"}, {"id", id}, {"model", score.model}, {"search", score.with_search}});
      return PrintJsonLine(line);
    }
    const bool has_failed = result.outcome.ending == RunEnding::kFailed;
    const std::string& reason = has_failed ? result.outcome.reason : result.grade.reason;
    WriteToStandardError(StripControls(fmt::format("{}/{} {}  {}\n", score.tasks, ids_.size(), id,
                                                   result.grade.solved ? "solved" : reason)));
  }

  const GymEvalFlags& flags_;
  const Workspace workspace_ = OpenWorkspace();
  Gym gym_{workspace_.root()};
  std::vector<std::string> ids_;
};

}  // namespace

void DeclareGymEval(Command command) {
  const auto flags = std::make_shared<GymEvalFlags>();
  command.Texts("--against", "SPEC", flags->rivals, "Another model to compare");
  command.Choice("--split", {"held-out", "train", "all"}, flags->split, "Which tasks");
  command.Choice("--search", {"both", "on", "off"}, flags->search,
                 "With codebase_search, without it, or once each");
  command.Number("--limit", 1, 1'000'000, flags->limit, "Only the first so many tasks");
  command.Flag("--json", flags->json, "Print each episode and each score as JSON");
  DeclareEpisodeFlags(command, flags->episode);
  DeclareModelFlags(command, flags->model);
  command.OnRun([flags] { return GymEvaluation(*flags).Run(); });
}

}  // namespace caret
