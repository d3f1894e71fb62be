// A flat hash table from 64-bit keys to 32-bit values. Indexing asks it about every word of every
// file, where std::unordered_map would take several times as long and as much memory.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace caret {

class KeyTable {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  // The value of `key`. If it is new, that is kAbsent, and the caller must set it before it asks
  // for another.
  uint32_t& operator[](uint64_t key) {
    if (size_ * 4 >= slots_.size() * 3) Grow();
    Slot& slot = Find(key);
    if (slot.value == kAbsent) {
      slot.key = key;
      ++size_;
    }
    return slot.value;
  }

 private:
  struct Slot {
    uint64_t key = 0;
    uint32_t value = kAbsent;
  };

  Slot& Find(uint64_t key) {
    size_t index =
        ((key ^ (key >> 32)) * 0x9E3779B97F4A7C15) >> std::countl_zero(slots_.size() - 1);
    while (slots_[index].value != kAbsent && slots_[index].key != key) {
      index = (index + 1) & (slots_.size() - 1);
    }
    return slots_[index];
  }

  void Grow() {
    const size_t capacity = slots_.empty() ? 256 : 2 * slots_.size();
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(capacity))) {
      if (slot.value != kAbsent) Find(slot.key) = slot;
    }
  }

  std::vector<Slot> slots_;
  size_t size_ = 0;
};

}  // namespace caret
