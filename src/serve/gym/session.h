// One client's episodes, in OpenEnv's JSON. Actions and observations are in OpenAI's chat format.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <stop_token>
#include <string>
#include <vector>

#include "gym/environment.h"
#include "serve/api/field.h"

namespace caret {

struct GymService {
  Gym& gym;
  WorkbenchOptions workbench;
  EpisodeOptions episode;
  int context_tokens = 0;
  // The ids that there were at the start.
  std::vector<std::string> train;
  std::vector<std::string> held_out;
};

// One thread at a time. Its methods throw HttpError or Error.
class GymSession {
 public:
  explicit GymSession(const GymService& service) : service_(service) {}

  // Both give {"observation", "reward", "done"}.
  nlohmann::json Reset(const Field& data, const std::stop_token& stop);
  nlohmann::json Step(const Field& action, const std::stop_token& stop);
  nlohmann::json State() const;

  // The JSON Schemas of an action, an observation and the state.
  static std::string_view Schemas();

 private:
  std::string ChooseTask(const Field& data) const;
  nlohmann::json Show(const Observation& observation) const;

  const GymService& service_;
  std::unique_ptr<Environment> environment_;
  std::string task_id_;
  std::string episode_id_;
  int steps_ = 0;
};

}  // namespace caret
