// The scans of text with NEON.
#ifdef __aarch64__

#include <arm_neon.h>

#include <cstddef>
#include <cstdint>

namespace caret {
namespace {

struct Isa {
  using Bytes = uint8x16_t;

  static Bytes Table(const uint8_t* entries) { return vld1q_u8(entries); }
  static Bytes LookUp(Bytes table, Bytes places) { return vqtbl1q_u8(table, places); }
  static size_t FirstNonzero(Bytes bytes) {
    // A narrowing shift leaves four bits of each lane.
    const uint8x8_t nibbles = vshrn_n_u16(vreinterpretq_u16_u8(vtstq_u8(bytes, bytes)), 4);
    const uint64_t lanes = vget_lane_u64(vreinterpret_u64_u8(nibbles), 0);
    return lanes == 0 ? sizeof(Bytes) : __builtin_ctzll(lanes) / 4;
  }
  static size_t Sum(Bytes bytes) { return vaddlvq_u8(bytes); }
};

}  // namespace
}  // namespace caret

#include "kernels/cpu/simd/byte_scan.h"

const caret::ByteScanKernels caret::kNeonByteScan = {FindProbe, CountNewlines};

#endif
