#include "serve/http/tls.h"

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>

#include "base/error.h"
#include "base/file.h"
#include "base/shared_library.h"

namespace caret {
namespace {

// For TLS 1.2. Those of 1.3 all have forward secrecy and authenticated encryption already.
constexpr const char* kCiphers = "ECDHE+AESGCM:ECDHE+CHACHA20";

// libssl brings libcrypto's functions with it.
struct TlsApi {
  SharedLibrary library{{"libssl.so.3", "libssl.3.dylib"}, "libssl3"};
  CARET_LIBRARY_FUNCTION(server_method, TLS_server_method);
  CARET_LIBRARY_FUNCTION(make_context, SSL_CTX_new);
  CARET_LIBRARY_FUNCTION(free_context, SSL_CTX_free);
  CARET_LIBRARY_FUNCTION(control, SSL_CTX_ctrl);
  CARET_LIBRARY_FUNCTION(set_options, SSL_CTX_set_options);
  CARET_LIBRARY_FUNCTION(set_ciphers, SSL_CTX_set_cipher_list);
  CARET_LIBRARY_FUNCTION(set_passphrase_source, SSL_CTX_set_default_passwd_cb);
  CARET_LIBRARY_FUNCTION(use_certificates, SSL_CTX_use_certificate_chain_file);
  CARET_LIBRARY_FUNCTION(use_key, SSL_CTX_use_PrivateKey_file);
  CARET_LIBRARY_FUNCTION(check_key, SSL_CTX_check_private_key);
  CARET_LIBRARY_FUNCTION(make_session, SSL_new);
  CARET_LIBRARY_FUNCTION(free_session, SSL_free);
  CARET_LIBRARY_FUNCTION(set_buffers, SSL_set_bio);
  CARET_LIBRARY_FUNCTION(be_server, SSL_set_accept_state);
  CARET_LIBRARY_FUNCTION(is_established, SSL_is_init_finished);
  CARET_LIBRARY_FUNCTION(read, SSL_read_ex);
  CARET_LIBRARY_FUNCTION(write, SSL_write_ex);
  CARET_LIBRARY_FUNCTION(shut_down, SSL_shutdown);
  CARET_LIBRARY_FUNCTION(why, SSL_get_error);
  CARET_LIBRARY_FUNCTION(in_memory, BIO_s_mem);
  CARET_LIBRARY_FUNCTION(make_buffer, BIO_new);
  CARET_LIBRARY_FUNCTION(fill, BIO_write_ex);
  CARET_LIBRARY_FUNCTION(drain, BIO_read_ex);
  CARET_LIBRARY_FUNCTION(pending, BIO_ctrl_pending);
  CARET_LIBRARY_FUNCTION(first_error, ERR_get_error);
  CARET_LIBRARY_FUNCTION(reason, ERR_reason_error_string);
  CARET_LIBRARY_FUNCTION(clear_errors, ERR_clear_error);
};

const TlsApi& Tls() {
  static const TlsApi kApi;
  return kApi;
}

void Require(bool worked, const std::filesystem::path& file, std::string_view role) {
  if (worked) return;
  const char* const reason = Tls().reason(Tls().first_error());
  Tls().clear_errors();
  OpenFile(file, O_RDONLY | O_NONBLOCK);  // Its error is the clearer one.
  throw Error(Code::kBadInput, "{} is not {} (OpenSSL: {})", file.native(), role,
              reason != nullptr ? reason : "no reason given");
}

}  // namespace

TlsIdentity::TlsIdentity(const std::filesystem::path& certificates,
                         const std::filesystem::path& key)
    : context_(Tls().make_context(Tls().server_method()), Tls().free_context) {
  SSL_CTX* const context = context_.get();
  // The system's settings may ask for more than we do.
  if (context == nullptr || Tls().set_ciphers(context, kCiphers) != 1 ||
      (Tls().control(context, SSL_CTRL_GET_MIN_PROTO_VERSION, 0, nullptr) < TLS1_2_VERSION &&
       Tls().control(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr) != 1)) {
    throw Error(Code::kUnsupported, "this system's OpenSSL does not give TLS 1.2");
  }
  Tls().set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION);
  Tls().set_passphrase_source(context, [](char*, int, int, void*) { return -1; });
  Tls().clear_errors();
  Require(Tls().use_certificates(context, certificates.c_str()) == 1, certificates,
          "a usable certificate in PEM form");
  Require(
      Tls().use_key(context, key.c_str(), SSL_FILETYPE_PEM) == 1 && Tls().check_key(context) == 1,
      key, "the certificate's private key, in PEM form and without a passphrase");
}

TlsSession::TlsSession(const TlsIdentity& identity)
    : session_(Tls().make_session(identity.context_.get()), Tls().free_session),
      input_(session_ ? Tls().make_buffer(Tls().in_memory()) : nullptr),
      output_(session_ ? Tls().make_buffer(Tls().in_memory()) : nullptr) {
  if (session_) Tls().set_buffers(session_.get(), input_, output_);
  if (input_ == nullptr || output_ == nullptr) throw std::bad_alloc();
  Tls().be_server(session_.get());
}

bool TlsSession::Receive(std::string_view wire, std::string& plain) {
  size_t count = 0;
  Tls().clear_errors();
  if (Tls().fill(input_, wire.data(), wire.size(), &count) != 1) return false;
  std::array<char, 16384> piece;
  while (Tls().read(session_.get(), piece.data(), piece.size(), &count) == 1) {
    plain.append(piece.data(), count);
  }
  return Tls().why(session_.get(), 0) == SSL_ERROR_WANT_READ;
}

bool TlsSession::established() const { return Tls().is_established(session_.get()) == 1; }

bool TlsSession::Send(std::string_view plain) {
  size_t count = 0;
  return plain.empty() || Tls().write(session_.get(), plain.data(), plain.size(), &count) == 1;
}

void TlsSession::Close() {
  if (established()) Tls().shut_down(session_.get());
}

std::string TlsSession::TakeOutput() {
  std::string wire(Tls().pending(output_), '\0');
  size_t count = 0;
  if (!wire.empty()) Tls().drain(output_, wire.data(), wire.size(), &count);
  return wire;
}

}  // namespace caret
