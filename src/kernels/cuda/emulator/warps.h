// emulator/: runs CUDA kernels on the CPU, from their own source, behind the driver's interface.
//
// Each thread of a block is a fiber. A warp runs until all its lanes stand at one warp-wide
// instruction, which is then carried out for all of them; and on, until all stand at a barrier.
// Only then does the next warp start. Lanes, warps and blocks go now forwards and now backwards, so
// a kernel that lacks a barrier gives wrong answers here too. Lanes that part ways around a
// warp-wide instruction are an error.
//
// It checks what a kernel computes, not how fast, and not that nvcc agrees with g++.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <string>

namespace caret::cuda::emulator {

struct Index {
  unsigned x = 0, y = 0, z = 0;
};

struct Position {
  Index thread, block, block_size, grid_size;
};

struct Machine {
  int architecture = 90;
  bool has_faulty_shuffles = false;  // For the test that a wrong GPU is refused.
};

// Runs kernel() as every thread of a grid. Returns what was wrong with the kernel, if anything.
// One call at a time in a process.
std::string RunGrid(const Machine& machine, Index grid_size, unsigned block_threads,
                    const std::function<void()>& kernel);

// The rest is for builtins.h, inside a kernel.
extern Position position;
const Machine& CurrentMachine();

// Given what each lane brought, in the order of the lanes.
using WarpInstruction = void (*)(std::span<void* const, 32> operands);
void Converge(WarpInstruction instruction, void* operands);
void Barrier();
[[noreturn]] void Trap(const char* reason);

struct Kernel {
  const char* name;
  unsigned most_threads;
  size_t argument_bytes;
  void (*run)(const void* arguments);
};

bool Register(const Kernel& kernel);
const Kernel* FindKernel(const std::string& name);

}  // namespace caret::cuda::emulator
