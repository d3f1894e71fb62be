// Asks a daemon, which it starts if need be, and says when there is none to be had.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/progress.h"

namespace caret {

struct DaemonAddress {
  std::filesystem::path socket;
  // Starts the daemon. False if one lives there already. Throws Error if none can be started.
  std::function<bool()> launch;
  // How long a daemon may go without a sign of life. One at work gives ten a second.
  std::chrono::milliseconds patience{2000};
};

// Any thread may call any method. Making one costs nothing.
class DaemonClient {
 public:
  using OnPiece = std::function<void(std::string_view piece)>;

  explicit DaemonClient(DaemonAddress address);
  ~DaemonClient();

  // Whether one is running and will serve us. Starts none.
  bool FindRunning();

  // The answer, or nullopt if the caller must do the work itself. If the daemon dies, the request
  // goes to a new one, and the pieces begin again. A daemon that is silent, newer or cannot be
  // started is not tried again for half a minute.
  // Throws what the daemon threw, and kInterrupted once `stop` is set; but an answer that comes in
  // pieces is then given the time to end, and is returned if it does.
  std::optional<std::string> Call(std::string_view method, const std::string& request,
                                  Progress& progress, const std::stop_token& stop,
                                  const OnPiece& on_piece = {});

 private:
  class Line;

  std::unique_ptr<Line> TakeKept();
  void Keep(std::unique_ptr<Line> line);
  void Shun();
  bool Shunned();
  std::unique_ptr<Line> Dial(const std::stop_token& stop);
  std::unique_ptr<Line> DialOrLaunch(const std::stop_token& stop);

  const DaemonAddress address_;
  std::mutex mutex_;  // Guards the two below.
  std::unique_ptr<Line> kept_;
  std::chrono::steady_clock::time_point shunned_until_;
};

}  // namespace caret
