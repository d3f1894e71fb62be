#include "base/task_pile.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/os/machine.h"

namespace caret {

int TaskPile::DefaultThreads() { return std::clamp(static_cast<int>(AllowedCpus().size()), 1, 12); }

void TaskPile::Add(Task task) {
  const std::lock_guard lock(mutex_);
  if (failure_) return;
  tasks_.push_back(std::move(task));
  // A task's own thread will take the last that it adds.
  if (running_ > 0 && tasks_.size() > 1) CallForHelp();
}

void TaskPile::Run() {
  Work(0);
  for (std::thread& helper : helpers_) helper.join();
  helpers_.clear();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void TaskPile::CallForHelp() {
  if (running_ <= helpers_.size()) {
    changed_.notify_one();
  } else if (helpers_.size() + 1 < max_threads_) {
    try {
      helpers_.emplace_back(&TaskPile::Work, this, static_cast<int>(helpers_.size()) + 1);
    } catch (const std::system_error&) {
      max_threads_ = helpers_.size() + 1;
    }
  }
}

void TaskPile::Work(int thread) {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return !tasks_.empty() || running_ == 0; });
    if (tasks_.empty()) break;
    Task task = std::move(tasks_.back());
    tasks_.pop_back();
    ++running_;
    if (!tasks_.empty()) CallForHelp();
    lock.unlock();
    std::exception_ptr failure;
    try {
      task(thread);
    } catch (...) {
      failure = std::current_exception();
    }
    task = nullptr;
    lock.lock();
    --running_;
    if (failure && !failure_) {
      failure_ = failure;
      tasks_.clear();
    }
  }
  changed_.notify_all();
}

}  // namespace caret
