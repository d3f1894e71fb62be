// Matrix times vector: each block streams one strip for one token.
#pragma once

#include "kernels/cuda/device/slice.h"

namespace caret::cuda {

CARET_KERNEL(StreamProduct, kMostStreamWarps* kWarpLanes, 1) {
  const int row = static_cast<int>(blockIdx.x % arguments.rows);
  int strip = static_cast<int>(blockIdx.x / arguments.rows);
  const Product* product = arguments.products;
  for (; strip >= product->matrix.strips; ++product) strip -= product->matrix.strips;

  float total = 0;
  SumInOrder(
      CountOf(product->matrix.columns, kSliceColumns),
      [&](int slice) { return SumSlice(product->matrix, strip, slice, arguments.inputs, row); },
      [&](int /*slice*/, float sum) { total += sum; });
  if (Warp() == 0) Deliver(*product, arguments.combine, row, strip * kStripRows + Lane(), total);
}

}  // namespace caret::cuda
