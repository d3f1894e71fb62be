// A feed-forward layer for a few tokens, organised around its outputs, in two kernels.
//
// A block owns 32 outputs of one token, and its warps stream just the rows that those need. Nothing
// is gathered, padded or scattered, and no expert has an output of its own.
#pragma once

#include "kernels/cuda/device/slice.h"

namespace caret::cuda {

__device__ __forceinline__ Route RouteOf(const Mixture& mixture, int slot) {
  return mixture.routes != nullptr ? mixture.routes[slot] : Route{0, 1};
}

// Gate, up, the activation and the routing weight. A strip of those is one group of inputs.
CARET_KERNEL(ActivateExperts, kMostActivateWarps* kWarpLanes, 2) {
  const Mixture& mixture = arguments.mixture;
  const int slot = static_cast<int>(blockIdx.x);
  const int strip = static_cast<int>(blockIdx.y);
  const Route route = RouteOf(mixture, slot);
  const Expert& expert = mixture.experts[route.expert];
  if (strip >= expert.gate.strips) return;

  float gate = 0;
  float up = 0;
  SumInOrder(
      2 * CountOf(expert.gate.columns, kSliceColumns),
      [&](int unit) {
        return SumSlice(unit % 2 == 0 ? expert.gate : expert.up, strip, unit / 2, arguments.inputs,
                        slot / mixture.routes_per_row);
      },
      [&](int unit, float sum) {
        if (unit % 2 == 0) {
          gate += sum;
        } else {
          up += sum;
        }
      });
  if (Warp() == 0) WriteInput(mixture.inner, slot, strip, Gated(gate, up) * route.weight);
}

// Down, and the sum over a token's experts, in float32.
CARET_KERNEL(SumExperts, kMostStreamWarps* kWarpLanes, 1) {
  const Mixture& mixture = arguments.mixture;
  const int row = static_cast<int>(blockIdx.x);
  const int strip = static_cast<int>(blockIdx.y);
  const int slices = arguments.slices;
  float* out = RowOf(arguments.residual, row) + strip * kStripRows + Lane();

  float residual = Warp() == 0 ? *out : 0;
  float total = 0;
  SumInOrder(
      mixture.routes_per_row * slices,
      [&](int unit) {
        const int slot = row * mixture.routes_per_row + unit / slices;
        const Expert& expert = mixture.experts[RouteOf(mixture, slot).expert];
        return SumSlice(expert.down, strip, unit % slices, mixture.inner, slot);
      },
      [&](int unit, float sum) {
        total += sum;
        if (unit % slices + 1 < slices) return;
        residual += total;
        total = 0;
      });
  if (Warp() == 0) *out = residual;
}

}  // namespace caret::cuda
