// What the commands that run a server share.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "base/environment.h"
#include "base/error.h"
#include "base/interrupt.h"

namespace caret {

// Up to `wanted`, as far as the hard limit lets it. The usual soft limit is 1,024.
inline void AllowDescriptors(rlim_t wanted) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, wanted));
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Empty if there is none.
inline std::string ChooseKey(const std::string& flag, const char* variable, std::string_view kind) {
  std::string key = flag.empty() ? GetEnv(variable).value_or("") : flag;
  if (std::ranges::any_of(key, [](uint8_t c) { return c <= ' ' || c > '~'; })) {
    throw Error(Code::kBadInput,
                "the {} key holds a space, a line break or a character outside ASCII, which "
                "clients cannot send",
                kind);
  }
  return key;
}

inline void WaitForInterrupt() {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, InterruptToken(), [] { return false; });
}

}  // namespace caret
