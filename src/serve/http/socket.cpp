#include "serve/http/socket.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>

#include "base/error.h"

namespace caret {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr char kTlsHandshakeRecord = 0x16;
constexpr std::string_view kUseHttps =
    "HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Type: text/plain\r\n\r\n"
    "this port speaks TLS; use https://\n";

void SwitchOn(const Descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

bool ShouldRetry() { return errno == EAGAIN || errno == EINTR; }

// Clients of "localhost" all try IPv4, and not all try IPv6.
const addrinfo& PreferIpv4(const addrinfo* list) {
  for (const addrinfo* entry = list; entry != nullptr; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) return *entry;
  }
  return *list;
}

}  // namespace

Bell::Bell() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | kSocketFlags, 0, ends.data()) != 0) {
    throw SystemError("make", "a pair of sockets");
  }
  reader_ = Descriptor(ends[0]);
  writer_ = Descriptor(ends[1]);
}

// This fails only when it is full of earlier rings.
void Bell::Ring() const { send(writer_.get(), "!", 1, MSG_NOSIGNAL); }

void Bell::Silence() const {
  std::array<char, 256> rings{};
  while (recv(reader_.get(), rings.data(), rings.size(), 0) > 0) {
  }
}

Listener::Listener(const std::string& host, int port, std::optional<TlsIdentity> tls)
    : tls_(std::move(tls)) {
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const std::string name = bracketed ? host.substr(1, host.size() - 2) : host;
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  if (const int failure = getaddrinfo(name.c_str(), std::to_string(port).c_str(), &hints, &list)) {
    throw Error(Code::kBadInput, "cannot listen on '{}': {}", host, gai_strerror(failure));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(list, freeaddrinfo);
  const addrinfo& chosen = PreferIpv4(list);

  const std::string place = fmt::format("port {} of {}", port, host);
  socket_ = Descriptor(socket(chosen.ai_family, SOCK_STREAM | kSocketFlags, 0));
  if (!socket_) throw SystemError("listen on", place);
  SwitchOn(socket_, SOL_SOCKET, SO_REUSEADDR);
  socklen_t length = chosen.ai_addrlen;
  if (bind(socket_.get(), chosen.ai_addr, length) != 0 || listen(socket_.get(), SOMAXCONN) != 0 ||
      getsockname(socket_.get(), chosen.ai_addr, &length) != 0) {
    if (errno != EADDRINUSE) throw SystemError("listen on", place);
    throw Error(Code::kIo, "{} is in use; choose another with --port (0 takes a free one)", place);
  }

  std::array<char, NI_MAXHOST> address{};
  std::array<char, NI_MAXSERV> service{};
  if (const int failure =
          getnameinfo(chosen.ai_addr, length, address.data(), address.size(), service.data(),
                      service.size(), NI_NUMERICHOST | NI_NUMERICSERV)) {
    throw Error(Code::kIo, "cannot listen on {}: {}", place, gai_strerror(failure));
  }
  address_ = address.data();
  port_ = std::stoi(service.data());
}

std::string Listener::url() const {
  const bool ipv6 = address_.find(':') != std::string::npos;
  return fmt::format("{}://{}:{}", tls_ ? "https" : "http", ipv6 ? "[" + address_ + "]" : address_,
                     port_);
}

bool Listener::is_loopback() const { return IsLoopbackAddress(address_); }

Descriptor Listener::Accept() const {
  Descriptor client(accept4(socket_.get(), nullptr, nullptr, kSocketFlags));
  if (client) {
    SwitchOn(client, IPPROTO_TCP, TCP_NODELAY);  // Each token goes out as it is made.
  }
  return client;
}

Socket::Outcome Socket::Wait(short events, Deadline deadline) const {
  while (true) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now()).count();
    if (left <= 0) return Outcome::kTimedOut;
    std::array<pollfd, 2> watched = {
        {{socket_.get(), events, 0}, {closing_.descriptor(), POLLIN, 0}}};
    if (poll(watched.data(), watched.size(), static_cast<int>(left)) < 0 && !ShouldRetry()) {
      return Outcome::kClosed;
    }
    if (watched[1].revents != 0) return Outcome::kClosed;
    if (watched[0].revents != 0) return Outcome::kDone;
  }
}

Socket::Outcome Socket::ReadWire(std::string& bytes, Deadline deadline) {
  std::array<char, 16384> piece;
  while (true) {
    if (const Outcome waited = Wait(POLLIN, deadline); waited != Outcome::kDone) return waited;
    const ssize_t count = recv(socket_.get(), piece.data(), piece.size(), 0);
    if (count > 0) {
      bytes.append(piece.data(), count);
      return Outcome::kDone;
    }
    if (count == 0 || !ShouldRetry()) return Outcome::kClosed;
  }
}

bool Socket::WriteWire(std::string_view bytes, Deadline deadline) {
  while (!broken_ && !bytes.empty()) {
    const ssize_t count = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (!ShouldRetry() || Wait(POLLOUT, deadline) != Outcome::kDone) {
      broken_ = true;
      Abandon();
    }
  }
  return !broken_;
}

void Socket::Decrypt(std::string_view wire, Deadline deadline) {
  const bool open = tls_->Receive(wire, decrypted_);
  tls_ended_ = !WriteWire(tls_->TakeOutput(), deadline) || !open;
}

bool Socket::StartTls(const TlsIdentity& identity, Deadline deadline) {
  for (std::string wire; !tls_ended_ && ReadWire(wire, deadline) == Outcome::kDone; wire.clear()) {
    if (!tls_ && wire[0] != kTlsHandshakeRecord) {
      WriteWire(kUseHttps, deadline);
      Finish(deadline);
      return false;
    }
    if (!tls_) tls_.emplace(identity);
    Decrypt(wire, deadline);
    if (tls_->established()) return true;
  }
  return false;
}

Socket::Outcome Socket::Read(std::string& bytes, Deadline deadline) {
  if (!tls_) return ReadWire(bytes, deadline);
  for (std::string wire; decrypted_.empty(); wire.clear()) {
    const Outcome outcome = tls_ended_ ? Outcome::kClosed : ReadWire(wire, deadline);
    if (outcome != Outcome::kDone) return outcome;
    Decrypt(wire, deadline);
  }
  bytes += std::exchange(decrypted_, {});
  return Outcome::kDone;
}

bool Socket::Write(std::string_view bytes, Deadline deadline) {
  if (!tls_) return WriteWire(bytes, deadline);
  if (!broken_ && tls_->Send(bytes)) return WriteWire(tls_->TakeOutput(), deadline);
  broken_ = true;
  Abandon();
  return false;
}

void Socket::Finish(Deadline deadline) {
  if (tls_) {
    tls_->Close();
    WriteWire(tls_->TakeOutput(), deadline);
  }
  shutdown(socket_.get(), SHUT_WR);
  std::string unwanted;
  while (!broken_ && ReadWire(unwanted, deadline) == Outcome::kDone) unwanted.clear();
}

bool IsIpAddress(const std::string& text) {
  in6_addr address{};
  return inet_pton(AF_INET, text.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, text.c_str(), &address) == 1;
}

bool IsLoopbackAddress(const std::string& text) {
  return IsIpAddress(text) && (text.starts_with("127.") || text == "::1");
}

}  // namespace caret
