// The oracle for the scans of text, which also finishes the last bytes for the vector versions.
#include "kernels/byte_scan.h"

#include <algorithm>

namespace caret {
namespace {

size_t FindProbe(const ByteProbes& probes, const char* text, size_t size) {
  size_t at = 0;
  while (at < size && ProbesAt(probes, text + at, size - at) == 0) ++at;
  return at;
}

size_t CountNewlines(const char* text, size_t size) { return std::count(text, text + size, '\n'); }

}  // namespace

uint8_t ProbesAt(const ByteProbes& probes, const char* text, size_t size) {
  uint8_t fitting = 0xFF;
  for (size_t i = 0; i < std::min(size, kProbeBytes); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    fitting &= probes.low[i][byte & 15] & probes.high[i][byte >> 4];
  }
  return fitting;
}

const ByteScanKernels kScalarByteScan = {FindProbe, CountNewlines};

const ByteScanKernels& ByteScanFor([[maybe_unused]] std::string_view isa) {
#if defined(__x86_64__)
  if (isa != "scalar") return kAvx2ByteScan;
#elif defined(__aarch64__)
  if (isa != "scalar") return kNeonByteScan;
#endif
  return kScalarByteScan;
}

}  // namespace caret
