// Where git keeps things, found without running it.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace caret {

// The worktree's .git, or what that names if it is a file. It need not exist.
std::filesystem::path OwnGitFolder(const std::filesystem::path& worktree);

// The folder that all worktrees of the repository share, with no links in it. A submodule has its
// own. None if `worktree` has no .git, or it leads nowhere.
std::optional<std::filesystem::path> CommonGitFolder(const std::filesystem::path& worktree);

// The user's git settings, in the order in which ripgrep tries them. They need not exist.
std::vector<std::filesystem::path> GitSettingsFiles();

// What core.excludesFile names there, else git/ignore in the XDG folder. It need not exist.
std::filesystem::path GlobalIgnoreFile();

}  // namespace caret
