#include "base/file_stamp.h"

#include <algorithm>
#include <ctime>

namespace caret {
namespace {

constexpr int64_t kSecondNs = 1'000'000'000;

int64_t Nanoseconds(const timespec& time) {
  // A file may be dated beyond the years that 64 bits of nanoseconds reach.
  constexpr int64_t kMaxSeconds = INT64_MAX / kSecondNs - 1;
  return std::clamp<int64_t>(time.tv_sec, -kMaxSeconds, kMaxSeconds) * kSecondNs + time.tv_nsec;
}

}  // namespace

FileStamp StampOf(const struct stat& status) {
  return {static_cast<uint64_t>(status.st_size), Nanoseconds(status.st_mtim),
          Nanoseconds(status.st_ctim), status.st_ino};
}

int64_t StampClockNs() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return Nanoseconds(now);
}

bool IsRacy(const FileStamp& stamp, int64_t now_ns) {
  // A kernel's clock ticks every 16 ms at the slowest. A round time is the sign of a file system
  // that keeps less: FAT has ticks of two seconds.
  constexpr int64_t kFineTickNs = 20'000'000;
  const bool round = stamp.changed_ns % (kSecondNs / 100) == 0;
  const int64_t tick_ns = kFineTickNs + (round ? 2 * kSecondNs : 0);
  // Some file systems never move the time of change. That of modification can be set to anything.
  return stamp.changed_ns > now_ns - tick_ns ||
         (stamp.modified_ns > now_ns - tick_ns && stamp.modified_ns < now_ns + tick_ns);
}

}  // namespace caret
