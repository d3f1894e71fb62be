// What TLS changes in the server's waiting. tests/e2e/test_tls.py has the protocol's own tests.
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdlib>
#include <latch>
#include <thread>

#include "base/http_client.h"
#include "serve/http/server.h"
#include "support/support.h"

namespace caret {
namespace {

struct Mirror : HttpHandler {
  void Handle(HttpExchange& exchange) override {
    if (exchange.request().path != "/work") return exchange.Send({.body = exchange.ReadBody()});
    const std::stop_callback on_stop(exchange.stop_token(), [&] { stopped.count_down(); });
    working.count_down();
    stopped.wait();
  }
  HttpResponse Explain(const HttpError& error) override { return {error.status, error.what()}; }

  std::latch working{1};
  std::latch stopped{1};
};

TlsIdentity SelfSigned(const std::filesystem::path& folder) {
  const std::string command = fmt::format(
      "cd '{}' && openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key -out cert "
      "-addext subjectAltName=IP:127.0.0.1 2>log",
      folder.native());
  EXPECT_EQ(std::system(command.c_str()), 0);
  return {folder / "cert", folder / "key"};
}

class TlsTest : public testing::Test {
 protected:
  // The status, and the body if that is 200.
  std::string Post(const char* path, std::string_view body, const std::stop_token& stop = {}) {
    ClientRequest request{.url = listener.url() + path, .authorities_file = folder.path() / "cert"};
    std::string reply;
    const auto take = [&](std::string_view piece) { return !reply.append(piece).empty(); };
    const int status = HttpClient().Post(request, body, take, stop).status;
    return std::to_string(status) + reply;
  }

  Socket BeginHandshake() {
    Descriptor descriptor(socket(AF_INET, SOCK_STREAM, 0));
    const sockaddr_in address{AF_INET, htons(listener.port()), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(
        connect(descriptor.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    Socket client(std::move(descriptor), never);
    EXPECT_TRUE(client.Write("\x16\x03\x01", Later()));
    return client;
  }

  static Deadline Later() { return Deadline::clock::now() + std::chrono::seconds(20); }

  TempFolder folder;
  Bell never;
  Listener listener{"127.0.0.1", 0, SelfSigned(folder.path())};
  Mirror mirror;
};

TEST_F(TlsTest, CarriesLongBodiesBothWays) {
  const HttpServer server(listener, mirror);
  std::string body;
  for (int number = 0; number < 500'000; ++number) body += std::to_string(number);
  EXPECT_TRUE(Post("/", body) == "200" + body);
}

TEST_F(TlsTest, AStalledHandshakeIsDropped) {
  const HttpServer server(listener, mirror, {.patience = std::chrono::milliseconds(50)});
  std::string reply;
  EXPECT_EQ(BeginHandshake().Read(reply, Later()), Socket::Outcome::kClosed);
}

TEST_F(TlsTest, AStalledHandshakeHoldsUpNeitherOthersNorTheShutdown) {
  Socket stalled = BeginHandshake();
  {
    const HttpServer server(listener, mirror, {.patience = std::chrono::hours(1)});
    EXPECT_EQ(Post("/", "hi"), "200hi");
  }
  std::string reply;
  EXPECT_EQ(stalled.Read(reply, Later()), Socket::Outcome::kClosed);
}

TEST_F(TlsTest, OneClientTooManyIsToldSo) {
  const HttpServer server(listener, mirror, {.connections = 1});
  const Socket first = BeginHandshake();
  EXPECT_EQ(Post("/", "hi"), "503");
}

TEST_F(TlsTest, WorkStopsWhenTheClientLeaves) {
  const HttpServer server(listener, mirror);
  {
    const std::jthread client([&](const std::stop_token& stop) {
      EXPECT_TRUE(Fails([&] { Post("/work", "", stop); }, Code::kInterrupted, ""));
    });
    mirror.working.wait();
    EXPECT_FALSE(mirror.stopped.try_wait());
  }
  mirror.stopped.wait();
}

}  // namespace
}  // namespace caret
