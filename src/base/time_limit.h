// A stop token that is set when another is, or when some time has passed. It costs a thread.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

namespace caret {

class TimeLimit {
 public:
  TimeLimit(std::chrono::milliseconds time, const std::stop_token& stop)
      : relay_(stop, [this] { source_.request_stop(); }),
        timer_([this, time](const std::stop_token& ended) {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any().wait_for(lock, ended, time, [] { return false; });
          source_.request_stop();
        }) {}

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::stop_callback<std::function<void()>> relay_;
  std::jthread timer_;
};

}  // namespace caret
