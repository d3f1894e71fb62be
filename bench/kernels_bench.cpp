// Each kernel on all threads, as a share of the machine's limit. CARET_ISA chooses the kernels.
//
//   decode     one token, weights from memory        against the read bandwidth
//   prefill    8 and 64 tokens, weights from memory  against the int8 or float peak
//   attention  a tile of queries over 2,048 positions against the float peak
//   the rest   one row that is in the cache          in bytes a second

#include <benchmark/benchmark.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/os/machine.h"
#include "engine/linear.h"
#include "kernels/isa.h"
#include "machine_limits.h"

namespace caret {
namespace {

constexpr size_t kMemoryBytes = size_t{1} << 30;
constexpr int kColumns = 1536;
constexpr int kRows = 17920;

class Machine {
 public:
  Machine() {
    const std::span<std::byte> bytes(memory.data(), kMemoryBytes);
    AdviseHot(bytes);
    // As a float of any width these bytes are a small, normal number.
    std::ranges::fill(bytes, std::byte{0x2C});
    arithmetic = MeasureArithmetic(pool, ChosenIsa());
    bandwidth = MeasureReading(pool, bytes);
    for (size_t i = 0; i < row.size(); ++i) row[i] = static_cast<float>(i % 37) / 37 - 0.5F;
  }

  const Kernels& kernels = KernelsFor(ChosenIsa());
  ThreadPool pool{0};
  AlignedArray<std::byte> memory{kMemoryBytes};
  std::vector<float> row = std::vector<float>(8192);
  ArithmeticLimits arithmetic;
  double bandwidth;
};

// The library prints a rate with "/s", even when it is a share.
void Report(benchmark::State& state, const char* name, double work, double limit) {
  const auto rate = benchmark::Counter::kIsIterationInvariantRate;
  state.counters[name] = {work, rate};
  if (limit > 0) state.counters["%_of_limit"] = {100 * work / limit, rate};
}

void Product(benchmark::State& state, Machine* machine, WeightFormat format, int tokens) {
  Linear linear(machine->kernels, machine->pool, tokens, kColumns);
  const FloatRows out(tokens, kRows);
  const size_t bytes = kRows / kStripRows * StripBytes(format.type, kColumns);
  size_t turn = 0;
  while (state.KeepRunning()) {
    const PackedMatrix matrix = {format.type, kRows, kColumns,
                                 machine->memory.data() + turn++ % (kMemoryBytes / bytes) * bytes};
    linear.Run(tokens, [&](int /*row*/, float* /*scratch*/) { return machine->row.data(); },
               {{matrix, out}});
  }
  if (tokens == 1) {
    Report(state, "bytes", static_cast<double>(bytes), machine->bandwidth);
  } else {
    Report(state, "operations", 2.0 * kRows * kColumns * tokens,
           LayoutOf(format.type).integer() ? machine->arithmetic.int8_ops
                                           : machine->arithmetic.float_ops);
  }
}

void Attention(benchmark::State& state, Machine* machine, int rows) {
  constexpr int kLength = 2048;
  constexpr int kHeadSize = 128;
  constexpr size_t kPageBytes = size_t{4} * kPagePositions * kHeadSize;
  std::vector<const std::byte*> pages(kLength / kPagePositions);
  for (size_t i = 0; i < pages.size(); ++i) pages[i] = machine->memory.data() + i * kPageBytes;
  const std::vector<int> lengths(rows, kLength);
  const int threads = machine->pool.size();
  const FloatRows out(threads, rows * kHeadSize);
  while (state.KeepRunning()) {
    machine->pool.Run(threads, [&](int part, int /*thread*/) {
      machine->kernels.attend({machine->row.data(), lengths.data(), rows, kHeadSize,
                               WeightType::kF16, pages.data(), 0, out[part]});
    });
  }
  Report(state, "operations", 4.0 * threads * rows * kLength * kHeadSize,
         machine->arithmetic.float_ops);
}

template <class... Arguments>
void Add(const std::string& name, Arguments... arguments) {
  benchmark::RegisterBenchmark(name.c_str(), arguments...)
      ->UseRealTime()
      ->Unit(benchmark::kMicrosecond);
}

template <class Kernel>
void AddRowKernel(const std::string& name, Machine* machine, Kernel kernel) {
  Add(name, [=](benchmark::State& state) {
    const FloatRows out(1, kColumns);
    while (state.KeepRunning()) kernel(machine->kernels, machine->row.data(), out[0]);
    Report(state, "bytes", kColumns * sizeof(float), 0);
  });
}

void AddAll(Machine* machine) {
  for (const WeightFormat& format : WeightFormats()) {
    Add("decode/" + std::string(format.name), Product, machine, format, 1);
  }
  for (const int tokens : {8, 64}) {
    for (const WeightFormat& format : WeightFormats()) {
      Add("prefill/" + std::to_string(tokens) + "/" + std::string(format.name), Product, machine,
          format, tokens);
    }
  }
  for (const int rows : {6, kMaxAttentionRows}) {
    Add("attention/" + std::to_string(rows), Attention, machine, rows);
  }
  AddRowKernel("quantize", machine, [](const Kernels& kernels, const float* row, float* out) {
    kernels.quantize[static_cast<int>(ActivationFormat::kInt8)](
        {row, kColumns, reinterpret_cast<std::byte*>(out), 0, 1});
  });
  AddRowKernel("rms_norm", machine, [](const Kernels& kernels, const float* row, float* out) {
    kernels.rms_norm(row, row, kColumns, 1e-6F, out);
  });
  AddRowKernel("exponentiate", machine, [](const Kernels& kernels, const float* row, float* out) {
    kernels.exponentiate(row, kColumns, 1, 1, out);
  });
}

}  // namespace
}  // namespace caret

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  caret::Machine machine;
  const auto billions = [](double rate) { return std::to_string(static_cast<int>(rate / 1e9)); };
  benchmark::AddCustomContext("kernels", std::string(caret::ChosenIsa()));
  benchmark::AddCustomContext("threads", std::to_string(machine.pool.size()));
  benchmark::AddCustomContext("read GB/s", billions(machine.bandwidth));
  benchmark::AddCustomContext("int8 GOP/s", billions(machine.arithmetic.int8_ops));
  benchmark::AddCustomContext("float GFLOP/s", billions(machine.arithmetic.float_ops));
  caret::AddAll(&machine);
  benchmark::RunSpecifiedBenchmarks();
}
