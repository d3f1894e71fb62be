#include "kernels/cuda/emulator/device.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace caret::cuda::emulator {

int Setting(const std::string& name, int fallback) {
  const char* settings = std::getenv("CARET_EMULATED_GPU");
  const std::string list = std::string(",") + (settings != nullptr ? settings : "");
  const size_t at = list.find("," + name + "=");
  return at == std::string::npos ? fallback : std::atoi(list.c_str() + at + name.size() + 2);
}

size_t Memory::total_bytes() const {
  return static_cast<size_t>(Setting("megabytes", 8000)) * 1'000'000;
}

size_t Memory::free_bytes() const { return total_bytes() - std::min(total_bytes(), used_bytes_); }

std::byte* Memory::Allocate(size_t bytes) {
  constexpr size_t kAlignment = 256;
  constexpr size_t kMostPoisonedBytes = size_t{4} << 20;  // Touching more would be slow.
  if (bytes > free_bytes()) return nullptr;
  const size_t page = sysconf(_SC_PAGESIZE);
  const size_t padded = (bytes + kAlignment - 1) / kAlignment * kAlignment;
  const size_t inner = (padded + page - 1) / page * page;
  void* mapped = mmap(nullptr, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  auto* mapping = static_cast<std::byte*>(mapped);
  mprotect(mapping + page, inner, PROT_READ | PROT_WRITE);
  std::byte* memory = mapping + page + inner - padded;
  std::memset(memory, 0xFF, std::min(padded, kMostPoisonedBytes));
  allocations_[memory] = {bytes, mapping, inner + 2 * page};
  used_bytes_ += bytes;
  return memory;
}

bool Memory::Free(const std::byte* memory) {
  const auto node = allocations_.extract(memory);
  if (node.empty()) return false;
  munmap(node.mapped().mapping, node.mapped().mapped_bytes);
  used_bytes_ -= node.mapped().bytes;
  return true;
}

bool Memory::Holds(const void* memory, size_t bytes) const {
  const auto* first = static_cast<const std::byte*>(memory);
  auto after = allocations_.upper_bound(first);
  if (after == allocations_.begin()) return false;
  const auto& [start, allocation] = *--after;
  return first + bytes <= start + allocation.bytes;
}

}  // namespace caret::cuda::emulator
