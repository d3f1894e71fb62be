#include "kernels/cuda/emulator/warps.h"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdint>
#include <map>
#include <vector>

namespace caret::cuda::emulator {
namespace {

namespace context = boost::context;

constexpr unsigned kLanes = 32;
constexpr size_t kStackBytes = size_t{128} << 10;

enum class State : uint8_t { kReady, kAtInstruction, kAtBarrier, kDone };

// Its fiber lasts as long as the process, and runs one kernel after another.
struct Thread {
  context::fiber fiber;
  context::fiber scheduler;
  State state = State::kDone;
  WarpInstruction instruction = nullptr;
  void* operands = nullptr;
};

struct Run {
  Machine machine;
  const std::function<void()>* kernel = nullptr;
  Thread* current = nullptr;
  bool backwards = false;
  std::string fault;
};

Run run;

void Yield(State state) {
  Thread& thread = *run.current;
  thread.state = state;
  thread.scheduler = std::move(thread.scheduler).resume();
}

void StartAfresh(Thread& thread) {
  thread.fiber = {std::allocator_arg, context::protected_fixedsize_stack(kStackBytes),
                  [&thread](context::fiber&& scheduler) -> context::fiber {
                    thread.scheduler = std::move(scheduler);
                    for (;;) {
                      (*run.kernel)();
                      Yield(State::kDone);
                    }
                  }};
}

std::span<Thread> Threads(unsigned count) {
  static auto& threads = *new std::array<Thread, 1024>;
  for (Thread& thread : std::span(threads).first(count)) {
    if (!thread.fiber || thread.state != State::kDone) StartAfresh(thread);
  }
  return std::span(threads).first(count);
}

unsigned InOrder(unsigned step, unsigned count) { return run.backwards ? count - 1 - step : step; }

// Until every lane is done or at a barrier.
void RunWarp(std::span<Thread> lanes, unsigned first_thread) {
  while (run.fault.empty()) {
    for (unsigned step = 0; step < kLanes; ++step) {
      const unsigned lane = InOrder(step, kLanes);
      if (lanes[lane].state != State::kReady) continue;
      position.thread = {first_thread + lane};
      run.current = &lanes[lane];
      lanes[lane].fiber = std::move(lanes[lane].fiber).resume();
    }
    const auto waiting = std::ranges::find(lanes, State::kAtInstruction, &Thread::state);
    if (waiting == lanes.end() || !run.fault.empty()) return;
    std::array<void*, kLanes> operands{};
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      if (lanes[lane].state != State::kAtInstruction ||
          lanes[lane].instruction != waiting->instruction) {
        run.fault = "the lanes of a warp parted ways around a warp-wide instruction";
        return;
      }
      operands[lane] = lanes[lane].operands;
    }
    waiting->instruction(operands);
    for (Thread& lane : lanes) lane.state = State::kReady;
  }
}

void RunBlock(std::span<Thread> threads) {
  const unsigned warps = threads.size() / kLanes;
  for (Thread& thread : threads) thread.state = State::kReady;
  while (true) {
    for (unsigned step = 0; step < warps; ++step) {
      const unsigned first = InOrder(step, warps) * kLanes;
      RunWarp(threads.subspan(first, kLanes), first);
    }
    const size_t waiting = std::ranges::count(threads, State::kAtBarrier, &Thread::state);
    if (waiting == 0 || !run.fault.empty()) return;
    if (waiting < threads.size()) {
      run.fault = "only some threads of a block reached a barrier";
      return;
    }
    for (Thread& thread : threads) thread.state = State::kReady;
  }
}

std::map<std::string, Kernel>& Kernels() {
  static std::map<std::string, Kernel> kernels;
  return kernels;
}

}  // namespace

Position position;

std::string RunGrid(const Machine& machine, Index grid_size, unsigned block_threads,
                    const std::function<void()>& kernel) {
  if (block_threads == 0 || block_threads > 1024 || block_threads % kLanes != 0) {
    return "a block must be from 1 to 32 whole warps";
  }
  run = {machine, &kernel, nullptr, !run.backwards};
  position.block_size = {block_threads, 1, 1};
  position.grid_size = grid_size;
  const std::span<Thread> threads = Threads(block_threads);
  const unsigned blocks = grid_size.x * grid_size.y * grid_size.z;
  const bool backwards = run.backwards;
  for (unsigned step = 0; step < blocks && run.fault.empty(); ++step) {
    const unsigned block = backwards ? blocks - 1 - step : step;
    position.block = {block % grid_size.x, block / grid_size.x % grid_size.y,
                      block / grid_size.x / grid_size.y};
    run.backwards = backwards != (step % 2 == 1);
    RunBlock(threads);
  }
  run.backwards = backwards;
  return run.fault;
}

const Machine& CurrentMachine() { return run.machine; }

void Converge(WarpInstruction instruction, void* operands) {
  run.current->instruction = instruction;
  run.current->operands = operands;
  Yield(State::kAtInstruction);
}

void Barrier() { Yield(State::kAtBarrier); }

void Trap(const char* reason) {
  run.fault = reason;
  for (;;) Yield(State::kAtBarrier);
}

bool Register(const Kernel& kernel) { return Kernels().emplace(kernel.name, kernel).second; }

const Kernel* FindKernel(const std::string& name) {
  const auto found = Kernels().find(name);
  return found == Kernels().end() ? nullptr : &found->second;
}

}  // namespace caret::cuda::emulator
