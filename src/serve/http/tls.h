// The server's side of TLS 1.2 and later. libssl is loaded by the first TlsIdentity.
//
// Nothing here touches a socket, so deadlines and clients that leave are handled as without TLS.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct ssl_st;      // NOLINT(readability-identifier-naming)
struct ssl_ctx_st;  // NOLINT(readability-identifier-naming)
struct bio_st;      // NOLINT(readability-identifier-naming)

namespace caret {

// Any thread may use it.
class TlsIdentity {
 public:
  // PEM files: the server's certificate and then any intermediate ones; a key without a passphrase.
  // Throws kBadInput unless they load and belong together.
  TlsIdentity(const std::filesystem::path& certificates, const std::filesystem::path& key);

 private:
  friend class TlsSession;
  std::shared_ptr<ssl_ctx_st> context_;
};

// One connection. One thread at a time.
class TlsSession {
 public:
  explicit TlsSession(const TlsIdentity& identity);

  // Takes bytes from the client, and appends to `plain` all that can now be decrypted.
  // False once the client has ended the session or broken the protocol.
  bool Receive(std::string_view wire, std::string& plain);
  bool established() const;

  bool Send(std::string_view plain);
  void Close();

  // What any of the calls above has made for the client.
  std::string TakeOutput();

 private:
  std::shared_ptr<ssl_st> session_;
  bio_st* input_;  // The session owns both.
  bio_st* output_;
};

}  // namespace caret
