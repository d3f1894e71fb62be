// Byte-pair encoding of one word: start from its bytes or characters, and keep joining the
// neighbours whose merge ranks first, leftmost first.
//
// A heap of candidates makes a word of n bytes cost n log n, and nothing recurses. Immutable.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "engine/tokenizer/vocabulary.h"

namespace caret {

class Merger {
 public:
  // Memory that one thread reuses from word to word.
  struct Scratch {
    struct Symbol {
      Token token;
      int32_t previous, next;
      int32_t rank;  // Of its merge with the next symbol; negative if there is none.
      Token merged = -1;
    };
    std::vector<Symbol> symbols;
    std::vector<uint64_t> candidates;  // Rank, then position.
  };

  // Throws kBadModel if a merge names a token that does not exist. `vocabulary` must outlive it.
  Merger(const Vocabulary& vocabulary, const TokenizerDescription& description);

  // `word` is shorter than 2 GiB. A byte that has no token is left out, as in `tokenizers`.
  void Append(std::string_view word, Scratch& scratch, std::vector<Token>& tokens) const;

 private:
  struct Slot {
    Token left = -1, right = -1;
    int32_t rank = -1;
    Token merged = -1;
  };

  void AddBatch(std::span<const MergeEntry> merges, size_t first_rank);
  void AddByScores(std::span<const float> scores);
  void SetFirstSymbols(std::string_view word, std::vector<Scratch::Symbol>& symbols) const;
  size_t FirstSlotIndex(Token left, Token right) const;
  // Where the pair is in slots_, or where it would go.
  size_t SlotIndex(Token left, Token right) const;
  // Looks again at the symbol at `position` and its next.
  void Consider(int32_t position, Scratch& scratch) const;

  const Vocabulary& vocabulary_;
  Alphabet alphabet_;
  std::array<Token, 256> byte_tokens_{};  // Negative where there is none.
  std::vector<Slot> slots_;               // Open addressing, at most two thirds full.
};

}  // namespace caret
