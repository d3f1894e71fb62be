// Doing work that nobody waits for without being felt.
#pragma once

#include <filesystem>
#include <functional>

namespace caret {

// Runs `work` on a new thread that gets only the CPU and disk time which nobody else wants, as do
// the threads that it starts. Returns, or throws, as `work` does. On a busy machine that thread may
// stall for long, so it should hold no lock that others need.
void RunAtIdlePriority(const std::function<void()>& work);

// Whether the machine is draining its own battery. False where it cannot be told. `root` is for
// tests.
bool IsOnBattery(const std::filesystem::path& root = "/");

}  // namespace caret
