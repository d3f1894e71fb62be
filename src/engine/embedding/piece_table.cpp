#include "engine/embedding/piece_table.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace caret {
namespace {

constexpr size_t kHeadBytes = 8;
constexpr size_t kLengthEntries = 1 << 14;
constexpr size_t kLongBit = 31;
constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

// Reads eight bytes, and keeps the first `count`, which is at least 1.
uint64_t HeadOf(const char* bytes, size_t count) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t head = 0;
  std::memcpy(&head, bytes, sizeof head);
  return head & ~uint64_t{0} >> 8 * (kHeadBytes - std::min(count, kHeadBytes));
}

size_t LengthEntry(std::string_view text) {
  return (static_cast<size_t>(static_cast<uint8_t>(text[0])) << 7 ^ static_cast<uint8_t>(text[1])) %
         kLengthEntries;
}

}  // namespace

PieceTable::PieceTable(size_t count)
    : shift_(std::countl_zero(uint64_t{2 * count + 1})),
      slots_(size_t{1} << (64 - shift_)),
      offsets_(slots_.size()),
      single_bytes_(256),
      lengths_(kLengthEntries) {}

inline size_t PieceTable::SlotOf(std::string_view piece) const {
  const uint64_t head = HeadOf(piece.data(), piece.size());
  uint64_t hash = head * kGoldenRatio;
  for (size_t at = kHeadBytes; at < piece.size(); at += kHeadBytes) {
    hash = (std::rotl(hash, 29) ^ HeadOf(piece.data() + at, piece.size() - at)) * kGoldenRatio;
  }
  for (size_t index = hash >> shift_;; index = (index + 1) & (slots_.size() - 1)) {
    const Slot& slot = slots_[index];
    if (slot.bytes == 0) return index;
    if (slot.head == head && slot.bytes == piece.size() &&
        (piece.size() <= kHeadBytes ||
         std::memcmp(text_.data() + offsets_[index], piece.data(), piece.size()) == 0)) {
      return index;
    }
  }
}

void PieceTable::Add(std::string_view piece, Token token) {
  if (piece.size() == 1) single_bytes_[static_cast<uint8_t>(piece[0])] = {token, 1};
  if (piece.size() <= 1) return;
  const size_t offset = text_.size();
  text_.append(piece).append(kPaddingBytes, '\0');
  const size_t index = SlotOf({&text_[offset], piece.size()});
  slots_[index] = {HeadOf(&text_[offset], piece.size()), static_cast<uint32_t>(piece.size()),
                   token};
  offsets_[index] = static_cast<uint32_t>(offset);
  text_.resize(offset + (piece.size() > kHeadBytes ? piece.size() : 0));
  lengths_[LengthEntry(piece)] |= 1U << std::min(piece.size(), kLongBit);
  longest_ = std::max(longest_, piece.size());
}

PieceTable::Match PieceTable::Longest(std::string_view text) const {
  if (text.size() > 1) {
    const uint32_t lengths = lengths_[LengthEntry(text)];
    for (size_t bytes = std::min(text.size(), longest_); bytes > 1; --bytes) {
      if ((lengths >> std::min(bytes, kLongBit) & 1) == 0) continue;
      const Slot& slot = slots_[SlotOf({text.data(), bytes})];
      if (slot.bytes != 0) return {slot.token, slot.bytes};
    }
  }
  return single_bytes_[static_cast<uint8_t>(text[0])];
}

}  // namespace caret
