#include "index/index_folder.h"

#include <fcntl.h>

#include <algorithm>
#include <chrono>

#include "base/digest.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/folder.h"
#include "workspace/ignore/git_folders.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

std::string ShortDigest(const fs::path& path) {
  return DigestOf(path.native()).hex().substr(0, 16);
}

bool IsAbandoned(const fs::path& worktree_folder) {
  const fs::path note = worktree_folder / "root";
  if (!IsOlderThan(note, std::chrono::days(7))) return false;
  std::error_code error;
  try {
    return !fs::exists(ReadFile(note), error) && !error;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

fs::path IndexFolderFor(const fs::path& worktree_root) {
  return CacheFolder() / "index" /
         ShortDigest(CommonGitFolder(worktree_root).value_or(worktree_root));
}

fs::path WorktreeFile(const fs::path& index_folder, const fs::path& worktree_root,
                      const char* name) {
  return index_folder / "worktrees" / ShortDigest(worktree_root) / name;
}

void ClaimIndexFolder(const fs::path& index_folder, const fs::path& worktree_root) {
  const fs::path note = WorktreeFile(index_folder, worktree_root, "root");
  CreateFolders(note.parent_path());
  std::error_code ignored;
  fs::permissions(index_folder, fs::perms::owner_all, ignored);
  WriteAll(OpenFile(note, O_WRONLY | O_CREAT), worktree_root.native(), note);
}

void SweepIndexFolders(const fs::path& index_folder) {
  std::error_code ignored;
  for (const fs::path& folder : ListFolder(index_folder.parent_path())) {
    const std::vector<fs::path> worktrees = ListFolder(folder / "worktrees");
    size_t removed = 0;
    for (const fs::path& worktree : worktrees) {
      if (!IsAbandoned(worktree)) continue;
      fs::remove_all(worktree, ignored);
      ++removed;
    }
    if (removed > 0 && removed == worktrees.size()) fs::remove_all(folder, ignored);
  }
}

}  // namespace caret
