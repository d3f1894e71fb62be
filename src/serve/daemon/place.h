// Where daemons are found: a socket and a lock for each, in a folder that is the user's alone.
//
// The lock says whether a daemon lives, since the system releases it however the process ends.
// Only its holder may make or remove the socket.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace caret {

// run/ in CARET_HOME; else caret/ in XDG_RUNTIME_DIR; else run/ in the state folder.
std::filesystem::path DaemonFolder();

// Whether something is there that is not a folder of this user's. No daemon is trusted in it.
bool IsAnothersFolder(const std::filesystem::path& folder);

// Commands that agree on `circumstances` get the same path. It may be of any length.
std::filesystem::path DaemonSocketFor(std::string_view kind, std::string_view circumstances);

// With those that killed daemons left.
std::vector<std::filesystem::path> DaemonSockets();

// Never waits. Holds nothing unless a process of this user listens there.
Descriptor ConnectToDaemon(const std::filesystem::path& socket);

// Never waits. Holds nothing unless a process of this user was waiting.
Descriptor AcceptOwnUser(const Descriptor& listener);

// The right to be the daemon. A command takes it and hands it to the process that it starts, so
// that clients can connect at once.
struct DaemonClaim {
  Descriptor lock;
  Descriptor listener;
};

// Nullopt if another process has it. Throws if the folder cannot be written, or is not private.
std::optional<DaemonClaim> ClaimDaemonSocket(const std::filesystem::path& socket);

// Makes this process the one that clients find at the socket. Throws kBadInput for a false claim.
void AdoptClaim(const DaemonClaim& claim);

// False once the socket or the lock has been deleted, so that nobody can find the holder.
bool ClaimStands(const std::filesystem::path& socket, const Descriptor& lock);

// Removes the socket and the lock, unless they have become another's.
void GiveUpClaim(const std::filesystem::path& socket, Descriptor lock);

// The process at the other end of `connection`, if it is the one that adopted the claim; else 0.
pid_t DaemonProcess(const std::filesystem::path& socket, const Descriptor& connection);

}  // namespace caret
