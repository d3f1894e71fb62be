// Matrix products on a GPU, and the memory that they work in.
#pragma once

#include <initializer_list>
#include <vector>

#include "kernels/cuda/arguments.h"
#include "kernels/cuda/gpu.h"

namespace caret {

// Up to this many rows, each streams the weights by itself. Both ways give the same bits.
inline constexpr int kMostStreamedRows = 4;

// Memory that lasts as long as this object.
class GpuBuffers {
 public:
  explicit GpuBuffers(const cuda::Gpu& gpu) : gpu_(gpu) {}

  template <class Value>
  Value* Array(size_t count) {
    return reinterpret_cast<Value*>(held_.emplace_back(gpu_.Allocate(count * sizeof(Value))).get());
  }
  cuda::Floats Floats(size_t rows, int columns) {
    const size_t stride = PadToStrip(columns);
    return {Array<float>(rows * stride), stride};
  }
  cuda::Inputs Inputs(size_t rows, int columns) {
    const auto [floats, stride] = Floats(rows, columns);
    return {floats, Array<cuda::QuantizedGroup>(rows * stride / kGroupColumns), stride};
  }

 private:
  const cuda::Gpu& gpu_;
  std::vector<cuda::Gpu::Memory> held_;
};

// The threads of a block that has so many slices to share out.
int StreamThreads(int slices, int most_warps = cuda::kMostStreamWarps);
int SliceCount(int columns);

// At most three products, of one width.
void MultiplyOnGpu(cuda::Gpu& gpu, const cuda::Inputs& inputs, int rows,
                   std::initializer_list<cuda::Product> products,
                   Combine combine = Combine::kStore);

}  // namespace caret
