#include "base/os/background.h"

#include <sched.h>
#include <unistd.h>

#include <future>
#include <string>

#include "base/folder.h"

#ifdef __linux__
#include <sys/syscall.h>
#endif

namespace caret {
namespace {

// POSIX has priorities only for whole processes, so elsewhere this does nothing.
void LowerThisThread() {
#ifdef __linux__
  const sched_param none{};
  sched_setscheduler(0, SCHED_IDLE, &none);
  constexpr int kWhoIsThread = 1;
  constexpr int kIdleClass = 3 << 13;
  syscall(SYS_ioprio_set, kWhoIsThread, 0, kIdleClass);
#endif
}

}  // namespace

void RunAtIdlePriority(const std::function<void()>& work) {
  std::async(std::launch::async, [&] {
    LowerThisThread();
    work();
  }).get();
}

bool IsOnBattery(const std::filesystem::path& root) {
  bool draining = false;
  for (const std::filesystem::path& folder : ListFolder(root / "sys/class/power_supply")) {
    if (FirstLineOf(folder / "scope") == "Device") continue;  // A mouse's or a headset's.
    if (FirstLineOf(folder / "type") == "Battery") {
      draining = draining || FirstLineOf(folder / "status") == "Discharging";
    } else if (FirstLineOf(folder / "online") == "1") {
      return false;
    }
  }
  return draining;
}

}  // namespace caret
