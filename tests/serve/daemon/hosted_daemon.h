// A daemon on a thread of the test, which its client starts as it would a process.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "serve/daemon/client.h"
#include "serve/daemon/server.h"
#include "support/support.h"

namespace caret {

// Variables must be set before a service has threads.
class DaemonFixture : public testing::Test {
 protected:
  TempFolder home;
  ScopedEnv home_variable{"CARET_HOME", home.path().c_str()};
  ScopedEnv idle_variable{"CARET_DAEMON_IDLE", nullptr};
};

class HostedDaemon {
 public:
  explicit HostedDaemon(DaemonService& service) : service_(service) {}

  DaemonAddress address() {
    return {socket, [this] { return Launch(); }, std::chrono::seconds(30)};
  }

  bool Launch() {
    std::optional<DaemonClaim> claim = ClaimDaemonSocket(socket);
    if (!claim) return false;
    auto server = std::make_unique<DaemonServer>(socket, std::move(*claim), idle_time);
    const std::scoped_lock lock(mutex_);
    ++launches;
    threads_.emplace_back([this, server = std::move(server)](const std::stop_token& stop) {
      server->Serve(service_, stop);
    });
    return true;
  }

  // As SIGTERM does.
  void Signal() { threads_.back().request_stop(); }
  void AwaitEnd() { threads_.back().join(); }

  std::filesystem::path socket = DaemonSocketFor("test", "");
  std::chrono::milliseconds idle_time = std::chrono::hours(1);
  std::atomic<int> launches = 0;

 private:
  DaemonService& service_;
  std::mutex mutex_;
  std::vector<std::jthread> threads_;
};

}  // namespace caret
