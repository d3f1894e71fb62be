// Finds the longest piece of a vocabulary that a text starts with.
//
// A hash table whose slots hold a piece's first eight bytes, so most look-ups touch one cache line.
// The lengths of the pieces are noted under their first two bytes, and only those are tried.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/token.h"

namespace caret {

class PieceTable {
 public:
  static constexpr size_t kPaddingBytes = 8;

  struct Match {
    Token token = 0;
    uint32_t bytes = 0;  // 0 if no piece matches.
  };

  // Has room for `count` pieces.
  explicit PieceTable(size_t count);

  void Add(std::string_view piece, Token token);

  // `text` is not empty, and kPaddingBytes past its end may be read.
  Match Longest(std::string_view text) const;

 private:
  struct Slot {
    uint64_t head = 0;
    uint32_t bytes = 0;  // 0 for a free slot.
    Token token = 0;
  };

  // Of `piece`, or the free one where it would go.
  size_t SlotOf(std::string_view piece) const;

  int shift_;
  std::vector<Slot> slots_;
  std::vector<uint32_t> offsets_;  // Into `text_`, for each slot whose piece is longer than a head.
  std::string text_;
  std::vector<Match> single_bytes_;
  std::vector<uint32_t> lengths_;  // Bit n for a length of n, and bit 31 for any from there on.
  size_t longest_ = 0;
};

}  // namespace caret
