// Keeps a repository's index small, and free of files that have become private.
#pragma once

#include <span>

#include "index/worktree_index.h"

namespace caret {

// `worktrees` are those that are in use. What only others have may be dropped, and made again.
void TidyIndex(RepositoryStores& stores, std::span<const std::shared_ptr<WorktreeIndex>> worktrees,
               const Effort& effort);

}  // namespace caret
