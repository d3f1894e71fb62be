// Finds the tokens that were added to a vocabulary by name, such as <think>, in text.
//
// A trie, so the cost does not grow with their number.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/tokenizer/vocabulary.h"

namespace caret {

class AddedTokens {
 public:
  struct Match {
    size_t start, end;
    Token token;
  };

  AddedTokens() : tokens_(1) {}
  // Leaves out the control tokens.
  explicit AddedTokens(const Vocabulary& vocabulary);

  // `name` is not empty. Throws kBadModel if it is of absurd length.
  void Add(std::string_view name, Token token);
  bool empty() const { return children_.empty(); }

  // The longest of those that start first.
  std::optional<Match> FindIn(std::string_view text) const;

 private:
  std::bitset<256> first_bytes_;
  std::unordered_map<size_t, size_t> children_;  // By parent * 256 + byte. The root is node 0.
  std::vector<std::optional<Token>> tokens_;     // By the node where a name ends.
};

}  // namespace caret
