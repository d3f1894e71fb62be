// What a daemon adds to a request: daemon_bench [MODEL]
//
// The daemon is a child process. Its index is scripted, so these are the costs of the way alone.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "protocol/binary.h"
#include "serve/daemon/control.h"
#include "serve/daemon/model_daemon.h"

namespace caret {
namespace {

using Clock = std::chrono::steady_clock;
using Paths = std::vector<std::string>;

class BenchService : public DaemonService {
 public:
  BenchService() {
    for (int count = 0; count < 80'000; ++count) {
      paths_.push_back(fmt::format("drivers/net/ethernet/vendor/file{}.c", count));
    }
  }

  std::optional<std::string> Answer(std::string_view method, std::string_view request,
                                    DaemonCaller& caller) override {
    if (method == "nothing") return "";
    return method == "paths" ? ToBinary(paths_) : models_->Answer(method, request, caller);
  }
  Activity Tend(std::chrono::milliseconds /*idle_time*/) override { return Activity::kIdle; }
  Paths Holds() const override { return {}; }

 private:
  Paths paths_;
  std::unique_ptr<DaemonService> models_ = ModelService(uint64_t{1} << 32);
};

void Time(std::string_view label, int runs, const std::function<void()>& run) {
  std::vector<double> times(runs);
  for (double& microseconds : times) {
    const Clock::time_point start = Clock::now();
    run();
    microseconds = std::chrono::duration<double, std::micro>(Clock::now() - start).count();
  }
  std::ranges::sort(times);
  fmt::print("{:<44} median {:>6.0f} us, 90% {:>6.0f} us\n", label, times[runs / 2],
             times[runs * 9 / 10]);
}

void Measure(const DaemonAddress& address, const char* model_path) {
  Progress none;
  DaemonClient kept(address);
  Time("connect, handshake and a request", 500,
       [&] { DaemonClient(address).Call("nothing", "", none, {}).value(); });
  Time("a further request", 500, [&] { kept.Call("nothing", "", none, {}).value(); });
  Time("80,000 paths, encoded, sent and decoded", 30,
       [&] { FromBinary<Paths>(kept.Call("paths", "", none, {}).value()); });
  if (model_path == nullptr) return;

  const auto shared = [&] { return ModelByDaemon(address, "", model_path, {}, none, {}); };
  const auto own = [&] {
    return std::make_unique<LocalModel>("", model_path, LocalModelOptions(), none);
  };
  std::string text;
  while (text.size() < 1000) text += "def subtotal(items):\n    return sum(items)\n";
  for (const auto& [where, open] :
       {std::pair<const char*, std::function<std::unique_ptr<Model>()>>("in the daemon", shared),
        {"in this process", own}}) {
    const std::unique_ptr<Model> model = open();
    Time(fmt::format("open a model {}", where), 10, open);
    Time(fmt::format("count the tokens of 1 kB {}", where), 500, [&] { model->CountTokens(text); });
    const Request request = {.prompt = "def",
                             .options = {.max_tokens = 32, .ignore_eos = true, .speculate = false}};
    Time(fmt::format("stream 32 tokens {}", where), 7,
         [&] { model->Generate(request, [](const Delta&) {}, {}); });
  }
}

}  // namespace
}  // namespace caret

int main(int argc, char** argv) {
  using namespace caret;
  const std::filesystem::path socket = DaemonSocketFor("bench", std::to_string(getpid()));
  {
    DaemonClaim claim = ClaimDaemonSocket(socket).value();
    if (fork() == 0) {
      BenchService service;
      DaemonServer(socket, std::move(claim), std::chrono::seconds(60)).Serve(service, {});
      std::_Exit(0);
    }
  }
  Measure({socket, [] { return false; }}, argc > 1 ? argv[1] : nullptr);
  StopDaemon({socket});
  wait(nullptr);
}
