#include "serve/http/websocket.h"

#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <future>
#include <mutex>

namespace caret {
namespace {

namespace beast = boost::beast;

// A socket as Beast's blocking calls want it, and under its names.
//
// Beast lets one write happen while a read waits, but is not for two threads at once. So its user
// holds `turn`, which is given up only while a read waits.
// NOLINTBEGIN(readability-identifier-naming)
class BeastWire {
 public:
  using executor_type = boost::asio::any_io_executor;

  BeastWire(Socket& socket, std::string unread, const HttpLimits& limits, std::mutex& turn)
      : socket_(socket), unread_(std::move(unread)), limits_(limits), turn_(turn) {}

  // Beast makes a timer with it, which blocking calls never use.
  executor_type get_executor() { return context_.get_executor(); }

  template <class Buffers>
  size_t read_some(const Buffers& buffers, beast::error_code& error) {
    error = {};
    if (unread_.empty()) {
      turn_.unlock();
      const Socket::Outcome outcome =
          socket_.Read(unread_, Deadline::clock::now() + limits_.websocket_idle);
      turn_.lock();
      if (outcome != Socket::Outcome::kDone) error = boost::asio::error::eof;
    }
    const size_t bytes = boost::asio::buffer_copy(buffers, boost::asio::buffer(unread_));
    unread_.erase(0, bytes);
    return bytes;
  }

  template <class Buffers>
  size_t write_some(const Buffers& buffers, beast::error_code& error) {
    const std::string bytes = beast::buffers_to_string(buffers);
    const bool is_sent = socket_.Write(bytes, Deadline::clock::now() + limits_.patience);
    error = is_sent ? beast::error_code() : boost::asio::error::broken_pipe;
    return is_sent ? bytes.size() : 0;
  }

  // Beast asks for the forms that throw, and never calls them.
  template <class Buffers>
  size_t read_some(const Buffers& buffers);
  template <class Buffers>
  size_t write_some(const Buffers& buffers);

  // The connection's owner closes it.
  friend void teardown(beast::role_type /*role*/, BeastWire& /*wire*/, beast::error_code& error) {
    error = {};
  }

 private:
  Socket& socket_;
  std::string unread_;
  const HttpLimits& limits_;
  std::mutex& turn_;
  boost::asio::io_context context_;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

void ServeWebSocket(Socket& socket, std::string unread, const HttpRequest& request,
                    const HttpLimits& limits, const MessageAnswerer& answer) {
  std::mutex turn;
  beast::websocket::stream<BeastWire, false> stream(socket, std::move(unread), limits, turn);
  stream.read_message_max(limits.body_bytes);
  stream.auto_fragment(false);
  beast::http::request<beast::http::empty_body> handshake(beast::http::verb::get, "/", 11);
  for (const auto& [name, value] : request.headers) handshake.set(name, value);

  beast::error_code error;
  std::future<void> replying;
  std::unique_lock lock(turn);
  stream.accept(handshake, error);
  for (beast::flat_buffer buffer; !error; buffer.clear()) {
    stream.read(buffer, error);
    if (error) break;
    lock.unlock();
    if (replying.valid()) replying.wait();
    // On another thread, so that this one answers pings meanwhile.
    replying = std::async(std::launch::async, [&, text = beast::buffers_to_string(buffer.data())] {
      const std::string reply = answer(text);
      const std::lock_guard own_turn(turn);
      beast::error_code lost;  // The reader finds that out too.
      if (!reply.empty()) stream.write(boost::asio::buffer(reply), lost);
    });
    lock.lock();
  }
  lock.unlock();
  socket.Abandon();
}

}  // namespace caret
