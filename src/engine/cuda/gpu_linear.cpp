#include "engine/cuda/gpu_linear.h"

#include <algorithm>

namespace caret {

int StreamThreads(int slices, int most_warps) {
  const int rounds = (slices + most_warps - 1) / most_warps;
  return (slices + rounds - 1) / rounds * cuda::kWarpLanes;
}

int SliceCount(int columns) { return (columns + cuda::kSliceColumns - 1) / cuda::kSliceColumns; }

void MultiplyOnGpu(cuda::Gpu& gpu, const cuda::Inputs& inputs, int rows,
                   std::initializer_list<cuda::Product> products, Combine combine) {
  if (rows <= kMostStreamedRows) {
    cuda::StreamProductArguments arguments = {{}, inputs, rows, combine};
    std::ranges::copy(products, arguments.products);
    int strips = 0;
    for (const cuda::Product& product : products) strips += product.matrix.strips;
    gpu.Launch({strips * rows}, StreamThreads(SliceCount(products.begin()->matrix.columns)),
               arguments);
    return;
  }
  const int tiles = (rows + cuda::kTileRows - 1) / cuda::kTileRows;
  for (const cuda::Product& product : products) {
    if (product.matrix.strips == 0) continue;
    gpu.Launch({product.matrix.strips * tiles}, cuda::kTileWarps * cuda::kWarpLanes,
               cuda::TileProductArguments{product, inputs, rows, tiles, combine});
  }
}

}  // namespace caret
