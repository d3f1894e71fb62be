#include "serve/daemon/client.h"

#include <sys/socket.h>

#include <thread>
#include <utility>

#include "protocol/binary.h"
#include "protocol/channel.h"
#include "serve/daemon/messages.h"

namespace caret {
namespace {

using Clock = std::chrono::steady_clock;
using Kind = RpcMessage::Kind;

constexpr int kMaxAttempts = 3;  // A kept connection may be stale, and then a daemon may die.
constexpr int kMaxLaunches = 2;
constexpr auto kShunTime = std::chrono::seconds(30);

void ThrowIfCancelled(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
}

void PassOn(const RpcMessage& news, Progress& progress, const DaemonClient::OnPiece& on_piece) {
  if (news.method == kNoteMethod) progress.Note(news.attachment);
  if (news.method == kPieceMethod && on_piece) on_piece(news.attachment);
  if (news.method == kAdvanceMethod) {
    const auto [task, done, total] =
        AllFromBinary<std::string, uint64_t, uint64_t>(news.attachment);
    progress.Advance(task, done, total);
  }
}

}  // namespace

// One connection. Dropping it cancels what was asked on it.
class DaemonClient::Line {
 public:
  Line(Descriptor socket, std::chrono::milliseconds patience)
      : socket_(std::move(socket)), channel_(socket_.get(), socket_.get()), patience_(patience) {}

  // The result or the error. Nullopt if the daemon has left or is silent, or after a `stop`.
  std::optional<RpcMessage> Ask(std::string_view method, std::string request, Progress& progress,
                                const std::stop_token& stop, const OnPiece& on_piece = {}) {
    const std::stop_callback hang_up(
        stop, [&] { shutdown(socket_.get(), on_piece ? SHUT_WR : SHUT_RDWR); });
    RpcMessage asking = {.kind = Kind::kRequest,
                         .id = ++last_id_,
                         .method = std::string(method),
                         .attachment = std::move(request)};
    if (!channel_.Send(std::move(asking), patience_)) return std::nullopt;
    std::optional<RpcMessage> reply;
    while ((reply = channel_.Receive(patience_)) && reply->kind == Kind::kNotification) {
      PassOn(*reply, progress, on_piece);
    }
    if (reply && (reply->kind == Kind::kUnreadable || reply->id != RpcId(last_id_))) reply.reset();
    return reply;
  }

  bool silent() const { return channel_.timed_out(); }

 private:
  Descriptor socket_;
  RpcChannel channel_;
  std::chrono::milliseconds patience_;
  int64_t last_id_ = 0;
};

DaemonClient::DaemonClient(DaemonAddress address) : address_(std::move(address)) {}

DaemonClient::~DaemonClient() = default;

std::unique_ptr<DaemonClient::Line> DaemonClient::TakeKept() {
  const std::scoped_lock lock(mutex_);
  return std::move(kept_);
}

void DaemonClient::Keep(std::unique_ptr<Line> line) {
  const std::scoped_lock lock(mutex_);
  kept_ = std::move(line);
}

void DaemonClient::Shun() {
  const std::scoped_lock lock(mutex_);
  shunned_until_ = Clock::now() + kShunTime;
}

bool DaemonClient::Shunned() {
  const std::scoped_lock lock(mutex_);
  return Clock::now() < shunned_until_;
}

std::unique_ptr<DaemonClient::Line> DaemonClient::Dial(const std::stop_token& stop) {
  Descriptor socket = ConnectToDaemon(address_.socket);
  if (!socket) return nullptr;
  auto line = std::make_unique<Line>(std::move(socket), address_.patience);
  const DaemonHello hello = {OwnBuild(),
                             AskedIdleTime().value_or(std::chrono::milliseconds(0)).count()};
  Progress none;
  const std::optional<RpcMessage> reply = line->Ask(kHelloMethod, ToBinary(hello), none, stop);
  ThrowIfCancelled(stop);
  if (reply && reply->kind == Kind::kResult) return line;
  if (reply || line->silent()) Shun();
  return nullptr;
}

std::unique_ptr<DaemonClient::Line> DaemonClient::DialOrLaunch(const std::stop_token& stop) {
  const Clock::time_point deadline = Clock::now() + address_.patience;
  for (int launches = 0;;) {
    if (std::unique_ptr<Line> line = Dial(stop)) return line;
    if (Shunned() || launches == kMaxLaunches || Clock::now() > deadline) return nullptr;
    ThrowIfCancelled(stop);
    try {
      if (address_.launch()) {
        ++launches;
        continue;
      }
    } catch (const Error&) {
      return nullptr;  // `caret doctor` tells of a folder that cannot be used.
    }
    // Another command is starting one, or one is just leaving.
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

bool DaemonClient::FindRunning() {
  std::unique_ptr<Line> line = Dial({});
  if (!line) return false;
  Keep(std::move(line));
  return true;
}

std::optional<std::string> DaemonClient::Call(std::string_view method, const std::string& request,
                                              Progress& progress, const std::stop_token& stop,
                                              const OnPiece& on_piece) {
  ThrowIfCancelled(stop);
  if (Shunned() || request.size() >= kMaxFrameBytes / 2) return std::nullopt;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    std::unique_ptr<Line> line = TakeKept();
    if (!line) line = DialOrLaunch(stop);
    if (!line) break;
    std::optional<RpcMessage> reply = line->Ask(method, request, progress, stop, on_piece);
    const bool answered = reply && reply->kind == Kind::kResult;
    if (!answered || !on_piece) ThrowIfCancelled(stop);
    if (line->silent()) break;
    if (!reply) continue;
    if (!stop.stop_requested()) Keep(std::move(line));
    if (answered) return std::move(reply->attachment);
    if (reply->error_code == kRpcDeclined) return std::nullopt;
    throw Error(CodeOfRpc(reply->error_code), "{}", reply->attachment);
  }
  Shun();
  return std::nullopt;
}

}  // namespace caret
