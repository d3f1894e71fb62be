#include "serve/daemon/model_daemon.h"

#include <sys/resource.h>

#include <utility>

#include "base/environment.h"
#include "base/interrupt.h"
#include "base/os/machine.h"
#include "kernels/cuda/driver.h"
#include "kernels/isa.h"
#include "models/usage_log.h"
#include "protocol/binary.h"
#include "serve/daemon/launch.h"
#include "serve/daemon/model_pool.h"
#include "serve/daemon/resumed_answer.h"

namespace caret {
namespace {

// Each request has the ModelOrder, and then its own part.
constexpr std::string_view kOpen = "model/open";
constexpr std::string_view kCount = "model/count";
constexpr std::string_view kGenerate = "model/generate";  // A piece: whether it is first; a Delta.

// Doing without costs a second copy of the model's cache, and a fight for the cores.
constexpr std::chrono::milliseconds kPatience(5000);

class Models : public DaemonService {
 public:
  explicit Models(uint64_t budget_bytes) : pool_(budget_bytes) {}

  std::optional<std::string> Answer(std::string_view method, std::string_view request,
                                    DaemonCaller& caller) override {
    const auto [order, question] = AllFromBinary<ModelOrder, std::string>(request);
    // In a container, the same path may be another file.
    if (method == kOpen && order.stamp != StampOfModel(order.path)) return std::nullopt;
    const std::shared_ptr<LocalModel> model = pool_.Get(order, caller, caller.stop());
    if (method == kOpen) return ToBinary(model->context_length(), model->tab_style());
    if (method == kCount) return ToBinary(model->CountTokens(question));
    if (method != kGenerate) return std::nullopt;

    Request asked;
    std::tie(asked.prompt, asked.draft, asked.options) =
        AllFromBinary<Prompt, decltype(asked.draft), GenerationOptions>(question);
    bool first = true;
    bool is_cut = false;
    // A cancelled answer ends with what was held back, such as half a character. The attempt that
    // goes on with it would spell that otherwise.
    const auto send = [&](const Delta& delta) {
      is_cut = caller.stop().stop_requested();
      if (!is_cut) caller.SendPiece(ToBinary(std::exchange(first, false), delta));
    };
    Completion completion = model->Generate(asked, send, caller.stop());
    if (is_cut) completion.finish = Finish::kCancelled;
    usage_.Record("", completion.usage);
    return ToBinary(completion);
  }

  Activity Tend(std::chrono::milliseconds idle_time) override {
    pool_.Trim(idle_time);
    return Activity::kIdle;
  }

  std::vector<std::string> Holds() const override { return pool_.Describe(); }

 private:
  ModelPool pool_;
  UsageLog usage_{StateFolder()};
};

class DaemonModel : public Model {
 public:
  DaemonModel(DaemonAddress address, ModelOrder order)
      : client_(std::move(address)), order_(std::move(order)) {}

  bool Open(Progress& progress, const std::stop_token& stop) {
    const std::optional<std::string> answer = Ask(kOpen, "", progress, stop);
    if (answer) std::tie(context_length_, tab_style_) = AllFromBinary<int, TabStyle>(*answer);
    return answer.has_value();
  }

  std::string name() const override { return order_.name; }
  int context_length() const override { return context_length_; }
  TabStyle tab_style() const override { return tab_style_; }
  bool is_local() const override { return true; }

  int CountTokens(std::string_view text) const override {
    Progress none;
    const auto answer = Ask(kCount, std::string(text), none, InterruptToken());
    return answer ? FromBinary<int>(*answer) : Own().CountTokens(text);
  }

  Completion Generate(const Request& request, const OnDelta& on_delta,
                      const std::stop_token& stop) override {
    ResumedAnswer said(on_delta, request.on_restart);
    const auto take = [&](std::string_view piece) {
      auto [first, delta] = AllFromBinary<bool, Delta>(piece);
      if (first) said.BeginAgain();
      said.Add(std::move(delta));
    };
    try {
      Progress none;
      const std::string question = ToBinary(request.prompt, request.draft, request.options);
      if (const auto answer = Ask(kGenerate, question, none, stop, take)) {
        return said.Ended(FromBinary<Completion>(*answer));
      }
    } catch (const Error& error) {
      if (error.code() != Code::kInterrupted || !stop.stop_requested()) throw;
      return said.Ended({.finish = Finish::kCancelled});
    }
    said.BeginAgain();
    return said.Ended(Own().Generate(request, [&](const Delta& delta) { said.Add(delta); }, stop));
  }

 private:
  std::optional<std::string> Ask(std::string_view method, const std::string& question,
                                 Progress& progress, const std::stop_token& stop,
                                 const DaemonClient::OnPiece& on_piece = {}) const {
    if (const std::scoped_lock lock(mutex_); own_) return std::nullopt;
    return client_.Call(method, ToBinary(order_, question), progress, stop, on_piece);
  }

  // Once it is loaded, it serves all later requests.
  LocalModel& Own() const {
    const std::scoped_lock lock(mutex_);
    Progress none;
    if (!own_) own_ = std::make_unique<LocalModel>(order_.name, order_.path, order_.options, none);
    return *own_;
  }

  mutable DaemonClient client_;
  const ModelOrder order_;
  int context_length_ = 0;
  TabStyle tab_style_ = TabStyle::kPrefix;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<LocalModel> own_;
};

}  // namespace

std::unique_ptr<DaemonService> ModelService(uint64_t budget_bytes) {
  return std::make_unique<Models>(budget_bytes);
}

DaemonAddress ModelDaemonAddress() {
  const std::filesystem::path socket = DaemonSocketFor(
      "models", ToBinary(CacheFolder().lexically_normal().native(), AllowedCpus(), CpuQuota(),
                         MemoryLimitBytes(), getpriority(PRIO_PROCESS, 0), cuda::GpuVariables()));
  return {socket, [=] { return LaunchDaemon(socket, {}); }, kPatience};
}

std::unique_ptr<Model> ModelByDaemon(DaemonAddress address, std::string name,
                                     const std::filesystem::path& path, LocalModelOptions options,
                                     Progress& progress, const std::stop_token& stop) {
  if (options.engine.isa.empty()) options.engine.isa = ChosenIsa();
  auto model = std::make_unique<DaemonModel>(
      std::move(address),
      ModelOrder{name, std::filesystem::absolute(path), StampOfModel(path), options});
  if (model->Open(progress, stop)) return model;
  return std::make_unique<LocalModel>(std::move(name), path, options, progress);
}

}  // namespace caret
