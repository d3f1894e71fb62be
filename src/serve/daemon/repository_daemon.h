// The daemon that holds one repository's index and watches its worktrees, and its client.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>

#include "index/index.h"
#include "serve/daemon/client.h"
#include "serve/daemon/server.h"

namespace caret {

inline constexpr auto kRepositoryIdleTime = std::chrono::minutes(30);

// Begins with the worktree at `root`, and takes on the others as they are asked about.
std::unique_ptr<DaemonService> RepositoryService(const std::filesystem::path& root);

DaemonAddress RepositoryDaemonAddress(const std::filesystem::path& root);

// `root` has no links in it. Whatever no daemon answers is done in this process.
std::shared_ptr<Index> IndexByDaemon(DaemonAddress address, const std::filesystem::path& root);

// The same, but null unless the daemon is running now. It has less patience with a silent one.
std::shared_ptr<Index> IndexByRunningDaemon(DaemonAddress address,
                                            const std::filesystem::path& root);

std::shared_ptr<Index> IndexInProcess(const std::filesystem::path& root);

}  // namespace caret
