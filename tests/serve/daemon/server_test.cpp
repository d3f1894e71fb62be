#include <sys/socket.h>
#include <sys/stat.h>

#include <condition_variable>
#include <latch>

#include "protocol/binary.h"
#include "protocol/channel.h"
#include "serve/daemon/control.h"
#include "serve/daemon/hosted_daemon.h"
#include "serve/daemon/log.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using Kind = RpcMessage::Kind;
using std::chrono::milliseconds;

class Scripted : public DaemonService {
 public:
  std::optional<std::string> Answer(std::string_view method, std::string_view request,
                                    DaemonCaller& caller) override {
    if (method == "fail") throw Error(Code::kContextOverflow, "{}", request);
    if (method == "decline") return std::nullopt;
    if (method == "report") {
      caller.Note(request);
      caller.Advance(request, 2, 2);
    }
    if (method == "wait") {
      caller.SendPiece("begun");
      begun.count_down();
      std::unique_lock lock(mutex_);
      if (!changed_.wait(lock, caller.stop(), [this] { return released_; })) cancelled.count_down();
    }
    return std::string(request);
  }

  Activity Tend(milliseconds /*idle_time*/) override {
    ++tended;
    tended.notify_all();
    return activity;
  }

  std::vector<std::string> Holds() const override { return {"things"}; }

  void Release() {
    const std::scoped_lock lock(mutex_);
    released_ = true;
    changed_.notify_all();
  }

  std::atomic<Activity> activity = Activity::kIdle;
  std::atomic<int> tended = 0;
  std::latch begun{1};
  std::latch cancelled{1};

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool released_ = false;
};

class DaemonTest : public DaemonFixture, public Progress {
 protected:
  void Note(std::string_view message) override { heard += message; }
  void Advance(std::string_view task, uint64_t done, uint64_t total) override {
    heard += fmt::format(" {} {}/{}", task, done, total);
  }

  std::optional<std::string> Call(std::string_view method, const std::string& request = "x",
                                  const DaemonClient::OnPiece& on_piece = {}) {
    return DaemonClient(daemon.address()).Call(method, request, *this, stop.get_token(), on_piece);
  }

  std::optional<RpcMessage> GreetAs(const BuildStamp& build) const {
    const Descriptor socket = ConnectToDaemon(daemon.socket);
    RpcChannel channel(socket.get(), socket.get());
    channel.Send(
        {Kind::kRequest, 1, std::string(kHelloMethod), {}, 0, "", ToBinary(DaemonHello{build})});
    return channel.Receive();
  }

  Scripted service;
  HostedDaemon daemon{service};
  std::stop_source stop;
  std::string heard;
};

TEST_F(DaemonTest, BytesErrorsAndProgressArriveExactly) {
  const std::string odd("caf\xe9\0{}", 7);
  EXPECT_EQ(Call("report", odd), odd);
  EXPECT_EQ(heard, odd + ' ' + odd + " 2/2");
  EXPECT_TRUE(Fails([&] { Call("fail", "caf\xe9 {}"); }, Code::kContextOverflow, "caf\xe9 {}"));
  EXPECT_EQ(Call("decline"), std::nullopt);
  EXPECT_EQ(daemon.launches, 1);
}

TEST_F(DaemonTest, ClientsThatRaceStartOne) {
  std::vector<std::jthread> clients;
  for (int count = 0; count < 16; ++count)
    clients.emplace_back([&] { EXPECT_EQ(Call("echo"), "x"); });
  clients.clear();
  EXPECT_EQ(daemon.launches, 1);
  const std::vector<RunningDaemon> running = RunningDaemons();
  ASSERT_EQ(running.size(), 1);
  EXPECT_EQ(running[0].status.requests, 16);
  EXPECT_EQ(running[0].status.holds, std::vector<std::string>{"things"});
}

TEST_F(DaemonTest, AStopTokenCancelsTheWork) {
  const std::jthread user([&] {
    service.begun.wait();
    stop.request_stop();
  });
  EXPECT_TRUE(Fails([&] { Call("wait"); }, Code::kInterrupted, "interrupted"));
  service.cancelled.wait();
}

TEST_F(DaemonTest, AnAnswerInPiecesEndsInGoodOrderWhenCancelled) {
  EXPECT_EQ(Call("wait", "part", [&](auto) { stop.request_stop(); }), "part");
  EXPECT_TRUE(service.cancelled.try_wait());
}

TEST_F(DaemonTest, AClientThatLeavesCancelsTheWork) {
  EXPECT_THROW(Call("wait", "", [](auto) { throw std::range_error("gone"); }), std::range_error);
  service.cancelled.wait();
}

TEST_F(DaemonTest, LongWorkHasHeartbeats) {
  daemon.Launch();
  const Descriptor socket = ConnectToDaemon(daemon.socket);
  RpcChannel channel(socket.get(), socket.get());
  channel.Send(
      {Kind::kRequest, 1, std::string(kHelloMethod), {}, 0, "", ToBinary(DaemonHello{OwnBuild()})});
  channel.Send({Kind::kRequest, 2, "wait"});
  for (int beats = 0; beats < 2;) beats += channel.Receive().value().method == kHeartbeatMethod;
}

TEST_F(DaemonTest, WorkCutShortByASignalIsLeftToTheClient) {
  EXPECT_EQ(Call("wait", "part", [&](auto) { daemon.Signal(); }), std::nullopt);
  daemon.AwaitEnd();
  EXPECT_EQ(daemon.launches, 1);
  EXPECT_TRUE(DaemonSockets().empty());
}

TEST_F(DaemonTest, ASilentOneIsDoneWithout) {
  const std::optional<DaemonClaim> unserved = ClaimDaemonSocket(daemon.socket);
  DaemonAddress address = daemon.address();
  address.patience = milliseconds(20);
  EXPECT_EQ(DaemonClient(address).Call("echo", "", *this, {}), std::nullopt);
  EXPECT_EQ(daemon.launches, 0);
}

TEST_F(DaemonTest, AStaleSocketIsReplaced) {
  ClaimDaemonSocket(daemon.socket);
  ASSERT_TRUE(fs::is_socket(daemon.socket));
  EXPECT_TRUE(RunningDaemons().empty());
  EXPECT_EQ(Call("echo"), "x");
}

TEST_F(DaemonTest, AKeptConnectionOutlivesItsDaemon) {
  DaemonClient client(daemon.address());
  EXPECT_FALSE(client.FindRunning());
  EXPECT_EQ(client.Call("echo", "a", *this, {}), "a");
  StopDaemon(RunningDaemons().at(0));
  EXPECT_EQ(client.Call("echo", "b", *this, {}), "b");
  EXPECT_EQ(daemon.launches, 2);
}

TEST_F(DaemonTest, MakesWayForANewerBuildButFinishesItsRequests) {
  BuildStamp other = OwnBuild();
  const auto meanwhile = [&](auto) {
    --other.modified_ns;
    EXPECT_EQ(GreetAs(other).value().error_code, kRpcDeclined);
    other.modified_ns += 2;
    EXPECT_FALSE(GreetAs(other));
    EXPECT_TRUE(ClaimDaemonSocket(daemon.socket));
    service.Release();
  };
  EXPECT_EQ(Call("wait", "whole", meanwhile), "whole");
  daemon.AwaitEnd();
}

TEST_F(DaemonTest, StaysWhileBusyAndLeavesWhenIdle) {
  service.activity = DaemonService::Activity::kBusy;
  daemon.idle_time = milliseconds(150);
  daemon.Launch();
  for (int seen = 0; seen < 4; seen = service.tended) service.tended.wait(seen);
  EXPECT_EQ(RunningDaemons().size(), 1);
  service.activity = DaemonService::Activity::kIdle;
  daemon.AwaitEnd();
  EXPECT_NE(ReadFile(DaemonLogPath(DaemonFolder())).find("it is idle"), std::string::npos);
}

TEST_F(DaemonTest, BackgroundWorkDoesNotKeepItForEver) {
  service.activity = DaemonService::Activity::kBusy;
  daemon.idle_time = milliseconds(1);
  daemon.Launch();
  daemon.AwaitEnd();
  EXPECT_TRUE(DaemonSockets().empty());
}

TEST_F(DaemonTest, AnswersNonsenseAndGoesOn) {
  daemon.Launch();
  const Descriptor socket = ConnectToDaemon(daemon.socket);
  RpcChannel channel(socket.get(), socket.get());
  WriteAll(socket, "GET / HTTP/1.1\r\n\r\nContent-Length: 1\r\n\r\n{", daemon.socket);
  EXPECT_EQ(channel.Receive().value().error_code, kRpcParseError);
  EXPECT_EQ(channel.Receive().value().error_code, kRpcParseError);
  channel.Send({Kind::kRequest, 1, "echo"});
  EXPECT_EQ(channel.Receive().value().error_code, kRpcMethodNotFound);
  EXPECT_EQ(Call("echo"), "x");
}

TEST_F(DaemonTest, ItsFolderIsPrivateAndMayBeDeep) {
  daemon.socket = home.path() / std::string(200, 'd') / "run" / daemon.socket.filename();
  CreateFolders(daemon.socket.parent_path());
  chmod(daemon.socket.parent_path().c_str(), 0777);
  EXPECT_EQ(Call("echo"), "x");
  EXPECT_EQ(fs::status(daemon.socket.parent_path()).permissions(), fs::perms::owner_all);
}

TEST_F(DaemonTest, ALinkInPlaceOfItsFolderIsNotTrusted) {
  fs::create_directory_symlink(home.path(), DaemonFolder());
  EXPECT_TRUE(IsAnothersFolder(DaemonFolder()));
  EXPECT_EQ(Call("echo"), std::nullopt);
  EXPECT_EQ(daemon.launches, 0);
}

TEST_F(DaemonTest, TheLogIsCapped) {
  CreateFolders(DaemonFolder());
  for (int count = 0; count < 200; ++count) WriteDaemonLog(daemon.socket, std::string(5000, 'x'));
  EXPECT_LE(fs::file_size(DaemonLogPath(DaemonFolder())), kMaxDaemonLogBytes);
  EXPECT_GT(fs::file_size(DaemonLogPath(DaemonFolder())), 0);
}

TEST(DaemonFolder, FollowsTheVariables) {
  const TempFolder folder;
  const ScopedEnv no_home("CARET_HOME", nullptr);
  const ScopedEnv state("XDG_STATE_HOME", "/state");
  const ScopedEnv runtime("XDG_RUNTIME_DIR", folder.path().c_str());
  EXPECT_EQ(DaemonFolder(), folder.path() / "caret");
  const ScopedEnv missing("XDG_RUNTIME_DIR", (folder.path() / "missing").c_str());
  EXPECT_EQ(DaemonFolder(), "/state/caret/run");
  const ScopedEnv home("CARET_HOME", "/home/x");
  EXPECT_EQ(DaemonFolder(), "/home/x/run");
}

}  // namespace
}  // namespace caret
