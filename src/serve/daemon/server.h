// serve/daemon/: keeps indexes and models warm between commands.
//
// Invariant: a daemon changes how soon a command answers, never what it answers. It may be killed,
// stopped, replaced or missing at any moment. Held by tests/e2e/test_daemons.py.
//
// This file has the life of a daemon, whatever it serves.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "serve/daemon/place.h"

namespace caret {

// The client of one request. Progress that it is too slow to read is dropped.
class DaemonCaller : public Progress {
 public:
  // A part of the answer. Waits for the client to take it.
  virtual void SendPiece(std::string piece) = 0;
  // Set when the client leaves, or the daemon is told to stop.
  virtual std::stop_token stop() const = 0;
};

// Any thread may call any method.
class DaemonService {
 public:
  enum class Activity : uint8_t {
    kIdle,
    kBusy,      // With work that no client waits for.
    kObsolete,  // What it served is gone.
  };

  virtual ~DaemonService() = default;

  // Nullopt has the client do the work itself. What is thrown here is thrown there.
  virtual std::optional<std::string> Answer(std::string_view method, std::string_view request,
                                            DaemonCaller& caller) = 0;
  // Called about once a second. Heartbeats wait for it.
  virtual Activity Tend(std::chrono::milliseconds idle_time) = 0;
  // For people.
  virtual std::vector<std::string> Holds() const = 0;
};

// Gives each connection a thread. Past 256 of them, clients do the work themselves.
class DaemonServer {
 public:
  DaemonServer(std::filesystem::path socket, DaemonClaim claim,
               std::chrono::milliseconds idle_time);
  // Only now does `caret daemon stop` return.
  ~DaemonServer();

  // Returns when it is idle, obsolete, replaced or told to stop, and no request is left. The claim
  // is given up as soon as that is decided, so a successor need not wait.
  void Serve(DaemonService& service, const std::stop_token& stop);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace caret
