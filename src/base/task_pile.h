// Runs tasks that block on files and that find more tasks, as a walk of folders does.
//
// The newest task runs first, which keeps the pile small. A thread is started only when a task
// would otherwise wait, so a short chain of tasks costs none.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace caret {

class TaskPile {
 public:
  // `thread` is below the constructor's `threads`, and no two tasks that overlap share one.
  using Task = std::function<void(int thread)>;

  // The caller of Run() is thread 0. A limit of 0 means DefaultThreads().
  explicit TaskPile(int threads = 0) : max_threads_(threads > 0 ? threads : DefaultThreads()) {}

  // One for each CPU that we may run on, up to where the kernel's locks leave nothing to gain.
  static int DefaultThreads();

  size_t max_threads() const { return max_threads_; }

  // Before Run(), or from a task.
  void Add(Task task);

  // Returns when no task is left. If one throws, those not yet begun are dropped and Run() throws.
  void Run();

 private:
  void Work(int thread);
  void CallForHelp();

  size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Task> tasks_;
  std::vector<std::thread> helpers_;
  size_t running_ = 0;
  std::exception_ptr failure_;
};

}  // namespace caret
