// Whether there are to be daemons, and what one takes from the command that starts it.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "serve/daemon/place.h"

namespace caret {

// False for CARET_DAEMON=off, and for a CARET_DAEMON_IDLE of 0. Throws kBadInput for nonsense.
bool DaemonsWanted();

// CARET_DAEMON_IDLE.
std::optional<std::chrono::milliseconds> AskedIdleTime();

// Tells executables apart. The greater is the newer. Frozen: all versions exchange it.
struct BuildStamp {
  int64_t modified_ns = 0;
  int64_t bytes = 0;
  uint64_t inode = 0;
  uint64_t device = 0;

  auto operator<=>(const BuildStamp&) const = default;
};

// As it was at the first call.
BuildStamp OwnBuild();

// False once the executable has been replaced or deleted.
bool OwnBuildIsInstalled();

// Starts `caret daemon run SOCKET ARGUMENTS...` and does not wait for it. False if a daemon lives
// there already. Throws if none can be started.
bool LaunchDaemon(const std::filesystem::path& socket, std::span<const std::string> arguments);

// In the process that was launched.
DaemonClaim InheritedClaim();

// A digest of the variables that choose proxies and certificates. A daemon may reach the network
// for a command only if theirs are equal. It is never given a proxy's password, so then they
// differ.
std::string NetworkSettingsHash();

}  // namespace caret
