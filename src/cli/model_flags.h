// The flags of every command that runs a model.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cli/command.h"
#include "models/local_model.h"
#include "models/model_spec.h"

namespace caret {

struct ModelFlags {
  std::string model;  // Empty takes the role's setting in config.toml, or else its defaults.
  std::string quant = "q8_0";
  std::string kv = "f16";
  std::string device;  // Empty takes CARET_DEVICE, or else the CPU.
  std::string chat_format;
  std::string tab_format;
  int threads = 0;
  int context_length = 0;
  int kv_budget_mb = 0;
  int yarn_factor = 0;
};

void DeclareModelFlags(Command command, ModelFlags& flags);

// Finds, downloads and loads the model for `role` ("edit", "tab"), with progress on standard error.
// Null for `none`. A local model runs in the user's model daemon, where there can be one.
std::unique_ptr<Model> OpenModel(const ModelFlags& flags, std::string_view role);

// The same, but a local model is a LocalModel of this process.
std::unique_ptr<Model> OpenOwnModel(const ModelFlags& flags, std::string_view role);

// As OpenModel(), for `spec` in place of the flags' own. `progress` is used only during the call.
std::unique_ptr<Model> OpenModelSpec(const std::optional<ModelSpec>& spec, const ModelFlags& flags,
                                     std::string_view role, Progress& progress);

// Whether that would be a remote model. Opens nothing.
bool IsRemoteModel(const ModelFlags& flags, std::string_view role);

// As OpenModel(), for a command that can do without a model. Unless --model names one, nothing is
// downloaded: the result is null if the role's model would have to be. `excuse` goes to standard
// error once there is a model, before the time is spent to load it.
std::unique_ptr<Model> OpenModelAtHand(const ModelFlags& flags, std::string_view role,
                                       std::string_view excuse);

}  // namespace caret
