// The daemon that holds a user's local models, and its client.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>

#include "models/local_model.h"
#include "serve/daemon/client.h"
#include "serve/daemon/server.h"

namespace caret {

inline constexpr auto kModelIdleTime = std::chrono::minutes(10);

std::unique_ptr<DaemonService> ModelService(uint64_t budget_bytes);

// A command that is confined (taskset, nice, a control group's limits) has a daemon of its own, so
// that it neither escapes its limits nor passes them on to others.
DaemonAddress ModelDaemonAddress();

// As LocalModel's constructor, with the same errors and then the same answers. If the daemon is
// lost, even in the middle of an answer, another or this process goes on where it broke off.
std::unique_ptr<Model> ModelByDaemon(DaemonAddress address, std::string name,
                                     const std::filesystem::path& path, LocalModelOptions options,
                                     Progress& progress, const std::stop_token& stop);

}  // namespace caret
