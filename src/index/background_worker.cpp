#include "index/background_worker.h"

#include <algorithm>
#include <utility>

namespace caret {
namespace {

using Clock = std::chrono::steady_clock;

// Lets a checkout or a formatter finish, and a question that follows a save do the work itself.
constexpr std::chrono::milliseconds kSettling{150};
constexpr std::chrono::seconds kLongestRest{10};

}  // namespace

BackgroundWorker::BackgroundWorker(Pass pass)
    : pass_(std::move(pass)), thread_([this] { Work(); }) {}

void BackgroundWorker::End() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
    stop_pass_.request_stop();
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void BackgroundWorker::Wake() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(wanted_, true)) changed_.notify_all();
}

bool BackgroundWorker::busy() const {
  const std::lock_guard lock(mutex_);
  return wanted_ || running_;
}

void BackgroundWorker::Work() {
  std::unique_lock lock(mutex_);
  Again again;
  Clock::time_point rested_at;
  const auto ending = [&] { return ending_; };
  const auto called = [&] { return ending_ || wanted_; };
  while (true) {
    if (again) {
      changed_.wait_for(lock, *again, called);
    } else {
      changed_.wait(lock, called);
      changed_.wait_until(lock, std::max(rested_at, Clock::now() + kSettling), ending);
    }
    changed_.wait(lock, [&] { return ending_ || preceding_ == 0; });
    if (ending_) return;

    wanted_ = false;
    running_ = true;
    stop_pass_ = {};
    const std::stop_token stop = stop_pass_.get_token();
    const Clock::time_point start = Clock::now();
    lock.unlock();
    again = pass_(stop);
    lock.lock();
    running_ = false;
    wanted_ = wanted_ || stop.stop_requested() || again == std::chrono::milliseconds(0);
    rested_at = Clock::now() + std::min<Clock::duration>(4 * (Clock::now() - start), kLongestRest);
    if (stop.stop_requested()) rested_at = {};
    if (wanted_ && again != std::chrono::milliseconds(0)) again.reset();
  }
}

BackgroundWorker::Precedence::Precedence(BackgroundWorker* worker) : worker_(worker) {
  if (worker_ == nullptr) return;
  const std::lock_guard lock(worker_->mutex_);
  ++worker_->preceding_;
  worker_->stop_pass_.request_stop();
}

BackgroundWorker::Precedence::~Precedence() {
  if (worker_ == nullptr) return;
  const std::lock_guard lock(worker_->mutex_);
  --worker_->preceding_;
  worker_->changed_.notify_all();
}

}  // namespace caret
