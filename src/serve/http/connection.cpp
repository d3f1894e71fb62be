#include "serve/http/connection.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/asio/buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <charconv>

#include "base/ascii.h"
#include "base/percent.h"
#include "base/units.h"
#include "serve/http/websocket.h"

namespace caret {
namespace {

namespace http = boost::beast::http;

// How long a client may go on sending after our last reply.
constexpr std::chrono::milliseconds kLinger = std::chrono::seconds(5);

Deadline After(std::chrono::milliseconds wait) { return Deadline::clock::now() + wait; }

std::string_view View(boost::beast::string_view text) { return {text.data(), text.size()}; }

class Exchange : public HttpExchange {
 public:
  // `unread` holds bytes that have arrived and are not parsed yet. It outlives each request.
  Exchange(Socket& socket, std::string& unread, const HttpLimits& limits)
      : socket_(socket), unread_(unread), limits_(limits) {
    parser_.header_limit(static_cast<uint32_t>(limits.header_bytes));
    parser_.body_limit(static_cast<uint64_t>(limits.body_bytes));
  }

  void ReadHead() {
    const Deadline deadline = After(limits_.patience);
    // Beast's own limit counts only the lines that it sees in one call.
    for (size_t bytes = 0; !parser_.is_header_done();) {
      bytes += Parse(deadline);
      if (bytes > limits_.header_bytes) throw HeadTooLarge();
    }
    const auto& head = parser_.get();
    headers_only_ = head.method() == http::verb::head;
    version_1_0_ = head.version() < 11;
    request_.method = headers_only_ ? "GET" : View(head.method_string());
    const std::string_view target = View(head.target());
    const size_t mark = std::min(target.find('?'), target.size());
    request_.path = PercentDecoded(target.substr(0, mark));
    request_.query = target.substr(std::min(mark + 1, target.size()));
    for (const auto& field : head) {
      const auto [entry, added] =
          request_.headers.try_emplace(AsciiLower(View(field.name_string())));
      entry->second.append(added ? "" : ", ").append(View(field.value()));
    }
    if (!version_1_0_ && request_.header("host").empty()) {
      throw HttpError(400, "the request has no Host header");
    }
    if (request_.headers.contains("transfer-encoding") &&
        AsciiLower(request_.header("transfer-encoding")) != "chunked") {
      throw HttpError(501, "the only Transfer-Encoding that this server reads is chunked");
    }
    keep_alive_ = parser_.keep_alive();
  }

  const HttpRequest& request() const override { return request_; }
  std::stop_token stop_token() const override { return socket_.abandoned(); }
  bool streaming() const override { return streaming_; }

  std::string ReadBody() override {
    const std::string encoding = AsciiLower(request_.header("content-encoding"));
    if (!encoding.empty() && encoding != "identity") {
      throw HttpError(415, "this server does not read compressed bodies; send it as it is");
    }
    if (!version_1_0_ && AsciiLower(request_.header("expect")) == "100-continue") {
      Write("HTTP/1.1 100 Continue\r\n\r\n");
    }
    parser_.eager(true);
    std::string& body = parser_.get().body();
    const Deadline deadline = After(limits_.patience);
    while (!parser_.is_done()) {
      Parse(deadline + std::chrono::seconds(body.size() / limits_.body_bytes_a_second));
    }
    return std::move(body);
  }

  void Send(const HttpResponse& response) override {
    HttpHeaders headers = response.headers;
    headers["Content-Type"] = response.content_type;
    headers["Content-Length"] = std::to_string(response.body.size());
    Write(Head(response.status, headers).append(headers_only_ ? "" : response.body));
  }

  void Stream(std::string_view events) override {
    std::string bytes;
    if (!std::exchange(streaming_, true)) {
      // The last of these stops nginx from holding events back.
      HttpHeaders headers = {{"Content-Type", "text/event-stream; charset=utf-8"},
                             {"Cache-Control", "no-cache"},
                             {"X-Accel-Buffering", "no"}};
      if (version_1_0_) {
        keep_alive_ = false;  // Without chunks, only the end of the connection can end the body.
      } else {
        headers["Transfer-Encoding"] = "chunked";
      }
      bytes = Head(200, headers);
    }
    if (version_1_0_) {
      bytes += events;
    } else if (!events.empty()) {
      bytes += fmt::format("{:x}\r\n{}\r\n", events.size(), events);
    }
    Write(bytes);
  }

  void Converse(const MessageAnswerer& answer) override {
    keep_alive_ = false;
    ServeWebSocket(socket_, std::exchange(unread_, {}), request_, limits_, answer);
  }

  void Refuse(const HttpResponse& response) {
    keep_alive_ = false;
    if (!streaming_) Send(response);
  }

  // Ends the reply. True if another request may follow.
  bool End() {
    if (streaming_ && !version_1_0_) Write("0\r\n\r\n");
    return keep_alive_;
  }

 private:
  HttpError HeadTooLarge() const {
    return {431, fmt::format("the headers are over {}", FormatBytes(limits_.header_bytes))};
  }

  // Parses what has arrived, or else waits for more. Returns the number of bytes parsed.
  size_t Parse(Deadline deadline) {
    boost::beast::error_code error;
    const size_t used = unread_.empty() ? 0 : parser_.put(boost::asio::buffer(unread_), error);
    unread_.erase(0, used);
    if (error == http::error::header_limit) throw HeadTooLarge();
    if (error == http::error::body_limit) {
      throw HttpError(413, fmt::format("the body is over {}", FormatBytes(limits_.body_bytes)));
    }
    if (error && error != http::error::need_more) {
      throw HttpError(400, fmt::format("the request is not valid HTTP: {}", error.message()));
    }
    if (used > 0) return used;
    // A chunk's size line and the trailers have no limit in Beast.
    if (unread_.size() > limits_.header_bytes) throw HeadTooLarge();
    const Socket::Outcome outcome = socket_.Read(unread_, deadline);
    if (outcome == Socket::Outcome::kTimedOut) throw HttpError(408, "the request came too slowly");
    if (outcome == Socket::Outcome::kClosed) throw HttpError(400, "the request was cut short");
    return 0;
  }

  std::string Head(int status, const HttpHeaders& headers) {
    // The next request would begin somewhere after a body that we did not read.
    keep_alive_ = keep_alive_ && parser_.is_done();
    std::string head = fmt::format("HTTP/1.1 {} {}\r\nConnection: {}\r\n", status,
                                   View(http::obsolete_reason(http::int_to_status(status))),
                                   keep_alive_ ? "keep-alive" : "close");
    for (const auto& [name, value] : headers) head += fmt::format("{}: {}\r\n", name, value);
    return head + "\r\n";
  }

  void Write(std::string_view bytes) {
    if (!socket_.Write(bytes, After(limits_.patience))) keep_alive_ = false;
  }

  Socket& socket_;
  std::string& unread_;
  const HttpLimits& limits_;
  http::request_parser<http::string_body> parser_;
  HttpRequest request_;
  bool headers_only_ = false;
  bool version_1_0_ = false;
  bool keep_alive_ = false;
  bool streaming_ = false;
};

// Waits for the first byte of a request. Some clients send an empty line after a body.
bool AwaitRequest(Socket& socket, std::string& unread, Deadline deadline) {
  do {
    unread.erase(0, unread.find_first_not_of("\r\n"));
  } while (unread.empty() && socket.Read(unread, deadline) == Socket::Outcome::kDone);
  return !unread.empty();
}

}  // namespace

void ServeConnection(Socket& socket, HttpHandler& handler, const HttpLimits& limits) {
  std::string unread;
  for (bool open = true; open;) {
    if (!AwaitRequest(socket, unread, After(limits.idle))) return;
    Exchange exchange(socket, unread, limits);
    try {
      exchange.ReadHead();
      handler.Handle(exchange);
    } catch (const HttpError& error) {
      exchange.Refuse(handler.Explain(error));
    }
    open = exchange.End();
  }
  socket.Finish(After(kLinger));
}

void RefuseConnection(Socket& socket, HttpHandler& handler, const HttpLimits& limits,
                      const HttpError& error) {
  std::string unread;
  if (!AwaitRequest(socket, unread, After(kLinger))) return;
  Exchange(socket, unread, limits).Refuse(handler.Explain(error));
  socket.Finish(After(kLinger));
}

}  // namespace caret
