#include "gym/episode.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"

namespace caret {
namespace {

constexpr int kMaxSearchAnswerTokens = 200;
constexpr const char* kSearchTool = "codebase_search";
constexpr const char* kSearchInstructions =
    "You find code in a repository. Search, then answer with the path of one file.";

class HabitWatcher : public AgentObserver {
 public:
  void OnAnswer(const Message& answer, const AgentUsage& /*usage*/) override {
    habits.parallel_turns += static_cast<int>(answer.tool_calls.size() > 1);
  }
  void OnCallEnd(const ShownCall& call, const ToolResult& result) override {
    if (result.failed) return;
    if (call.kind == ToolKind::kRead) read_.insert(Normal(call.subject));
    if (call.kind != ToolKind::kEdit) return;
    for (const ChangedFile& file : result.changes) {
      habits.blind_edits += static_cast<int>(file.before && !read_.contains(Normal(file.path)));
    }
  }

  EpisodeHabits habits;

 private:
  static std::string Normal(const std::filesystem::path& path) { return path.lexically_normal(); }

  std::set<std::string> read_;
};

std::vector<std::string> ToolsOfEpisode(const Workbench& workbench, const GymTask& task,
                                        const EpisodeOptions& options) {
  std::vector<std::string> all;
  for (const Tool& tool : workbench.tools()) all.push_back(tool.spec.name);
  std::erase(all, "fetch_url");  // The sound code may well be on the web.
  std::vector<std::string> names = options.agent.only_tools;
  for (const std::string& name : names) {
    if (std::ranges::count(all, name) > 0) continue;
    throw Error(Code::kBadInput, "there is no tool '{}'; there are {}", name, fmt::join(all, ", "));
  }
  if (names.empty()) {
    names =
        task.source == TaskSource::kSearch ? std::vector<std::string>{"grep", kSearchTool} : all;
  }
  if (!options.with_search) std::erase(names, kSearchTool);
  if (names.empty()) throw Error(Code::kBadInput, "without {}, no tool is left", kSearchTool);
  return names;
}

// What comes from the repository is attached, so that no `@` in it is taken for a mention.
AgentTask WordsOf(const GymTask& task) {
  if (task.source == TaskSource::kSearch) {
    return {"Which file has the function that does this?", task.clue};
  }
  return {
      "The tests fail because of a bug in the source code. Find it and fix it. Do not change "
      "the tests.",
      fmt::format("$ {}\n{}", task.tests.command, task.clue)};
}

}  // namespace

double RewardOf(const Grade& grade, const AgentUsage& usage, const EpisodeHabits& habits) {
  if (!grade.solved) return 0;
  // A turn costs as much as 200 tokens, and a needless edit as two turns.
  const double effort = static_cast<double>(usage.turns) + 2.0 * habits.needless_edits +
                        static_cast<double>(usage.completion_tokens) / 200;
  return 1 - 0.5 * effort / (effort + 20);
}

EpisodeResult RunEpisode(Arena& arena, const GymTask& task, const EpisodeOptions& options,
                         const AgentModel& model, const std::stop_token& stop) {
  const bool is_search = task.source == TaskSource::kSearch;
  AgentOptions agent = options.agent;
  agent.root = arena.gym().root();
  agent.folder.clear();
  agent.keep_trajectory = false;
  agent.only_tools = ToolsOfEpisode(arena.shadow(), task, options);
  if (is_search) agent.instructions = kSearchInstructions;
  // A small model may ramble to the end of its context. A remote one may think unseen.
  if (is_search && model.model->is_local() && !agent.thinking && !agent.max_answer_tokens) {
    agent.max_answer_tokens = kMaxSearchAnswerTokens;
  }

  arena.Lay(task);
  HabitWatcher watcher;
  EpisodeResult result;
  result.outcome =
      AgentSession(std::move(agent), arena.shadow(), watcher).Run(WordsOf(task), model, stop);
  if (stop.stop_requested()) throw Error(Code::kInterrupted, "interrupted");

  const std::vector<FileDiff> changes = arena.Changes();
  result.habits = watcher.habits;
  result.habits.needless_edits = static_cast<int>(std::ranges::count_if(changes, [&](auto& each) {
    return is_search || !each.before || !task.files.contains(each.before->path);
  }));
  result.grade = is_search ? GradeAnswer(arena.gym(), task, result.outcome.answer)
                           : GradeRepair(arena, task, changes, stop);
  result.reward = RewardOf(result.grade, result.outcome.usage, result.habits);
  return result;
}

}  // namespace caret
