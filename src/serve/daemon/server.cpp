#include "serve/daemon/server.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "base/os/process.h"
#include "protocol/binary.h"
#include "serve/daemon/caller.h"
#include "serve/daemon/log.h"
#include "serve/daemon/messages.h"
#include "serve/http/socket.h"

namespace caret {
namespace {

using Clock = std::chrono::steady_clock;
using Kind = RpcMessage::Kind;
using std::chrono::milliseconds;

constexpr size_t kMaxConnections = 256;
constexpr milliseconds kTendTime(1000);
// Background work keeps a daemon for this many idle times more, within the second limit.
constexpr int kBusyIdleTimes = 60;
constexpr milliseconds kLongestBusyTime = std::chrono::hours(2);
// How long cancelled requests have to say so, before their connections are cut.
constexpr milliseconds kFarewellTime(1000);

struct Connection {
  explicit Connection(Descriptor accepted)
      : socket(std::move(accepted)), channel(socket.get(), socket.get()) {}

  Descriptor socket;
  RpcChannel channel;
  std::stop_source cancel;
  bool greeted = false;
  std::atomic<bool> working = false;
  std::atomic<bool> ended = false;
  std::jthread thread;
};

}  // namespace

class DaemonServer::Impl {
 public:
  Impl(std::filesystem::path socket, DaemonClaim claim, milliseconds idle_time)
      : socket_(std::move(socket)), claim_(std::move(claim)), idle_time_(idle_time) {
    AdoptClaim(claim_);
    OwnBuildIsInstalled();  // Notes what is installed now.
  }

  void Serve(DaemonService& service, const std::stop_token& stop) {
    service_ = &service;
    WriteDaemonLog(socket_, "started");
    const std::stop_callback on_stop(stop, [this] { Stop("it got a signal"); });
    Clock::time_point beat_at = Clock::now();
    Clock::time_point tend_at = Clock::now();
    while (!Finished()) {
      Wait(Working() ? beat_at : tend_at);
      if (Clock::now() >= beat_at) {
        beat_at = Clock::now() + kHeartbeatTime;
        Beat();
      }
      if (Clock::now() >= tend_at) tend_at = Tend();
    }
    for (Connection& connection : connections_) {
      connection.cancel.request_stop();
      if (!connection.ended) shutdown(connection.socket.get(), SHUT_RDWR);
    }
    connections_.clear();
  }

 private:
  bool Working() const { return std::ranges::any_of(connections_, &Connection::working); }

  bool Finished() {
    std::erase_if(connections_, [](const Connection& each) { return each.ended.load(); });
    const std::scoped_lock lock(mutex_);
    if (claim_.lock) return false;
    claim_.listener = Descriptor();
    if (stopped_at_) {
      for (Connection& connection : connections_) connection.cancel.request_stop();
      if (Clock::now() > *stopped_at_ + kFarewellTime) return true;
    }
    return !Working();
  }

  void Wait(Clock::time_point until) {
    std::vector<pollfd> watched = {{bell_.descriptor(), POLLIN, 0},
                                   {claim_.listener.get(), POLLIN, 0}};
    for (const Connection& each : connections_) {
      watched.push_back({each.cancel.stop_requested() ? -1 : each.socket.get(), kPeerClosed, 0});
    }
    const auto left = std::chrono::ceil<milliseconds>(until - Clock::now()).count();
    if (poll(watched.data(), watched.size(), std::max(static_cast<int>(left), 0)) <= 0) return;
    if (watched[0].revents != 0) bell_.Silence();
    size_t index = 2;
    for (Connection& each : connections_) {
      if (watched[index++].revents != 0) each.cancel.request_stop();
    }
    if (watched[1].revents != 0) Accept();
  }

  void Accept() {
    errno = 0;
    Descriptor socket = AcceptOwnUser(claim_.listener);
    if (errno == EMFILE || errno == ENFILE) Withdraw("it has too many open files");
    if (!socket || connections_.size() >= kMaxConnections) return;
    Connection& connection = connections_.emplace_back(std::move(socket));
    try {
      connection.thread = std::jthread([this, &connection] {
        Converse(connection);
        connection.ended = true;
        bell_.Ring();
      });
    } catch (const std::system_error&) {
      connections_.pop_back();
    }
  }

  void Beat() {
    for (Connection& each : connections_) {
      if (each.working) each.channel.Offer({.method = std::string(kHeartbeatMethod)});
    }
  }

  // Returns when to do it again.
  Clock::time_point Tend() {
    const milliseconds idle_time = idle_time_;
    const DaemonService::Activity activity = service_->Tend(idle_time);
    milliseconds allowed = idle_time;
    if (activity == DaemonService::Activity::kBusy) {
      allowed += std::min(idle_time * kBusyIdleTimes, kLongestBusyTime);
    }
    if (activity == DaemonService::Activity::kObsolete) Withdraw("its workspace is gone");
    if (!OwnBuildIsInstalled()) Withdraw("its executable was replaced");
    if (!Reachable()) Withdraw("its socket is gone");
    if (!Working() && Clock::now() >= asked_at_.load() + allowed) Withdraw("it is idle");
    return Clock::now() + std::clamp(idle_time / 4, kHeartbeatTime, kTendTime);
  }

  bool Reachable() {
    const std::scoped_lock lock(mutex_);
    return ClaimStands(socket_, claim_.lock);
  }

  // No request begins after this.
  void Withdraw(std::string_view reason) {
    const std::scoped_lock lock(mutex_);
    if (!claim_.lock) return;
    // A folder that is being deleted must not gain a file.
    if (ClaimStands(socket_, claim_.lock))
      WriteDaemonLog(socket_, "leaves: " + std::string(reason));
    GiveUpClaim(socket_, std::move(claim_.lock));
    bell_.Ring();
  }

  void Stop(std::string_view reason) {
    Withdraw(reason);
    const std::scoped_lock lock(mutex_);
    if (!stopped_at_) stopped_at_ = Clock::now();
    bell_.Ring();
  }

  bool Stopped() {
    const std::scoped_lock lock(mutex_);
    return stopped_at_.has_value();
  }

  // From here on, the thread of a connection.

  void Converse(Connection& connection) {
    try {
      while (std::optional<RpcMessage> message = connection.channel.Receive()) {
        if (message->kind == Kind::kUnreadable)
          connection.channel.Send(std::move(*message));
        else if (message->kind == Kind::kRequest && !Respond(connection, *message))
          return;
      }
    } catch (const std::exception& error) {
      WriteDaemonLog(socket_, fmt::format("drops a client: {}", error.what()));
    }
    connection.working = false;
  }

  // False ends the conversation.
  bool Respond(Connection& connection, const RpcMessage& request) {
    RpcChannel& channel = connection.channel;
    if (request.method == kHelloMethod) return Greet(connection, request);
    if (request.method == kStatusMethod)
      return channel.Send(ResultFor(request, ToBinary(Status())));
    if (request.method == kStopMethod) {
      channel.Send(ResultFor(request));
      {
        const std::scoped_lock lock(mutex_);
        mourners_.emplace_back(fcntl(connection.socket.get(), F_DUPFD_CLOEXEC, 0));
      }
      connection.ended = true;
      Stop("it was told to stop");
      return false;
    }
    if (!connection.greeted) {
      return channel.Send(ErrorFor(request, kRpcMethodNotFound,
                                   fmt::format("the first request must be {}", kHelloMethod)));
    }
    if (!Begin(connection)) return false;
    RpcMessage reply = AnswerCaller(*service_, request, channel, connection.cancel.get_token());
    // It may have been cut short, and the client would take a part for the whole.
    if (Stopped()) reply = ErrorFor(request, kRpcDeclined, "the daemon was stopped");
    const bool sent = channel.Send(std::move(reply));
    asked_at_ = Clock::now();
    --running_requests_;
    connection.working = false;
    return sent;
  }

  // The newer of two executables wins, so two that are both installed do not take turns.
  bool Greet(Connection& connection, const RpcMessage& request) {
    const auto hello = FromBinary<DaemonHello>(request.attachment);
    if (hello.build != OwnBuild()) {
      if (hello.build < OwnBuild() && OwnBuildIsInstalled()) {
        return connection.channel.Send(ErrorFor(request, kRpcDeclined, "this daemon is newer"));
      }
      Withdraw("another version takes over");
      return false;
    }
    if (hello.idle_ms > 0) idle_time_ = milliseconds(hello.idle_ms);
    asked_at_ = Clock::now();
    connection.greeted = true;
    return connection.channel.Send(ResultFor(request));
  }

  bool Begin(Connection& connection) {
    const std::scoped_lock lock(mutex_);
    if (!claim_.lock) return false;
    ++requests_;
    ++running_requests_;
    connection.working = true;
    bell_.Ring();  // Heartbeats are due.
    return true;
  }

  DaemonStatus Status() const {
    const auto age = std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - started_at_);
    return {getpid(), static_cast<uint64_t>(age.count()), requests_, running_requests_,
            service_->Holds()};
  }

  const std::filesystem::path socket_;
  const Clock::time_point started_at_ = Clock::now();
  DaemonService* service_ = nullptr;
  Bell bell_;

  std::mutex mutex_;  // Guards the three below, but the listener is the serving thread's alone.
  DaemonClaim claim_;
  std::optional<Clock::time_point> stopped_at_;
  std::vector<Descriptor> mourners_;  // Those who wait for our end.

  std::atomic<milliseconds> idle_time_;
  std::atomic<Clock::time_point> asked_at_ = started_at_;
  std::atomic<uint64_t> requests_ = 0;
  std::atomic<uint64_t> running_requests_ = 0;
  std::list<Connection> connections_;  // Serving thread only.
};

DaemonServer::DaemonServer(std::filesystem::path socket, DaemonClaim claim, milliseconds idle_time)
    : impl_(std::make_unique<Impl>(std::move(socket), std::move(claim), idle_time)) {}

DaemonServer::~DaemonServer() = default;

void DaemonServer::Serve(DaemonService& service, const std::stop_token& stop) {
  impl_->Serve(service, stop);
}

}  // namespace caret
