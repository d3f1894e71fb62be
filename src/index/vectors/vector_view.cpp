#include "index/vectors/vector_view.h"

#include <sys/mman.h>

#include <cstring>

#include "base/error.h"

namespace caret {
namespace {

// Slots are all over memory, so they are asked for this many keys early.
constexpr size_t kKeysAhead = 16;

}  // namespace

VectorView::VectorView(const Descriptor& file, const std::filesystem::path& path,
                       const VectorLayout& layout, uint64_t capacity)
    : layout_(layout), capacity_(capacity), slots_(2 * capacity) {
  const size_t length = layout.RowOffset(capacity);
  void* const start = mmap(nullptr, length, PROT_READ, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) throw SystemError("map", path.native());
  bytes_ = {static_cast<const std::byte*>(start), length};
}

VectorView::~VectorView() { munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size()); }

VectorLabel VectorView::Label(uint64_t row) const {
  VectorLabel label;
  std::memcpy(&label, bytes_.data() + layout_.LabelOffset(row), sizeof label);
  return label;
}

size_t VectorView::Home(const Digest& key) const {
  const uint64_t mixed = (key.low ^ key.high) * 0x9E3779B97F4A7C15;
  return (mixed >> 32) * slots_.size() >> 32;
}

void VectorView::CatchUp(uint64_t row_count) {
  uint64_t entered = entered_;
  Digest previous;
  for (uint64_t row = entered; row < row_count; ++row) {
    if (row + kKeysAhead < row_count)
      __builtin_prefetch(&slots_[Home(Label(row + kKeysAhead).key)]);
    // Damage leaves long runs of equal bytes, which would all crowd into one place.
    const VectorLabel label = Label(row);
    if (std::exchange(previous, label.key) == label.key &&
        label.checksum != VectorChecksum(label.key, Row(row))) {
      continue;
    }
    const auto mark = static_cast<uint32_t>(row + 1);
    for (size_t slot = Home(label.key);; slot = After(slot)) {
      uint32_t held = slots_[slot];
      if ((held == 0 && slots_[slot].compare_exchange_strong(held, mark)) || held == mark) break;
    }
  }
  while (entered < row_count && !entered_.compare_exchange_weak(entered, row_count)) {
  }
}

VectorRow VectorView::FindOne(uint64_t row_count, const Digest& key) const {
  for (size_t slot = Home(key); slots_[slot] != 0; slot = After(slot)) {
    const VectorRow row = slots_[slot] - 1;
    if (row >= row_count) continue;
    const VectorLabel label = Label(row);
    if (label.key == key && label.checksum == VectorChecksum(key, Row(row))) return row;
  }
  return kNoVector;
}

void VectorView::Find(uint64_t row_count, std::span<const Digest> keys, std::span<VectorRow> rows) {
  CatchUp(row_count);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i + kKeysAhead < keys.size()) __builtin_prefetch(&slots_[Home(keys[i + kKeysAhead])]);
    rows[i] = FindOne(row_count, keys[i]);
  }
}

}  // namespace caret
