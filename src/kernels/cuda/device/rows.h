// The kernels that take a row at a time: embeddings, norms, routing and the sum of experts.
#pragma once

#include "kernels/cuda/device/weights.h"

namespace caret::cuda {

template <class Value>
__device__ __forceinline__ Value Pick(const Value (&four)[4], int index) {
  return index == 0 ? four[0] : index == 1 ? four[1] : index == 2 ? four[2] : four[3];
}

CARET_KERNEL(Embed, kRowThreads, 1) {
  const int row = static_cast<int>(blockIdx.x);
  const Place place = arguments.places[row];
  const Matrix& table = arguments.table;
  const std::byte* strip = table.data + place.token / kStripRows * table.strip_bytes;
  const int own = place.token % 4;
  for (int column = static_cast<int>(threadIdx.x); column < table.columns; column += kRowThreads) {
    WithFormat(table.type, [&]<class F>(F) {
      const Quad<F> quad(strip, place.token % kStripRows / 4, column / kGroupColumns);
      float weight = 0;
      if constexpr (F::kInteger) {
        const auto code =
            static_cast<int8_t>(Pick(quad.Codes(Lane() / 4).at, own) >> Lane() % 4 * 8);
        const auto scales = quad.ReadScales();
        weight =
            static_cast<float>(code - F::kZeroCode) *
            (Lane() < 16 ? Pick(scales.scales[0], own) : Pick(scales.scales[F::kParts - 1], own));
        if (F::kAffine) weight += Pick(scales.offsets, own);
      } else {
        weight = Pick(quad.Column(Lane()).at, own);
      }
      RowOf(arguments.out, row)[column] = weight * arguments.scale;
    });
  }
  for (int pair = static_cast<int>(threadIdx.x); pair < arguments.pairs; pair += kRowThreads) {
    const float angle = static_cast<float>(place.position) * arguments.frequencies[pair];
    RowOf(arguments.angles, row)[pair] = cosf(angle);
    RowOf(arguments.angles, row)[arguments.pairs + pair] = sinf(angle);
  }
}

CARET_KERNEL(Prepare, kRowThreads, 1) {
  __shared__ float warp_squares[kRowThreads / kWarpLanes];
  const int row = static_cast<int>(blockIdx.x);
  const float* values =
      RowOf(arguments.values, arguments.rows != nullptr ? arguments.rows[row] : row);
  int columns = arguments.columns;
  float scale = 1;
  if (arguments.routes != nullptr) {
    scale = arguments.routes[row].weight;
    columns = arguments.experts[arguments.routes[row].expert].down.columns;
  }
  if (arguments.norm != nullptr) {
    float squares = 0;
    for (int at = static_cast<int>(threadIdx.x); at < columns; at += kRowThreads) {
      squares = fmaf(values[at], values[at], squares);
    }
    squares = WarpSum(squares);
    if (Lane() == 0) warp_squares[Warp()] = squares;
    __syncthreads();
    squares = 0;
    for (const float part : warp_squares) squares += part;
    scale = 1 / sqrtf(squares / static_cast<float>(columns) + arguments.epsilon);
  }
  for (int first = Warp() * kGroupColumns; first < columns; first += kRowThreads) {
    const int at = first + Lane();
    float value = 0;
    if (at < columns)
      value = values[at] * scale * (arguments.norm != nullptr ? arguments.norm[at] : 1);
    WriteInput(arguments.out, row, first / kGroupColumns, value);
  }
}

struct Candidate {
  float score;
  int expert;

  __device__ __forceinline__ bool Beats(const Candidate& other) const {
    return score > other.score || (score == other.score && expert < other.expert);
  }
};

// The best of those that `last` beats.
__device__ __forceinline__ Candidate NextBest(const float* scores, int count, Candidate last) {
  Candidate best = {-INFINITY, 0};
  for (int expert = Lane(); expert < count; expert += kWarpLanes) {
    const Candidate one = {FiniteScore(scores[expert]), expert};
    if (last.Beats(one) && one.Beats(best)) best = one;
  }
  CARET_UNROLLED for (int step = kWarpLanes / 2; step > 0; step /= 2) {
    const Candidate other = {__shfl_xor_sync(kAllLanes, best.score, step),
                             __shfl_xor_sync(kAllLanes, best.expert, step)};
    if (other.Beats(best)) best = other;
  }
  return best;
}

// Lane r keeps the r-th best. The reference is ChooseRoutes().
CARET_KERNEL(ChooseExperts, kWarpLanes, 1) {
  const int row = static_cast<int>(blockIdx.x);
  const float* scores = RowOf(arguments.scores, row);
  const int active = arguments.active;
  Candidate last = {INFINITY, 0};
  Candidate own = {-INFINITY, arguments.count};
  for (int rank = 0; rank < active; ++rank) {
    last = NextBest(scores, arguments.count, last);
    if (rank == Lane()) own = last;
  }
  const float top = __shfl_sync(kAllLanes, own.score, 0);
  float weight = expf(own.score - top);
  float total = weight;
  if (arguments.weights == RouteWeights::kAmongAll) {
    total = 0;
    for (int expert = Lane(); expert < arguments.count; expert += kWarpLanes) {
      total += expf(FiniteScore(scores[expert]) - top);
    }
  }
  weight /= WarpSum(total);
  int before = 0;
  for (int rank = 0; rank < active; ++rank) {
    before += __shfl_sync(kAllLanes, own.expert, rank) < own.expert ? 1 : 0;
  }

  const int routes = active + (arguments.shared_scores.data != nullptr ? 1 : 0);
  if (Lane() >= routes) return;
  if (Lane() == active) weight = SharedExpertWeight(*RowOf(arguments.shared_scores, row));
  const int slot = row * routes + before;
  arguments.routes[slot] = {own.expert, weight};
  // The order of an expert's tokens varies from run to run. No token's result depends on it.
  if (const Groups& groups = arguments.groups; groups.counts != nullptr) {
    const int earlier = atomicAdd(groups.counts + own.expert, 1);
    groups.slots[own.expert * groups.stride + earlier] = slot;
    if (earlier == 0) groups.used[atomicAdd(groups.used_count, 1)] = own.expert;
  }
}

CARET_KERNEL(AddSlots, kRowThreads, 1) {
  const int row = static_cast<int>(blockIdx.x);
  for (size_t column = threadIdx.x; column < arguments.residual.stride; column += kRowThreads) {
    float sum = RowOf(arguments.residual, row)[column];
    for (int route = 0; route < arguments.routes_per_row; ++route) {
      sum += RowOf(arguments.slots, row * arguments.routes_per_row + route)[column];
    }
    RowOf(arguments.residual, row)[column] = sum;
  }
}

}  // namespace caret::cuda
