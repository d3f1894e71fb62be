// Quantized weights times 8-bit activations.
//
// The weights stand still: one group's codes are unpacked once, into registers if they fit, and
// every token of the tile passes by. Float sums live in the first-level cache. So one loop serves
// decoding, drafts and prefill, and a token's sums are built in the same order in all three.
//
// Range: a group's integer sum is at most 32 * 255 * 127 = 1,036,320, so it is exact as a float.
// Integer sums equal the scalar kernel's; only float rounding differs.
#pragma once

#include "kernels/cpu/simd/rows.h"

namespace caret {
namespace {

inline constexpr int kWidth = Isa::kWidth;
inline constexpr uint32_t kEachByte = 0x01010101;

// `planes` points to a vector's rows in plane 0.
CARET_INLINE Words LoadPlane(const std::byte* planes, int plane) {
  return Load<Words>(planes + plane * kPlaneBytes);
}

// Measured on Zen 4. One token of 8-bit weights is so little work that it prefers to stay close.
template <PackedLayout kLayout>
CARET_INLINE Stream StreamOf(const StripProduct& product) {
  const size_t blocks = product.columns / kLayout.block_columns();
  return {product, blocks * kLayout.block_bytes(),
          kLayout.bits == 8 && product.tokens == 1 && !Isa::kFetchesTwoPages ? 3072U : 8192U};
}

template <int kBits>
CARET_INLINE Words UnpackPlane(const std::byte* planes, int j) {
  if constexpr (kBits == 8) {
    return Isa::kUnsignedBytes ? LoadPlane(planes, j) : LoadPlane(planes, j) ^ 0x80 * kEachByte;
  } else {
    const Words low = LoadPlane(planes, j / 2) >> (j % 2 * 4) & 15 * kEachByte;
    if constexpr (kBits == 4) return low;
    constexpr int kHighBits = kBits - 4;
    const Words high = LoadPlane(planes, 4 + j * kHighBits / 8);
    const int shift = j * kHighBits % 8 - 4;
    return low | ((shift < 0 ? high << -shift : high >> shift) &
                  (((1 << kHighBits) - 1) << 4) * kEachByte);
  }
}

// One group of kWidth vectors of rows.
template <int kBits>
struct Codes {
  CARET_INLINE explicit Codes(const std::byte* group) {
    CARET_UNROLL for (int j = 0; j < 8; ++j) {
      CARET_UNROLL for (int v = 0; v < kWidth; ++v) {
        planes[j][v] = UnpackPlane<kBits>(group + v * sizeof(Words), j);
      }
    }
  }

  Words planes[8][kWidth];
};

// sums[t][v] += the dot product of inputs[t] and vector v's rows, over kPlanes planes from kFirst.
template <int kFirst, int kPlanes, int kBits, int kTokens>
CARET_INLINE void Dot(const Codes<kBits>& codes, const InputGroup* inputs,
                      Ints (&sums)[kTokens][kWidth]) {
  constexpr int kRun = Isa::kPlanesPerDot<kBits>;
  CARET_UNROLL for (int j = kFirst; j < kFirst + kPlanes; j += kRun) {
    Isa::Dot<kBits>(codes.planes + j, inputs, j, sums);
  }
}

CARET_INLINE Floats& SumAt(float* sums, int token, int v) {
  return *reinterpret_cast<Floats*>(sums + token * kStripRows + v * kLanes);
}

// A block's header as floats: a weight is scale * code + offset, with a scale for each part of a
// group. Both are exact, being a half times at most eight bits.
template <PackedLayout kLayout>
struct Header {
  static constexpr int kParts = kLayout.scaling == Scaling::kNestedSymmetric ? 2 : 1;
  static constexpr int kVectors = kStripRows / kLanes;

  CARET_INLINE explicit Header(const std::byte* block) {
    CARET_UNROLL for (int v = 0; v < kVectors; ++v) Widen(block, v);
  }

  CARET_INLINE void Widen(const std::byte* block, int v) {
    const Floats d = Isa::LoadHalves(block + 2 * v * kLanes);
    const Floats m = kLayout.affine() ? Isa::LoadHalves(block + kHalvesBytes + 2 * v * kLanes) : d;
    const std::byte* planes = block + kLayout.scale_planes_offset() + v * sizeof(Words);
    if constexpr (kLayout.scaling == Scaling::kNestedAffine) {
      const Words last = (LoadPlane(planes, 0) >> 6 & 0x03 * kEachByte) |
                         (LoadPlane(planes, 1) >> 4 & 0x0C * kEachByte) |
                         (LoadPlane(planes, 2) >> 2 & 0x30 * kEachByte);
      CARET_UNROLL for (int group = 0; group < 8; ++group) {
        const auto six_bits = [&](Words bytes) {
          return ToFloats(BitCast<Ints>(bytes >> (group % 4 * 8) & 63));
        };
        scales[group][0][v] = d * six_bits(LoadPlane(planes, group / 4));
        offsets[group][v] = -m * six_bits(group < 4 ? LoadPlane(planes, 2) : last);
      }
    } else if constexpr (kLayout.nested()) {
      CARET_UNROLL for (int half = 0; half < 16; ++half) {
        const Words on_top = LoadPlane(planes, half / 4) << (24 - half % 4 * 8);
        scales[half / 2][half % 2][v] = d * ToFloats(BitCast<Ints>(on_top) >> 24);
      }
    } else {
      scales[0][0][v] = d;
      offsets[0][v] = m;
    }
  }

  Floats scales[kLayout.groups()][kParts][kVectors];
  Floats offsets[kLayout.groups()][kVectors];  // Only of affine formats.
};

// One group of the kWidth vectors of rows from `first` on, in registers.
template <PackedLayout kLayout>
struct Group {
  static constexpr int kParts = Header<kLayout>::kParts;
  // Enough tokens at once to hide the latency of Dot.
  static constexpr int kBestTokens = Isa::kIntTokens / kParts;

  CARET_INLINE Group(const std::byte* planes, const Header<kLayout>& header, int group, int first)
      : codes(planes + first * sizeof(Words)) {
    CARET_UNROLL for (int v = 0; v < kWidth; ++v) {
      CARET_UNROLL for (int part = 0; part < kParts; ++part) {
        scales[part][v] = header.scales[group][part][first + v];
      }
      if constexpr (kLayout.affine()) offsets[v] = header.offsets[group][first + v];
    }
  }

  CARET_INLINE static Ints Correction(const InputGroup& input, int part) {
    if constexpr (kLayout.affine() || (kLayout.bits == 8 && !Isa::kUnsignedBytes)) return Ints{};
    if constexpr (kParts == 2) return Splat<Ints>(input.half_corrections[part]);
    return Splat<Ints>(input.correction) >> (8 - kLayout.bits);
  }

  // sum += (scale * dot + offset * sum(codes)) * the token's scale.
  template <int kTokens>
  CARET_INLINE void Add(const InputGroup* inputs, float* sums) const {
    Ints dots[kParts][kTokens][kWidth];
    CARET_UNROLL for (int part = 0; part < kParts; ++part) {
      CARET_UNROLL for (int t = 0; t < kTokens; ++t) {
        CARET_UNROLL for (Ints& dot : dots[part][t]) dot = Correction(inputs[t], part);
      }
    }
    Dot<0, 8 / kParts>(codes, inputs, dots[0]);
    if constexpr (kParts == 2) Dot<4, 4>(codes, inputs, dots[1]);
    CARET_UNROLL for (int t = 0; t < kTokens; ++t) {
      CARET_UNROLL for (int v = 0; v < kWidth; ++v) {
        Floats product = ToFloats(dots[0][t][v]) * scales[0][v];
        if constexpr (kParts == 2) {
          product = Isa::Fma(ToFloats(dots[1][t][v]), scales[1][v], product);
        } else if constexpr (kLayout.affine()) {
          product = Isa::Fma(Splat<Floats>(inputs[t].sum), offsets[v], product);
        }
        SumAt(sums, t, v) = Isa::Fma(product, Splat<Floats>(inputs[t].scale), SumAt(sums, t, v));
      }
    }
  }

  // Says that the group may have changed, so that the compiler keeps no second copy of it.
  CARET_INLINE void LeaveInMemory() {
    if constexpr (Isa::kFewRegisters) asm volatile("" : "+m"(*this));
  }

  CARET_INLINE void AddAll(const InputGroup* inputs, int tokens, float* sums) {
    int token = 0;
    for (; token + kBestTokens <= tokens; token += kBestTokens) {
      LeaveInMemory();
      Add<kBestTokens>(inputs + token, sums + token * kStripRows);
    }
    if constexpr (Isa::kFewRegisters && kBestTokens > 2) {
      if (token + 2 <= tokens) {
        LeaveInMemory();
        Add<2>(inputs + token, sums + token * kStripRows);
        token += 2;
      }
    }
    for (; token < tokens; ++token) {
      LeaveInMemory();
      Add<1>(inputs + token, sums + token * kStripRows);
    }
  }

  Codes<kLayout.bits> codes;
  Floats scales[kParts][kWidth];
  Floats offsets[kWidth];
};

// If the count of tokens is known here, each plane can be used as soon as it is unpacked.
template <PackedLayout kLayout, int kKnownTokens = 0>
void SumQuantized(const StripProduct& product, float* sums) {
  if constexpr (Isa::kFewRegisters && kKnownTokens == 0) {
    if (product.tokens == 1) return SumQuantized<kLayout, 1>(product, sums);
    if (product.tokens == 2) return SumQuantized<kLayout, 2>(product, sums);
  }
  const int tokens = kKnownTokens > 0 ? kKnownTokens : product.tokens;
  const auto* inputs = reinterpret_cast<const InputGroup*>(product.tile);
  const std::byte* weights = product.strip;
  const Stream stream = StreamOf<kLayout>(product);
  for (int left = product.columns; left > 0; left -= kLayout.block_columns()) {
    stream.Prefetch<kLayout.header_bytes()>(weights);
    const Header<kLayout> header(weights);
    weights += kLayout.header_bytes();
    constexpr int kGroups = kLayout.groups();
    _Pragma("GCC unroll 1") for (int index = 0; index < kGroups; ++index) {
      stream.Prefetch<kLayout.group_bytes()>(weights);
      for (int first = 0; first < kStripRows / kLanes; first += kWidth) {
        Group<kLayout> group(weights, header, index, first);
        if constexpr (kKnownTokens > 0) {
          group.template Add<kKnownTokens>(inputs, sums + first * kLanes);
        } else {
          group.AddAll(inputs, tokens, sums + first * kLanes);
        }
      }
      weights += kLayout.group_bytes();
      inputs += tokens;
    }
  }
}

}  // namespace
}  // namespace caret
