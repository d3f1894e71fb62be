// What a handler sees of HTTP: one request, and the means to answer it. No sockets.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

namespace caret {

using HttpHeaders = std::map<std::string, std::string>;

struct HttpRequest {
  std::string method;   // HEAD arrives as GET.
  std::string path;     // Percent-decoded, without the query.
  HttpHeaders headers;  // Names are in lower case. Repeated values are joined with ", ".
  std::string query;    // As it came, without the "?".

  // Empty if there is none.
  std::string_view header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string content_type = "application/json";
  HttpHeaders headers;
};

// A request that is refused with a status of its own.
struct HttpError : std::runtime_error {
  HttpError(int http_status, const std::string& message, std::string reason_code = "",
            std::string request_field = "")
      : std::runtime_error(message),
        status(http_status),
        code(std::move(reason_code)),
        field(std::move(request_field)) {}

  int status;
  std::string code;   // For programs, such as "model_not_found". May be empty.
  std::string field;  // The part of the body that is at fault. May be empty.
};

// Gives the reply to a WebSocket's message, or nothing. It must not throw.
using MessageAnswerer = std::function<std::string(const std::string& message)>;

// Answer with one Send() or Converse(), or any number of Stream() calls. One thread at a time.
// A write that fails sets stop_token(), and does not throw.
class HttpExchange {
 public:
  virtual ~HttpExchange() = default;

  virtual const HttpRequest& request() const = 0;
  // Nothing of the body is kept until this is called, so a refusal is cheap. Throws HttpError.
  virtual std::string ReadBody() = 0;
  // Set when the client leaves or the server shuts down.
  virtual std::stop_token stop_token() const = 0;

  virtual void Send(const HttpResponse& response) = 0;
  // Sends server-sent events at once. The first call also sends status 200.
  virtual void Stream(std::string_view events) = 0;
  // Whether Stream() has been called.
  virtual bool streaming() const = 0;
  // Makes the connection a WebSocket, and returns when that has ended. Messages are answered in
  // turn, and pings at once. A request that is no handshake gets a 400. Not over TLS.
  virtual void Converse(const MessageAnswerer& answer) = 0;
};

// Called from many threads at once.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  virtual void Handle(HttpExchange& exchange) = 0;
  // The reply to a request that the server itself refuses.
  virtual HttpResponse Explain(const HttpError& error) = 0;
};

struct HttpLimits {
  size_t connections = 256;
  size_t header_bytes = 32'000;
  size_t body_bytes = 16'000'000;
  // How long a connection may stay open between requests.
  std::chrono::milliseconds idle = std::chrono::seconds(120);
  // How long a WebSocket may be silent.
  std::chrono::milliseconds websocket_idle = std::chrono::hours(1);
  // How long a client may take to send its headers, or to accept one write. A body gets this long
  // too, and a second more for each `body_bytes_a_second` that arrive.
  std::chrono::milliseconds patience = std::chrono::seconds(30);
  size_t body_bytes_a_second = 10'000;
};

}  // namespace caret
