#include "serve/daemon/control.h"

#include <csignal>

#include "protocol/binary.h"
#include "protocol/channel.h"

namespace caret {
namespace {

constexpr auto kAnswerTime = std::chrono::seconds(2);
constexpr auto kLeaveTime = std::chrono::seconds(10);

std::optional<RpcMessage> Ask(RpcChannel& channel, std::string_view method) {
  channel.Send({.kind = RpcMessage::Kind::kRequest, .id = 1, .method = std::string(method)},
               kAnswerTime);
  return channel.Receive(kAnswerTime);
}

// False if the connection is still open after a long silence.
bool AwaitClose(const Descriptor& connection) {
  RpcChannel channel(connection.get(), connection.get());
  while (channel.Receive(kLeaveTime)) {
  }
  return !channel.timed_out();
}

}  // namespace

std::vector<RunningDaemon> RunningDaemons() {
  std::vector<RunningDaemon> daemons;
  for (const std::filesystem::path& socket : DaemonSockets()) {
    const Descriptor connection = ConnectToDaemon(socket);
    if (!connection) continue;
    const std::string name = socket.stem();
    RunningDaemon daemon = {socket, name.substr(0, name.find('-'))};
    RpcChannel channel(connection.get(), connection.get());
    const std::optional<RpcMessage> reply = Ask(channel, kStatusMethod);
    if (!reply && !channel.timed_out()) continue;  // It was just leaving.
    daemon.answers = reply && reply->kind == RpcMessage::Kind::kResult;
    if (daemon.answers) {
      daemon.status = FromBinary<DaemonStatus>(reply->attachment);
    } else {
      daemon.status.process = DaemonProcess(socket, connection);
    }
    daemons.push_back(std::move(daemon));
  }
  return daemons;
}

void StopDaemon(const RunningDaemon& daemon) {
  const Descriptor connection = ConnectToDaemon(daemon.socket);
  if (!connection) return;
  const pid_t process = DaemonProcess(daemon.socket, connection);
  RpcChannel channel(connection.get(), connection.get());
  if (daemon.answers) {
    Ask(channel, kStopMethod);
    if (!channel.timed_out() && AwaitClose(connection)) return;
  }
  // The connection is still open, so the number is still that process's.
  if (process > 0 && kill(process, SIGKILL) == 0 && AwaitClose(connection)) return;
  throw Error(Code::kIo, "the daemon at {} does not answer, and cannot be killed from here",
              daemon.socket.native());
}

}  // namespace caret
