// The user's lasting choices, in config.toml:
//
//   version = 1   # may be left out
//   [models]
//   edit = "hf:ORG/NAME"
//   [providers.studio]
//   url = "http://localhost:1234/v1"
//   [workspaces."~/src/mono"]
//   index_folders = ["services/pay"]
//
// Only the user's own file is read, never one in a repository.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "models/model_spec.h"
#include "models/roles.h"

namespace caret {

std::filesystem::path ConfigFilePath();

// Nullopt if the file or the setting is missing. An error names the line. A mistake in the form of
// the file is reported for any role, and a model that cannot be used only for its own.
std::optional<ModelSpec> ConfiguredModel(const Role& role);

// In the order of their names.
std::vector<Provider> ConfiguredProviders();

// The only folders of the workspace at `root` that are indexed. Empty for all.
std::vector<std::string> ConfiguredIndexFolders(const std::filesystem::path& root);

}  // namespace caret
