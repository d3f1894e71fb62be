#include "serve/gym/session.h"

#include <set>

#include "base/crypto.h"
#include "base/error.h"
#include "models/remote/json_text.h"
#include "protocol/binary.h"
#include "serve/api/wire.h"
#include "serve/gym/result_json.h"

namespace caret {
namespace {

constexpr size_t kMaxCallsOfAnAction = 128;

Completion ReadAction(const Field& action, int step) {
  if (!action.is_object()) action.Expect("an assistant's message");
  Completion answer = {.text = action["content"].TextOr(""), .finish = Finish::kEndToken};
  answer.usage.completion_tokens = action["completion_tokens"].IntegerOr(0, 0, 10'000'000);
  const Field calls = action["tool_calls"];
  if (!calls && !action["content"]) action.Refuse("needs 'content' or 'tool_calls'");
  if (calls.size() > kMaxCallsOfAnAction) calls.Expect("at most 128 calls");
  std::set<std::string> ids;
  for (size_t i = 0; i < calls.size(); ++i) {
    const Field function = calls.At(i)["function"].Or(calls.At(i));
    const Field arguments = function["arguments"];
    std::string id = calls.At(i)["id"].TextOr("");
    if (id.empty() || !ids.insert(id).second) id = fmt::format("call_{}_{}", step, i);
    answer.tool_calls.push_back(
        {id, function["name"].Text(),
         arguments && !arguments.is_text() ? arguments.Json() : arguments.TextOr("{}")});
  }
  return answer;
}

void ShowPrompt(const ChatPrompt& prompt, Json& shown) {
  for (const Message& message : prompt.messages) {
    Json& entry =
        shown["messages"].emplace_back(Json{{"role", message.role}, {"content", message.content}});
    if (message.role == "tool") entry["tool_call_id"] = message.tool_call_id;
    for (const ToolCall& call : message.tool_calls) {
      entry["tool_calls"].push_back(
          {{"id", call.id},
           {"type", "function"},
           {"function", {{"name", call.name}, {"arguments", call.arguments}}}});
    }
  }
  for (const ToolSpec& tool : prompt.tools) {
    shown["tools"].push_back({{"type", "function"},
                              {"function",
                               {{"name", tool.name},
                                {"description", tool.description},
                                {"parameters", RawJson(tool.parameters)}}}});
  }
}

}  // namespace

std::string GymSession::ChooseTask(const Field& data) const {
  if (data["task_id"]) return data["task_id"].Text();
  const std::string split = data["split"].TextOr("train");
  if (split != "train" && split != "held-out") data["split"].Expect("'train' or 'held-out'");
  const std::vector<std::string>& ids = split == "train" ? service_.train : service_.held_out;
  if (ids.empty()) throw Error(Code::kBadInput, "the split '{}' has no tasks", split);
  const uint64_t seed = data["seed"] ? data["seed"].Bits() : FromBinary<uint64_t>(RandomBytes(8));
  return ids[seed % ids.size()];
}

Json GymSession::Show(const Observation& observation) const {
  Json shown = {{"task_id", task_id_}, {"messages", Json::array()}, {"tools", Json::array()}};
  const auto* result = std::get_if<EpisodeResult>(&observation);
  if (result == nullptr) {
    ShowPrompt(std::get<ChatPrompt>(observation), shown);
  } else {
    shown["result"] = ResultJson(*result);
  }
  return {{"observation", std::move(shown)},
          {"reward", result != nullptr ? result->reward : 0.0},
          {"done", result != nullptr}};
}

Json GymSession::Reset(const Field& data, const std::stop_token& stop) {
  GymTask task = service_.gym.Task(ChooseTask(data));
  EpisodeOptions options = service_.episode;
  options.agent.max_turns = data["max_turns"].IntegerOr(options.agent.max_turns, 1, 1000);
  if (const Field tools = data["tools"]) {
    options.agent.only_tools.clear();
    for (size_t i = 0; i < tools.size(); ++i)
      options.agent.only_tools.push_back(tools.At(i).Text());
  }
  episode_id_ = data["episode_id"].TextOr(HexOf(RandomBytes(8)));
  task_id_ = task.id;
  steps_ = 0;
  try {
    if (!environment_) {
      environment_ =
          std::make_unique<Environment>(service_.gym, service_.workbench, service_.context_tokens);
    }
    return Show(environment_->Reset(std::move(task), std::move(options), stop));
  } catch (const Error&) {
    environment_.reset();  // Its shadow may have died, and the next try gets another.
    throw;
  }
}

Json GymSession::Step(const Field& action, const std::stop_token& stop) {
  if (!environment_) throw Error(Code::kBadInput, "no episode is in progress; reset first");
  const Observation observation = environment_->Step(ReadAction(action, steps_), stop);
  ++steps_;
  return Show(observation);
}

Json GymSession::State() const {
  const auto or_null = [](const std::string& id) { return id.empty() ? Json() : Json(id); };
  return {
      {"episode_id", or_null(episode_id_)}, {"step_count", steps_}, {"task_id", or_null(task_id_)}};
}

std::string_view GymSession::Schemas() {
  return R"({"action":{"type":"object","properties":{"content":{"type":["string","null"]},)"
         R"("tool_calls":{"type":["array","null"],"items":{"type":"object"}},)"
         R"("completion_tokens":{"type":"integer","minimum":0}}},)"
         R"("observation":{"type":"object","required":["task_id","messages","tools"],)"
         R"("properties":{"task_id":{"type":"string"},"messages":{"type":"array"},)"
         R"("tools":{"type":"array"},"result":{"type":"object"}}},)"
         R"("state":{"type":"object","properties":{"episode_id":{"type":["string","null"]},)"
         R"("step_count":{"type":"integer"},"task_id":{"type":["string","null"]}}}})";
}

}  // namespace caret
