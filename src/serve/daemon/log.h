// One small file beside the sockets, in which all daemons say why they came and went. It holds no
// code, query or prompt. Failing to write it is no error.
#pragma once

#include <filesystem>
#include <string_view>

#include "base/file.h"

namespace caret {

inline constexpr int kMaxDaemonLogBytes = 64 << 10;

std::filesystem::path DaemonLogPath(const std::filesystem::path& daemon_folder);

// For a daemon's standard error, so that a crash is recorded too. A log that is full starts afresh.
// May hold nothing.
Descriptor OpenDaemonLog(const std::filesystem::path& daemon_folder);

void WriteDaemonLog(const std::filesystem::path& socket, std::string_view message);

}  // namespace caret
