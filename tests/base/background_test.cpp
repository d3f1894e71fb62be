#include "base/os/background.h"

#include <sched.h>

#include "support/support.h"

namespace caret {
namespace {

TEST(Background, IdlePriorityStaysWithTheWork) {
  const int before = sched_getscheduler(0);
  int inside = -1;
  RunAtIdlePriority([&] { inside = sched_getscheduler(0); });
  EXPECT_EQ(inside, SCHED_IDLE);
  EXPECT_EQ(sched_getscheduler(0), before);
  EXPECT_TRUE(
      Fails([] { RunAtIdlePriority([] { throw Error(Code::kIo, "lost"); }); }, Code::kIo, "lost"));
}

TEST(Background, OnlyTheMachinesOwnBatteryCounts) {
  const TempFolder root;
  const auto set = [&](const std::string& name, const char* value) {
    root.Write("sys/class/power_supply/" + name, std::string(value) + '\n');
  };
  EXPECT_FALSE(IsOnBattery(root.path()));
  set("mouse/type", "Battery");
  set("mouse/scope", "Device");
  set("mouse/status", "Discharging");
  EXPECT_FALSE(IsOnBattery(root.path()));
  set("BAT0/type", "Battery");
  set("BAT0/status", "Discharging");
  set("AC/type", "Mains");
  set("AC/online", "0");
  EXPECT_TRUE(IsOnBattery(root.path()));
  set("AC/online", "1");
  EXPECT_FALSE(IsOnBattery(root.path()));
}

}  // namespace
}  // namespace caret
