// What the commands that run a server share.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "base/interrupt.h"

namespace caret {

// Up to `wanted`, as far as the hard limit lets it. The usual soft limit is 1,024.
inline void AllowDescriptors(rlim_t wanted) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, wanted));
  setrlimit(RLIMIT_NOFILE, &limit);
}

inline void WaitForInterrupt() {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, InterruptToken(), [] { return false; });
}

}  // namespace caret
