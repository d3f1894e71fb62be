// Scans of text, for grep.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace caret {

inline constexpr size_t kProbeBytes = 4;

// Eight patterns of kProbeBytes byte classes each, one to a bit. Byte b may stand at place i of
// pattern k if bit k is set in both low[i][b & 15] and high[i][b >> 4]. So a place costs two table
// look-ups of 16 entries, which one instruction does for a whole vector.
struct ByteProbes {
  uint8_t low[kProbeBytes][16];
  uint8_t high[kProbeBytes][16];
};

// The patterns that fit at `text`, of which `size` bytes exist. Places past those always fit.
uint8_t ProbesAt(const ByteProbes& probes, const char* text, size_t size);

// None reads outside the `size` bytes.
struct ByteScanKernels {
  // The first offset at which ProbesAt() is not 0, else `size`.
  size_t (*find_probe)(const ByteProbes& probes, const char* text, size_t size);
  size_t (*count_newlines)(const char* text, size_t size);
};

extern const ByteScanKernels kScalarByteScan;
extern const ByteScanKernels kAvx2ByteScan;
extern const ByteScanKernels kNeonByteScan;

// `isa` is one of SupportedIsas().
const ByteScanKernels& ByteScanFor(std::string_view isa);

}  // namespace caret
