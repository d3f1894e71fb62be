// Reads the [workspaces] part of config.toml. Only config_file.cpp needs this.
#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <string>
#include <vector>

namespace caret {

// Those of `root`, from it and without slashes at their ends. Throws a ConfigError for a mistake in
// any workspace's settings.
std::vector<std::string> ReadIndexFolders(const toml::node& workspaces,
                                          const std::filesystem::path& root);

}  // namespace caret
