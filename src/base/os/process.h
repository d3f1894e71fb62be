// Processes that outlive the command that started them, and who is at the other end of a socket.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace caret {

// Names the file that this process runs, even once that has been replaced or deleted. It is a link
// to where the file is now. Where the system has no such name, nothing is found there.
inline constexpr const char* kOwnExecutable = "/proc/self/exe";

// Starts `arguments[0]` in a session of its own, in the root folder, with signals as at first. It
// has exactly `environment` ("NAME=value"), and `descriptors` as its numbers 0, 1, 2 and so on.
// Does not wait for it, and leaves no zombie. Throws if it cannot be started.
void StartDetached(std::vector<std::string> arguments, std::vector<std::string> environment,
                   std::span<const int> descriptors);

// What to poll() a socket for, to hear that the peer has closed its end. Without Linux's event,
// one that has closed only for writing is not heard of.
#ifdef POLLRDHUP
inline constexpr short kPeerClosed = POLLRDHUP;
#else
inline constexpr short kPeerClosed = POLLHUP;
#endif

struct SocketPeer {
  uid_t user = 0;
  pid_t process = 0;  // 0 where it cannot be told, as from another container.
};

// Of a connected Unix socket, as the kernel saw it at connect() or the latest listen().
std::optional<SocketPeer> PeerOf(int socket);

}  // namespace caret
