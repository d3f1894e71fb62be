#include "protocol/json_rpc.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "base/file.h"
#include "protocol/channel.h"
#include "support/support.h"

namespace caret {
namespace {

using Kind = RpcMessage::Kind;
using std::chrono::milliseconds;

TEST(JsonRpc, WritesWhatItReads) {
  const std::vector<std::pair<Kind, std::string>> messages = {
      {Kind::kRequest, R"({"jsonrpc":"2.0","id":-7,"method":"a","params":{"b":["\n"]}})"},
      {Kind::kRequest, R"({"jsonrpc":"2.0","id":"7","method":"a"})"},
      {Kind::kNotification, R"({"jsonrpc":"2.0","method":"$/a","params":[1]})"},
      {Kind::kResult, R"({"jsonrpc":"2.0","id":1,"result":null})"},
      {Kind::kResult, R"({"jsonrpc":"2.0","id":1,"result":false})"},
      {Kind::kError, R"({"jsonrpc":"2.0","id":null,"error":{"code":-1,"message":"m","data":2}})"}};
  for (const auto& [kind, body] : messages) {
    const RpcMessage message = ParseRpcMessage({body, "\xff"});
    EXPECT_EQ(message.kind, kind) << body;
    EXPECT_EQ(FormatRpcMessage(message), (RpcFrame{body, "\xff"}));
  }
}

TEST(JsonRpc, NamesWhatIsWrong) {
  const std::vector<std::tuple<std::string, int, std::string>> faults = {
      {"", kRpcParseError, "not valid JSON"},
      {"{\"a\":\"\xff\"}", kRpcParseError, "not valid JSON"},
      {"1e999", kRpcParseError, "not valid JSON"},
      {std::string(1'000'000, '['), kRpcParseError, "nested more than 128"},
      {"[]", kRpcInvalidRequest, "batches"},
      {"3", kRpcInvalidRequest, "object"},
      {R"({"id":1,"method":"a"})", kRpcInvalidRequest, "'jsonrpc'"},
      {R"({"jsonrpc":"2.0","id":[],"method":"a"})", kRpcInvalidRequest, "'id'"},
      {R"({"jsonrpc":"2.0","id":1,"method":3})", kRpcInvalidRequest, "'method'"},
      {R"({"jsonrpc":"2.0","method":"a","params":3})", kRpcInvalidRequest, "'params'"},
      {R"({"jsonrpc":"2.0","id":1,"error":"no"})", kRpcInvalidRequest, "'error'"},
      {R"({"jsonrpc":"2.0","id":1})", kRpcInvalidRequest, "'result'"}};
  for (const auto& [body, code, complaint] : faults) {
    const RpcMessage refusal = ParseRpcMessage({body});
    EXPECT_EQ(refusal.kind, Kind::kUnreadable) << complaint;
    EXPECT_EQ(refusal.error_code, code) << complaint;
    EXPECT_NE(refusal.error_text.find(complaint), std::string::npos) << refusal.error_text;
    EXPECT_EQ(ParseRpcMessage(FormatRpcMessage(refusal)).kind, Kind::kError);
  }
  EXPECT_EQ(ParseRpcMessage({R"({"id":4,"method":"a"})"}).id, RpcId(4));
}

TEST(JsonRpc, BracketsInAStringAreNotDepth) {
  const std::string name = "\\\"" + std::string(500, '[');
  EXPECT_EQ(ParseRpcMessage({R"({"jsonrpc":"2.0","method":")" + name + "\"}"}).kind,
            Kind::kNotification);
}

TEST(JsonRpc, AnErrorKeepsItsCode) {
  for (const Code code : {Code::kBadInput, Code::kContextOverflow, Code::kInterrupted}) {
    EXPECT_EQ(CodeOfRpc(RpcCodeOf(code)), code);
  }
  EXPECT_EQ(CodeOfRpc(kRpcInternalError), Code::kIo);
}

TEST(RpcChannel, GoesOnAfterNonsenseOnAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const Descriptor input(ends[0]);
  Descriptor output(ends[1]);
  RpcChannel channel(input.get(), output.get());
  WriteAll(output, "hello\r\n\r\n", "the pipe");
  ASSERT_TRUE(channel.Send({.method = "a"}));
  output = Descriptor();
  EXPECT_EQ(channel.Receive()->kind, Kind::kUnreadable);
  EXPECT_EQ(channel.Receive()->method, "a");
  EXPECT_FALSE(channel.Receive());
  EXPECT_FALSE(channel.timed_out());
}

class RpcOverSockets : public testing::Test {
 protected:
  static std::array<Descriptor, 2> Pair() {
    std::array<int, 2> numbers{};
    socketpair(AF_UNIX, SOCK_STREAM, 0, numbers.data());
    return {Descriptor(numbers[0]), Descriptor(numbers[1])};
  }

  std::array<Descriptor, 2> ends = Pair();
  RpcChannel ours{ends[0].get(), ends[0].get()};
  RpcChannel theirs{ends[1].get(), ends[1].get()};
  const std::string large = std::string(3 << 20, '\xff');
};

TEST_F(RpcOverSockets, SendersDoNotMixTheirBytes) {
  const auto send = [&] { ours.Send({.method = "a", .attachment = large}); };
  const std::jthread one(send);
  const std::jthread other(send);
  EXPECT_TRUE(theirs.Receive()->attachment == large);
  EXPECT_TRUE(theirs.Receive()->attachment == large);
}

TEST_F(RpcOverSockets, PatienceEndsAWaitInEitherDirection) {
  EXPECT_FALSE(theirs.Receive(milliseconds(1)));
  EXPECT_TRUE(theirs.timed_out());
  EXPECT_FALSE(ours.Send({.method = "a", .attachment = large}, milliseconds(1)));
  EXPECT_TRUE(ours.timed_out());
}

TEST_F(RpcOverSockets, OffersToAPeerThatDoesNotReadAreDroppedWhole) {
  for (int count = 0; count < 5000; ++count) ours.Offer({.method = "a"});
  int received = 0;
  for (; const auto message = theirs.Receive(milliseconds(0)); ++received) {
    ASSERT_EQ(message->method, "a");
  }
  EXPECT_GT(received, 0);
  EXPECT_LT(received, 5000);
}

}  // namespace
}  // namespace caret
