// TCP with deadlines, and TLS over it.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/file.h"
#include "serve/http/tls.h"

namespace caret {

using Deadline = std::chrono::steady_clock::time_point;

// Wakes threads that are in poll(). Any thread may use it.
class Bell {
 public:
  Bell();

  // Readable from Ring() until Silence().
  int descriptor() const { return reader_.get(); }
  void Ring() const;
  void Silence() const;

 private:
  Descriptor reader_;
  Descriptor writer_;
};

class Listener {
 public:
  // `host` is a name or an address. Port 0 takes a free one. Throws if it cannot listen there.
  Listener(const std::string& host, int port, std::optional<TlsIdentity> tls = std::nullopt);

  const std::optional<TlsIdentity>& tls() const { return tls_; }
  int descriptor() const { return socket_.get(); }
  int port() const { return port_; }
  std::string url() const;
  bool is_loopback() const;

  // Does not wait. Holds nothing if no client could be taken.
  Descriptor Accept() const;

 private:
  Descriptor socket_;
  std::optional<TlsIdentity> tls_;
  std::string address_;
  int port_ = 0;
};

// A connection to a client. One thread reads and writes; any may call Abandon().
class Socket {
 public:
  enum class Outcome : uint8_t { kDone, kTimedOut, kClosed };

  // Once `closing` rings, every wait ends as kClosed.
  Socket(Descriptor socket, const Bell& closing) : socket_(std::move(socket)), closing_(closing) {}

  int descriptor() const { return socket_.get(); }

  // Waits for the client's handshake. From then on, all that is read and written is encrypted.
  // False if it fails; a client that speaks plain HTTP is told so.
  bool StartTls(const TlsIdentity& identity, Deadline deadline);

  // Appends at least one byte to `bytes`.
  Outcome Read(std::string& bytes, Deadline deadline);
  // After one failure, all writes fail and the socket is abandoned.
  bool Write(std::string_view bytes, Deadline deadline);
  // Ends our side, and discards what the client still sends. Closing with bytes unread would reset
  // the connection, and the client might never see our last reply.
  void Finish(Deadline deadline);

  // Says that work for this client is no longer wanted.
  void Abandon() { abandoned_.request_stop(); }
  std::stop_token abandoned() const { return abandoned_.get_token(); }

 private:
  Outcome Wait(short events, Deadline deadline) const;
  Outcome ReadWire(std::string& bytes, Deadline deadline);
  bool WriteWire(std::string_view bytes, Deadline deadline);
  void Decrypt(std::string_view wire, Deadline deadline);

  Descriptor socket_;
  const Bell& closing_;
  std::stop_source abandoned_;
  bool broken_ = false;
  std::optional<TlsSession> tls_;
  std::string decrypted_;  // And not yet read.
  bool tls_ended_ = false;
};

// Both take an address as text, without brackets.
bool IsIpAddress(const std::string& text);
bool IsLoopbackAddress(const std::string& text);

}  // namespace caret
