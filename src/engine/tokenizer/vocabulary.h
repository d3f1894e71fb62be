// Which bytes each token stands for, and the way back.
//
// A few flat arrays, so that building it takes milliseconds. Immutable.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/tokenizer/description.h"

namespace caret {

// Appends the bytes that `spelling` stands for. A spelling with a character from outside the
// alphabet stands for itself.
void AppendSpelledBytes(Alphabet alphabet, std::string_view spelling, std::string& bytes);

class Vocabulary {
 public:
  Vocabulary(std::span<const TokenEntry> entries, Alphabet alphabet);

  int size() const { return static_cast<int>(kinds_.size()); }
  size_t longest_token_bytes() const { return longest_token_bytes_; }

  // `token` is below size(). A control token's bytes are its name.
  TokenKind Kind(Token token) const { return kinds_[token]; }
  std::string_view Bytes(Token token) const {
    return {bytes_.data() + starts_[token], starts_[token + 1] - starts_[token]};
  }

  std::optional<Token> FindLearned(std::string_view bytes) const;
  // Starts to fetch from memory what FindLearned(bytes) will read.
  void Prefetch(std::string_view bytes) const;
  // An added or control token.
  std::optional<Token> FindNamed(std::string_view name) const;

 private:
  // The upper half of the hash spares most comparisons of bytes.
  struct Slot {
    uint32_t hash = 0;
    Token token = -1;
  };

  // Where `bytes` is in slots_, or where it would go.
  size_t SlotIndex(std::string_view bytes, uint64_t hash) const;

  std::string bytes_;
  std::vector<size_t> starts_;
  std::vector<TokenKind> kinds_;
  size_t longest_token_bytes_ = 0;
  std::vector<Slot> slots_;  // Open addressing, at most half full.
  std::map<std::string, Token, std::less<>> named_;
};

}  // namespace caret
