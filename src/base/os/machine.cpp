#include "base/os/machine.h"

#include <fmt/core.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <set>
#include <sstream>
#include <string>

#include "base/folder.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

// Empty if the file is missing.
// 0 if the file is missing, or says "max".
int64_t FirstNumber(const fs::path& path) {
  return std::strtoll(FirstLineOf(path).c_str(), nullptr, 10);
}

// Linux writes sets of CPUs as "0-3,8".
bool ListHolds(const std::string& list, int cpu) {
  std::istringstream ranges(list);
  for (std::string range; std::getline(ranges, range, ',');) {
    char* rest = nullptr;
    const int64_t first = std::strtoll(range.c_str(), &rest, 10);
    const int64_t last = *rest == '-' ? std::strtoll(rest + 1, nullptr, 10) : first;
    if (first <= cpu && cpu <= last) return true;
  }
  return false;
}

// The folders of our control group and all above it, for cgroup v2 and for v1's `controller`.
std::vector<fs::path> ControlGroups(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const size_t names_at = line.find(':') + 1;
    const size_t names_end = line.find(':', names_at);
    if (names_end == std::string::npos) continue;
    const std::string names = line.substr(names_at, names_end - names_at);
    const bool ours = ("," + names + ",").find("," + controller + ",") != std::string::npos;
    if (!names.empty() && !ours) continue;
    folders.push_back(root / "sys/fs/cgroup" / names);
    for (const fs::path& part : fs::path(line.substr(names_end + 1)).relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

// madvise wants whole pages.
void Advise(std::span<const std::byte> mapped, int advice) {
  const size_t skew = reinterpret_cast<uintptr_t>(mapped.data()) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<std::byte*>(mapped.data()) - skew, mapped.size() + skew, advice);
}

}  // namespace

std::vector<int> PerformanceCpus(std::span<const int> allowed, const fs::path& root) {
  const auto folder = [&](int cpu) {
    return root / fmt::format("sys/devices/system/cpu/cpu{}", cpu);
  };
  // Intel lists its efficiency cores; Arm gives each core a capacity.
  const std::string efficient = FirstLineOf(root / "sys/devices/cpu_atom/cpus");
  const auto speed = [&](int cpu) -> int64_t {
    if (!efficient.empty()) return ListHolds(efficient, cpu) ? 1 : 2;
    return FirstNumber(folder(cpu) / "cpu_capacity");
  };
  int64_t best = 0;
  for (const int cpu : allowed) best = std::max(best, speed(cpu));

  std::vector<int> cpus;
  std::set<std::string> cores;
  for (const int cpu : allowed) {
    if (speed(cpu) * 10 < best * 7) continue;
    const std::string siblings = FirstLineOf(folder(cpu) / "topology/thread_siblings_list");
    if (siblings.empty() || cores.insert(siblings).second) cpus.push_back(cpu);
  }
  return cpus;
}

std::vector<int> AllowedCpus() {
  std::vector<int> cpus;
#ifdef __linux__
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) {
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
    }
    return cpus;
  }
#endif
  cpus.resize(std::max<int64_t>(1, sysconf(_SC_NPROCESSORS_ONLN)));
  std::iota(cpus.begin(), cpus.end(), 0);
  return cpus;
}

int CpuQuota(const fs::path& root) {
  int tightest = 0;
  for (const fs::path& group : ControlGroups(root, "cpu")) {
    int64_t quota = FirstNumber(group / "cpu.cfs_quota_us");
    int64_t period = FirstNumber(group / "cpu.cfs_period_us");
    std::istringstream(FirstLineOf(group / "cpu.max")) >> quota >> period;
    if (quota <= 0 || period <= 0) continue;
    const auto cpus = static_cast<int>((quota + period - 1) / period);
    if (tightest == 0 || cpus < tightest) tightest = cpus;
  }
  return tightest;
}

int DefaultThreadCount() {
  const auto cores = static_cast<int>(PerformanceCpus(AllowedCpus()).size());
  const int quota = CpuQuota();
  return quota > 0 ? std::min(cores, quota) : cores;
}

void RunOn([[maybe_unused]] std::span<const int> cpus) {
#ifdef __linux__
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int cpu : cpus) CPU_SET(cpu, &mask);
  sched_setaffinity(0, sizeof mask, &mask);
#endif
}

uint64_t MemoryLimitBytes(const fs::path& root) {
  int64_t limit = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const fs::path& group : ControlGroups(root, "memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (const int64_t bytes = FirstNumber(group / name); bytes > 0) {
        limit = std::min(limit, bytes);
      }
    }
  }
  return limit;
}

void AdviseHot(std::span<const std::byte> mapped) {
#ifdef MADV_HUGEPAGE
  Advise(mapped, MADV_HUGEPAGE);
#else
  Advise(mapped, MADV_WILLNEED);
#endif
}

void AdviseDone(std::span<const std::byte> mapped) { Advise(mapped, MADV_DONTNEED); }

}  // namespace caret
