// How a command reaches the index of its workspace, and chooses the embedding model.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "index/index.h"

namespace caret {

// Through the repository's daemon, which is started if need be; else in this process. If the cache
// cannot be written, it says so and gives an index that is not kept.
std::shared_ptr<Index> OpenIndex(const std::filesystem::path& root);

// For a command that does as well by itself, such as grep: null unless a daemon is running now.
// It starts one for next time, without waiting, in a git repository or a folder that has an index.
std::shared_ptr<Index> OpenRunningIndex(const std::filesystem::path& root);

// The model that `flag` names, which is downloaded if need be. If that is empty: the model that
// `caret index` was last given here, else that of config.toml, else a default that is at hand.
EmbedderChoice EmbedderForQuery(const std::filesystem::path& root, const std::string& flag);

// Notes the --model of `caret index`, which gave `chosen`, for later queries in any worktree. An
// empty `flag` forgets it. No key is stored, and a failure to write is only reported.
// The result brings back the note that was there before.
std::function<void()> RememberEmbedder(const std::filesystem::path& root, const std::string& flag,
                                       const EmbedderChoice& chosen);

}  // namespace caret
