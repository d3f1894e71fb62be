#include "serve/http/server.h"

#include <fmt/core.h>
#include <poll.h>

#include <atomic>
#include <list>
#include <thread>
#include <vector>

#include "base/os/process.h"
#include "serve/http/connection.h"

namespace caret {
namespace {

// This many connections over the limit are told so. Any more wait in the system's queue.
constexpr size_t kRefusalsAtOnce = 32;
constexpr std::chrono::milliseconds kRefusalPatience = std::chrono::seconds(5);
// How long to leave that queue alone when descriptors, threads or memory have run out.
constexpr std::chrono::milliseconds kBackOff(50);

struct Client {
  Client(Descriptor descriptor, const Bell& closing) : socket(std::move(descriptor), closing) {}

  Socket socket;
  std::atomic<bool> finished = false;
  std::jthread thread;
};

}  // namespace

class HttpServer::Impl {
 public:
  Impl(const Listener& listener, HttpHandler& handler, const HttpLimits& limits)
      : listener_(listener),
        handler_(handler),
        limits_(limits),
        watcher_([this](const std::stop_token& stop) { Run(stop); }) {}

 private:
  void Run(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { changed_.Ring(); });
    while (!stop.stop_requested()) {
      try {
        const bool knocked = Watch();
        changed_.Silence();
        clients_.remove_if([](const Client& client) { return client.finished.load(); });
        if (knocked) Admit();
      } catch (const std::exception&) {
        std::this_thread::sleep_for(kBackOff);
      }
    }
    for (Client& client : clients_) client.socket.Abandon();
    closing_.Ring();
    clients_.clear();
  }

  // Waits for something to happen, and abandons clients that have left. True if one wants in.
  bool Watch() {
    std::vector<pollfd> watched;
    for (const Client& client : clients_) {
      const bool known = client.socket.abandoned().stop_requested();
      watched.push_back({known ? -1 : client.socket.descriptor(), kPeerClosed, 0});
    }
    const bool room = clients_.size() < limits_.connections + kRefusalsAtOnce;
    watched.push_back({changed_.descriptor(), POLLIN, 0});
    watched.push_back({room ? listener_.descriptor() : -1, POLLIN, 0});
    poll(watched.data(), watched.size(), -1);
    auto result = watched.begin();
    for (Client& client : clients_) {
      if ((result++)->revents != 0) client.socket.Abandon();
    }
    return watched.back().revents != 0;
  }

  void Admit() {
    Descriptor descriptor = listener_.Accept();
    if (!descriptor) return std::this_thread::sleep_for(kBackOff);
    const bool welcome = clients_.size() < limits_.connections;
    // It joins the others only once it has a thread.
    std::list<Client> arrival;
    Client& client = arrival.emplace_back(std::move(descriptor), closing_);
    client.thread = std::jthread([this, &client, welcome] {
      try {
        Converse(client.socket, welcome);
      } catch (const std::exception& error) {
        fmt::print(stderr, "caret: dropped a connection: {}\n", error.what());
      }
      client.finished = true;
      changed_.Ring();
    });
    clients_.splice(clients_.end(), arrival);
  }

  void Converse(Socket& socket, bool welcome) {
    const auto patience = welcome ? limits_.patience : std::min(limits_.patience, kRefusalPatience);
    if (listener_.tls() && !socket.StartTls(*listener_.tls(), Deadline::clock::now() + patience)) {
      return;
    }
    if (welcome) {
      ServeConnection(socket, handler_, limits_);
    } else {
      RefuseConnection(socket, handler_, limits_, Full());
    }
  }

  HttpError Full() const {
    return {503, fmt::format("the server has {} connections open; try again", limits_.connections)};
  }

  const Listener& listener_;
  HttpHandler& handler_;
  const HttpLimits limits_;
  Bell changed_;
  Bell closing_;
  std::list<Client> clients_;  // The watcher's alone.
  std::jthread watcher_;
};

HttpServer::HttpServer(const Listener& listener, HttpHandler& handler, const HttpLimits& limits)
    : impl_(std::make_unique<Impl>(listener, handler, limits)) {}

HttpServer::~HttpServer() = default;

}  // namespace caret
