// What every daemon and its clients say to each other.
//
// A connection carries one request at a time, which the client cancels by closing its end.
// Parameters and results are attachments (protocol/binary.h). The first request is `hello`, after
// which both sides are known to be one executable. Only this file crosses versions, so all in it is
// frozen.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "serve/daemon/launch.h"

namespace caret {

// DaemonHello, to nothing. A daemon that makes way for a newer client closes the connection.
inline constexpr std::string_view kHelloMethod = "daemon/hello";
// These two need no `hello`. Nothing, to DaemonStatus.
inline constexpr std::string_view kStatusMethod = "daemon/status";
// Nothing, to nothing. The connection closes when the daemon has gone.
inline constexpr std::string_view kStopMethod = "daemon/stop";

// Notifications, from a daemon at work on a request.
inline constexpr std::string_view kHeartbeatMethod = "$/heartbeat";
inline constexpr std::string_view kNoteMethod = "$/note";        // The text.
inline constexpr std::string_view kAdvanceMethod = "$/advance";  // Task, done and total bytes.
inline constexpr std::string_view kPieceMethod = "$/piece";      // As the request's method defines.

inline constexpr auto kHeartbeatTime = std::chrono::milliseconds(100);

// The error by which a daemon tells a client to do the work itself. In any other, the attachment
// has the exact bytes of the message.
inline constexpr int kRpcDeclined = 2000;

struct DaemonHello {
  BuildStamp build;
  int64_t idle_ms = 0;  // The client's CARET_DAEMON_IDLE, which takes effect. 0 for none.
};

struct DaemonStatus {
  int32_t process = 0;
  uint64_t seconds_running = 0;
  uint64_t requests = 0;
  uint64_t running_requests = 0;
  std::vector<std::string> holds;  // Worktrees, or models.
};

}  // namespace caret
