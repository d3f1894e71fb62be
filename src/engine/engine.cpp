#include "engine/engine.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "engine/backend.h"
#include "engine/core_turns.h"
#include "engine/scheduler.h"
#include "kernels/isa.h"

namespace caret {
namespace {

// While another engine has the cores, this is how soon a cancelled request ends.
constexpr auto kTurnWait = std::chrono::milliseconds(20);

}  // namespace

class Engine::Impl {
 public:
  Impl(const Weights& weights, const Tokenizer& tokenizer, const EngineOptions& options)
      : kernels_(KernelsFor(options.isa.empty() ? ChosenIsa() : options.isa)),
        pool_(options.threads),
        backend_(OpenBackend(weights, options, kernels_, pool_)),
        setting_{kernels_, tokenizer, weights.config.vocab_size, backend_.plan.context_length},
        cache_(std::move(backend_.pages), backend_.plan.pages),
        scheduler_(*backend_.pass, cache_, backend_.batch_tokens, ExpertLoadOf(weights)),
        stats_{.kv_budget_bytes = backend_.plan.pages * backend_.plan.page_bytes},
        thread_([this](const std::stop_token& stop) { Run(stop); }) {}

  const Sequence::Setting& setting() const { return setting_; }
  const std::string& placement() const { return backend_.placement; }

  void Submit(std::unique_ptr<Sequence> sequence) {
    const std::scoped_lock lock(mutex_);
    arrivals_.push_back(std::move(sequence));
    arrived_.notify_one();
    seat_.Nudge();
  }

  EngineStats stats() const {
    const std::scoped_lock lock(mutex_);
    EngineStats stats = stats_;
    stats.waiting += static_cast<int>(arrivals_.size());
    return stats;
  }

 private:
  void Run(const std::stop_token& stop) {
    pool_.AdoptCaller();
    while (Admit(stop)) {
      if (seat_.Take(scheduler_.priority(), kTurnWait)) {
        scheduler_.Step([this](Priority /*running*/) { return Overtaken() || seat_.Outranked(); });
        seat_.Pass();
      }
      scheduler_.Retire([this](int running, int waiting) { Publish(running, waiting); });
      if (scheduler_.idle()) seat_.Leave();
    }
  }

  // Waits until there is work. False when it is time to stop.
  bool Admit(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait(lock, stop, [this] { return !arrivals_.empty() || !scheduler_.idle(); })) {
      return false;
    }
    stats_.waiting += static_cast<int>(arrivals_.size());
    for (auto& sequence : arrivals_) scheduler_.Add(std::move(sequence));
    arrivals_.clear();
    return true;
  }

  bool Overtaken() const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(arrivals_, [&](const auto& sequence) {
      return scheduler_.WouldYieldTo(sequence->options());
    });
  }

  void Publish(int running, int waiting) {
    const std::scoped_lock lock(mutex_);
    stats_.running = running;
    stats_.waiting = waiting;
    stats_.computed_tokens = scheduler_.computed_tokens();
    stats_.kv_active_bytes = cache_.leased_pages() * backend_.plan.page_bytes;
    stats_.kv_resident_bytes = cache_.resident_pages() * backend_.plan.page_bytes;
  }

  const Kernels& kernels_;
  ThreadPool pool_;
  DeviceBackend backend_;
  Sequence::Setting setting_;
  KvCache cache_;
  Scheduler scheduler_;
  CoreTurns::Seat seat_{CoreTurns::OfProcess()};

  mutable std::mutex mutex_;  // Guards the two below.
  std::vector<std::unique_ptr<Sequence>> arrivals_;
  EngineStats stats_;
  std::condition_variable_any arrived_;
  std::jthread thread_;
};

Engine::Engine(const Weights& weights, const Tokenizer& tokenizer, const EngineOptions& options)
    : impl_(std::make_unique<Impl>(weights, tokenizer, options)) {}

Engine::~Engine() = default;

Completion Engine::Generate(std::span<const Token> prompt, std::span<const Token> draft,
                            const GenerationOptions& options, const OnDelta& on_delta,
                            const std::stop_token& stop) {
  auto sequence = std::make_unique<Sequence>(impl_->setting(), prompt, draft, options);
  const std::shared_ptr<Mailbox> mailbox = sequence->mailbox();
  const std::stop_callback on_stop(stop, [&] { mailbox->Cancel(); });
  impl_->Submit(std::move(sequence));
  try {
    return mailbox->Read(on_delta);
  } catch (...) {
    mailbox->Cancel();
    throw;
  }
}

int Engine::context_length() const { return impl_->setting().context_length; }

int Engine::vocabulary_size() const { return impl_->setting().vocab_size; }

const std::string& Engine::placement() const { return impl_->placement(); }

EngineStats Engine::stats() const { return impl_->stats(); }

}  // namespace caret
