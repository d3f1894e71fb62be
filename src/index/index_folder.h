// Where indexes are kept, and the removal of those whose repository is gone.
#pragma once

#include <filesystem>

namespace caret {

// All worktrees of a repository get the same folder.
std::filesystem::path IndexFolderFor(const std::filesystem::path& worktree_root);

// Where that folder keeps what belongs to one worktree, as `name`.
std::filesystem::path WorktreeFile(const std::filesystem::path& index_folder,
                                   const std::filesystem::path& worktree_root, const char* name);

// Makes the folder, for this user alone, and notes that the worktree uses it.
void ClaimIndexFolder(const std::filesystem::path& index_folder,
                      const std::filesystem::path& worktree_root);

// Among the folders beside `index_folder`, and in it, deletes what belongs to worktrees that are
// gone and were last used a week ago. The wait is for disks that are only unplugged.
void SweepIndexFolders(const std::filesystem::path& index_folder);

}  // namespace caret
