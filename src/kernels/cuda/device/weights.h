// Reads the strips of packed_layout.h. The references are in packing.cpp.
//
// A lane takes a quad: four neighbouring rows, which are 16 bytes of each plane. So eight lanes
// read a plane in one transaction, and each input that a lane loads serves four outputs.
#pragma once

#include "kernels/cuda/device/warp.h"

namespace caret::cuda {

template <WeightType kWeightType>
struct Format {
  static constexpr WeightType kType = kWeightType;
  static constexpr PackedLayout kLayout = LayoutOf(kType);
  static constexpr Scaling kScaling = kLayout.scaling;
  static constexpr bool kInteger = kLayout.integer();
  static constexpr bool kAffine = kLayout.affine();
  static constexpr int kBits = kLayout.bits;
  static constexpr int kGroups = kLayout.groups();
  static constexpr int kBlockBytes = kLayout.block_bytes();
  static constexpr int kHeaderBytes = kLayout.header_bytes();
  static constexpr int kGroupBytes = kLayout.group_bytes();
  static constexpr int kScalesOffset = kLayout.scale_planes_offset();
  static constexpr int kParts = kScaling == Scaling::kNestedSymmetric ? 2 : 1;
  // Codes of eight bits are made signed as they are read. The others are corrected afterwards.
  static constexpr int kZeroCode = kBits == 8 ? 0 : kLayout.zero_code();
};

// Calls work(Format<type>()).
template <int kFirst = 0, class Work>
__device__ __forceinline__ void WithFormat(WeightType type, const Work& work) {
  if (static_cast<int>(type) == kFirst) {
    work(Format<static_cast<WeightType>(kFirst)>());
  } else if constexpr (kFirst + 1 < kWeightTypeCount) {
    WithFormat<kFirst + 1>(type, work);
  }
}

// The 32 columns of a quad, from column 32 * `group` of its strip.
template <class F>
class Quad {
 public:
  __device__ __forceinline__ Quad(const std::byte* strip, int quad, int group)
      : block_(strip + static_cast<size_t>(group / F::kGroups) * F::kBlockBytes),
        quad_(quad),
        group_(group % F::kGroups) {}

  // Columns 4j to 4j + 3 of each row, as signed bytes.
  __device__ __forceinline__ Words Codes(int j) const {
    const int first = F::kHeaderBytes + group_ * F::kGroupBytes;
    Words codes = Plane(first, F::kBits == 8 ? j : j / 2);
    CARET_UNROLLED for (uint32_t& word : codes.at) {
      word = F::kBits == 8 ? word ^ 0x80 * kEachByte : word >> (j % 2 * 4) & 15 * kEachByte;
    }
    if constexpr (F::kBits == 5 || F::kBits == 6) {
      constexpr int kHighBits = F::kBits - 4;
      const Words high = Plane(first, 4 + j * kHighBits / 8);
      CARET_UNROLLED for (int row = 0; row < 4; ++row) {
        codes.at[row] |= (high.at[row] >> (j * kHighBits % 8) & ((1 << kHighBits) - 1) * kEachByte)
                         << 4;
      }
    }
    return codes;
  }

  // A weight is scale * code + offset, with a scale for each part of the group.
  struct Scales {
    float scales[F::kParts][4];
    float offsets[4];
  };

  __device__ __forceinline__ Scales ReadScales() const {
    const auto d = Read<Wide<uint16_t, 4>>(block_ + 8 * quad_);
    const auto m = F::kAffine ? Read<Wide<uint16_t, 4>>(block_ + kHalvesBytes + 8 * quad_) : d;
    Scales out;
    CARET_UNROLLED for (int row = 0; row < 4; ++row) {
      CARET_UNROLLED for (auto& part : out.scales) part[row] = ptx::HalfToFloat(d.at[row]);
      out.offsets[row] = ptx::HalfToFloat(m.at[row]);
    }
    if constexpr (F::kScaling == Scaling::kNestedAffine) {
      const Words planes[3] = {Plane(F::kScalesOffset, 0), Plane(F::kScalesOffset, 1),
                               Plane(F::kScalesOffset, 2)};
      CARET_UNROLLED for (int row = 0; row < 4; ++row) {
        const auto byte = [&](int plane) {
          return planes[plane].at[row] >> (group_ % 4 * 8) & 255;
        };
        const uint32_t s = (group_ < 4 ? byte(0) : byte(1)) & 63;
        const uint32_t t =
            group_ < 4 ? byte(2) & 63 : byte(0) >> 6 | (byte(1) >> 6) << 2 | (byte(2) >> 6) << 4;
        out.scales[0][row] *= static_cast<float>(s);
        out.offsets[row] *= -static_cast<float>(t);
      }
    } else if constexpr (F::kScaling == Scaling::kNestedSymmetric) {
      const Words plane = Plane(F::kScalesOffset, group_ / 2);
      CARET_UNROLLED for (int row = 0; row < 4; ++row) {
        CARET_UNROLLED for (int part = 0; part < 2; ++part) {
          const auto s = static_cast<int8_t>(plane.at[row] >> (group_ % 2 * 16 + part * 8));
          out.scales[part][row] *= static_cast<float>(s);
        }
      }
    }
    return out;
  }

  // For the formats that are not integer.
  __device__ __forceinline__ Wide<float, 4> Column(int column) const {
    const std::byte* numbers =
        block_ + F::kHeaderBytes + (column * kStripRows + 4 * quad_) * (F::kBits / 8);
    Wide<float, 4> weights;
    if constexpr (F::kBits == 32) {
      weights = Read<Wide<float, 4>>(numbers);
    } else if constexpr (F::kBits == 16) {
      const auto halves = Read<Wide<uint16_t, 4>>(numbers);
      CARET_UNROLLED for (int row = 0; row < 4; ++row) {
        weights.at[row] = F::kType == WeightType::kF16 ? ptx::HalfToFloat(halves.at[row])
                                                       : FloatOf(uint32_t{halves.at[row]} << 16);
      }
    } else {  // As in cpu/simd/mxfp8_product.h.
      const auto codes = Read<Wide<int8_t, 4>>(numbers);
      const auto scales = Read<Wide<uint16_t, 4>>(block_ + 8 * quad_);
      CARET_UNROLLED for (int row = 0; row < 4; ++row) {
        weights.at[row] = ptx::HalfToFloat(static_cast<uint16_t>(codes.at[row] * 128 & 0xBF80)) *
                          (FloatOf(uint32_t{scales.at[row]} << 16) * 256);
      }
    }
    return weights;
  }

 private:
  static constexpr uint32_t kEachByte = 0x01010101;

  __device__ __forceinline__ Words Plane(int first_byte, int plane) const {
    return Read<Words>(block_ + first_byte + plane * kPlaneBytes + 16 * quad_);
  }

  const std::byte* block_;
  int quad_;
  int group_;  // Within the block.
};

// What follows a group's codes.
struct alignas(16) GroupTail {
  float scale;
  float sum;
  int half_sums[2];
};

// What a part's integer sum starts from.
template <class F>
__device__ __forceinline__ int Correction(const GroupTail& input, int part) {
  return -F::kZeroCode *
         (F::kParts == 2 ? input.half_sums[part] : input.half_sums[0] + input.half_sums[1]);
}

// Adds one group to one output. The integer sums are exact, so this is the only arithmetic that
// the kernels with and without tensor cores must share.
template <class F>
__device__ __forceinline__ float AddGroup(float sum, const typename Quad<F>::Scales& weights,
                                          int row, const GroupTail& input, int first_dot,
                                          int last_dot) {
  float product = static_cast<float>(first_dot) * weights.scales[0][row];
  if constexpr (F::kParts == 2) {
    product = fmaf(static_cast<float>(last_dot), weights.scales[1][row], product);
  } else if constexpr (F::kAffine) {
    product = fmaf(input.sum, weights.offsets[row], product);
  }
  return fmaf(product, input.scale, sum);
}

}  // namespace caret::cuda
