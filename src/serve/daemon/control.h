// Lists and stops this user's daemons, of whatever version.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "serve/daemon/messages.h"

namespace caret {

struct RunningDaemon {
  std::filesystem::path socket;
  std::string kind;     // "repository" or "models".
  bool answers = true;  // Otherwise the status has only the process, if that.
  DaemonStatus status;
};

// Changes nothing, and does not count as a use. Waits two seconds for each that is silent.
std::vector<RunningDaemon> RunningDaemons();

// Returns once it has gone. Its clients finish their work themselves. One that does not answer is
// killed. Throws kIo if it cannot be ended.
void StopDaemon(const RunningDaemon& daemon);

}  // namespace caret
