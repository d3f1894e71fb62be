#include "models/workspace_table.h"

#include "base/environment.h"
#include "models/provider_table.h"

namespace caret {
namespace {

std::vector<std::string> FoldersIn(const toml::node& list) {
  const Error mistake = ConfigError(
      list.source(),
      "'index_folders' must list folders inside the workspace, like [\"services/pay\", \"lib\"]");
  if (!list.is_array()) throw Error(mistake);
  std::vector<std::string> folders;
  for (const toml::node& item : *list.as_array()) {
    const auto path = std::filesystem::path(item.value_or("")).lexically_normal();
    if (path.empty() || path.is_absolute() || *path.begin() == "..") throw Error(mistake);
    if (path == ".") return {};
    folders.push_back((path / "").parent_path());
  }
  return folders;
}

}  // namespace

std::vector<std::string> ReadIndexFolders(const toml::node& workspaces,
                                          const std::filesystem::path& root) {
  constexpr std::string_view kForm = "a workspace's settings go under [workspaces.\"/its/path\"]";
  if (!workspaces.is_table()) throw ConfigError(workspaces.source(), kForm);
  std::vector<std::string> chosen;
  for (const auto& [name, settings] : *workspaces.as_table()) {
    const std::filesystem::path path = ExpandHome(std::string(name.str()));
    if (!settings.is_table() || !path.is_absolute()) throw ConfigError(name.source(), kForm);
    for (const auto& [key, value] : *settings.as_table()) {
      if (key.str() != "index_folders") {
        throw ConfigError(key.source(), fmt::format("unknown setting '{}'; a workspace has only "
                                                    "'index_folders'",
                                                    key.str()));
      }
      std::vector<std::string> folders = FoldersIn(value);
      std::error_code missing;
      if (std::filesystem::equivalent(path, root, missing)) chosen = std::move(folders);
    }
  }
  return chosen;
}

}  // namespace caret
