// What has changed lately in a workspace, by git's account and by Caret's own history.
//
// A repository's config is not trusted: git runs no hook, file monitor, filter, external diff or
// text conversion, fetches nothing, enters no submodule and writes nothing.
// Held by tests/e2e/test_context.py.
#pragma once

#include <cstddef>
#include <stop_token>
#include <string>
#include <vector>

#include "workspace/workspace.h"

namespace caret {

bool IsGitRoot(const std::filesystem::path& folder);

struct WorkingDiff {
  std::string text;
  size_t private_files = 0;  // That have changed, and are left out.
};

// The tracked files as they are on disk, against a commit, without the text of deleted ones. Left
// out are those that are private, were so in the commit, or have been copied to a private one.
// Throws kBadInput if there is no repository or no such commit, or past 30 s or 16 MB.
WorkingDiff DiffAgainst(const std::filesystem::path& root, const std::string& revision,
                        const std::stop_token& stop);

// Files that Caret edited within a day, and those that git has as changed or new if it can tell
// within 300 ms. The last saved come first. They may be private or ignored.
std::vector<std::string> RecentFiles(const Workspace& workspace, const std::stop_token& stop);

}  // namespace caret
