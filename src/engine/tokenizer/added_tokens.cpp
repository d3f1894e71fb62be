#include "engine/tokenizer/added_tokens.h"

namespace caret {
namespace {

// Each byte of a text may start a walk this long.
constexpr size_t kMaxNameBytes = 1024;

size_t Edge(size_t node, char byte) { return node * 256 + static_cast<uint8_t>(byte); }

}  // namespace

AddedTokens::AddedTokens(const Vocabulary& vocabulary) : AddedTokens() {
  for (Token token = 0; token < vocabulary.size(); ++token) {
    if (vocabulary.Kind(token) == TokenKind::kAdded) Add(vocabulary.Bytes(token), token);
  }
}

void AddedTokens::Add(std::string_view name, Token token) {
  if (name.size() > kMaxNameBytes) {
    throw Error(Code::kBadModel, "added token {} has {} bytes, and the most is {}", token,
                name.size(), kMaxNameBytes);
  }
  first_bytes_.set(static_cast<uint8_t>(name.front()));
  size_t node = 0;
  for (const char byte : name) {
    node = children_.try_emplace(Edge(node, byte), tokens_.size()).first->second;
    if (node == tokens_.size()) tokens_.emplace_back();
  }
  if (!tokens_[node]) tokens_[node] = token;
}

std::optional<AddedTokens::Match> AddedTokens::FindIn(std::string_view text) const {
  std::optional<Match> longest;
  for (size_t start = 0; start < text.size() && !longest; ++start) {
    if (!first_bytes_[static_cast<uint8_t>(text[start])]) continue;
    size_t node = 0;
    for (size_t at = start; at < text.size(); ++at) {
      const auto child = children_.find(Edge(node, text[at]));
      if (child == children_.end()) break;
      node = child->second;
      if (const std::optional<Token>& token = tokens_[node]) longest = {start, at + 1, *token};
    }
  }
  return longest;
}

}  // namespace caret
