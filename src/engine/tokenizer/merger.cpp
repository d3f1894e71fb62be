#include "engine/tokenizer/merger.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <string>
#include <utility>

#include "base/utf8.h"

namespace caret {
namespace {

constexpr size_t kBatchMerges = 32;
constexpr size_t kLongestPieceBytes = 512;  // SentencePiece's own default is 16 characters.

size_t SlotsFor(size_t merges) { return std::bit_ceil(merges * 3 / 2 + 2); }

std::optional<Token> FindAny(const Vocabulary& vocabulary, std::string_view bytes) {
  const std::optional<Token> learned = vocabulary.FindLearned(bytes);
  return learned ? learned : vocabulary.FindNamed(bytes);
}

}  // namespace

Merger::Merger(const Vocabulary& vocabulary, const TokenizerDescription& description)
    : vocabulary_(vocabulary),
      alphabet_(description.alphabet),
      slots_(SlotsFor(description.merges.size())) {
  for (size_t byte = 0; byte < byte_tokens_.size(); ++byte) {
    const auto token = FindAny(vocabulary, std::string(1, static_cast<char>(byte)));
    byte_tokens_[byte] = token && vocabulary.Kind(*token) != TokenKind::kControl ? *token : -1;
  }
  for (Token token = 0; token < vocabulary.size(); ++token) {
    if (vocabulary.Kind(token) != TokenKind::kByte) continue;
    Token& known = byte_tokens_[static_cast<uint8_t>(vocabulary.Bytes(token).front())];
    if (known < 0) known = token;
  }
  const std::span merges(description.merges);
  for (size_t at = 0; at < merges.size(); at += kBatchMerges) {
    AddBatch(merges.subspan(at, std::min(kBatchMerges, merges.size() - at)), at);
  }
  if (!description.scores.empty()) AddByScores(description.scores);
}

// Equal scores share a rank, as the runs of spaces do.
void Merger::AddByScores(std::span<const float> scores) {
  std::vector<float> order(scores.begin(), scores.end());
  std::ranges::sort(order, std::greater{});
  std::vector<Slot> merges;
  for (Token token = 0; token < vocabulary_.size(); ++token) {
    const std::string_view bytes = vocabulary_.Bytes(token);
    if (bytes.size() > kLongestPieceBytes || vocabulary_.FindLearned(bytes) != token) continue;
    const auto rank =
        std::ranges::lower_bound(order, scores[token], std::greater{}) - order.begin();
    for (size_t cut = 1; cut < bytes.size(); ++cut) {
      const auto left = vocabulary_.FindLearned(bytes.substr(0, cut));
      const auto right = left ? vocabulary_.FindLearned(bytes.substr(cut)) : std::nullopt;
      if (right) merges.push_back({*left, *right, static_cast<int32_t>(rank), token});
    }
  }
  slots_.assign(SlotsFor(merges.size()), {});
  for (const Slot& merge : merges) slots_[SlotIndex(merge.left, merge.right)] = merge;
}

// A merge touches four random places in tables that outgrow the CPU's cache. In three passes, the
// merges of a batch wait for memory together.
void Merger::AddBatch(std::span<const MergeEntry> merges, size_t first_rank) {
  const Vocabulary& vocabulary = vocabulary_;
  std::string bytes;
  std::array<size_t, 2 * kBatchMerges + 1> cuts{};
  const auto parts = [&](size_t from, size_t to) {
    return std::string_view(bytes).substr(cuts[from], cuts[to] - cuts[from]);
  };
  for (size_t i = 0; i < merges.size(); ++i) {
    AppendSpelledBytes(alphabet_, merges[i].first, bytes);
    cuts[2 * i + 1] = bytes.size();
    AppendSpelledBytes(alphabet_, merges[i].second, bytes);
    cuts[2 * i + 2] = bytes.size();
    vocabulary.Prefetch(parts(2 * i, 2 * i + 1));
    vocabulary.Prefetch(parts(2 * i + 1, 2 * i + 2));
    vocabulary.Prefetch(parts(2 * i, 2 * i + 2));
  }

  std::array<Slot, kBatchMerges> ready;
  size_t ready_count = 0;
  for (size_t i = 0; i < merges.size(); ++i) {
    const auto left = FindAny(vocabulary, parts(2 * i, 2 * i + 1));
    const auto right = FindAny(vocabulary, parts(2 * i + 1, 2 * i + 2));
    const auto result = FindAny(vocabulary, parts(2 * i, 2 * i + 2));
    if (!left || !right || !result) {
      throw Error(Code::kBadModel, "the merge '{:.80} {:.80}' needs a token that the model lacks",
                  merges[i].first, merges[i].second);
    }
    if (vocabulary.Kind(*result) == TokenKind::kControl) continue;
    ready[ready_count++] = {*left, *right, static_cast<int32_t>(first_rank + i), *result};
    __builtin_prefetch(&slots_[FirstSlotIndex(*left, *right)]);
  }

  for (const Slot& slot : std::span(ready).first(ready_count)) {
    slots_[SlotIndex(slot.left, slot.right)] = slot;
  }
}

size_t Merger::FirstSlotIndex(Token left, Token right) const {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const uint64_t key = static_cast<uint64_t>(left) * kMaxTokens + static_cast<uint64_t>(right);
  return key * kGoldenRatio >> std::countl_zero(slots_.size() - 1);
}

size_t Merger::SlotIndex(Token left, Token right) const {
  for (size_t i = FirstSlotIndex(left, right);; i = (i + 1) & (slots_.size() - 1)) {
    const Slot& slot = slots_[i];
    if (slot.rank < 0 || (slot.left == left && slot.right == right)) return i;
  }
}

void Merger::Consider(int32_t position, Scratch& scratch) const {
  Scratch::Symbol& symbol = scratch.symbols[position];
  const Slot merge = symbol.next < 0
                         ? Slot()
                         : slots_[SlotIndex(symbol.token, scratch.symbols[symbol.next].token)];
  symbol.rank = merge.rank;
  symbol.merged = merge.merged;
  if (symbol.rank < 0) return;
  scratch.candidates.push_back(static_cast<uint64_t>(symbol.rank) << 32 | position);
  std::ranges::push_heap(scratch.candidates, std::greater{});
}

// A character that has no token becomes its bytes. So does U+2581, which SentencePiece itself would
// turn into a space.
void Merger::SetFirstSymbols(std::string_view word, std::vector<Scratch::Symbol>& symbols) const {
  symbols.clear();
  for (size_t bytes = 1; !word.empty(); word.remove_prefix(std::exchange(bytes, 1))) {
    Token token = byte_tokens_[static_cast<uint8_t>(word.front())];
    if (const size_t whole = alphabet_ == Alphabet::kCharacters ? Utf8CharacterBytes(word) : 0;
        whole > 1) {
      if (const std::optional<Token> character = vocabulary_.FindLearned(word.substr(0, whole))) {
        token = *character;
        bytes = whole;
      }
    }
    const auto position = static_cast<int32_t>(symbols.size());
    if (token >= 0) symbols.push_back({token, position - 1, position + 1, -1});
  }
}

void Merger::Append(std::string_view word, Scratch& scratch, std::vector<Token>& tokens) const {
  auto& [symbols, candidates] = scratch;
  SetFirstSymbols(word, symbols);
  if (symbols.empty()) return;
  symbols.back().next = -1;
  for (int32_t position = 0; position >= 0; position = symbols[position].next) {
    Consider(position, scratch);
  }

  while (!candidates.empty()) {
    std::ranges::pop_heap(candidates, std::greater{});
    const auto rank = static_cast<int32_t>(candidates.back() >> 32);
    const auto position = static_cast<int32_t>(candidates.back());
    candidates.pop_back();
    Scratch::Symbol& symbol = symbols[position];
    if (symbol.rank != rank) continue;  // An earlier merge took one of the two.
    symbols[symbol.next].rank = -1;
    symbol.token = symbol.merged;
    symbol.next = symbols[symbol.next].next;
    if (symbol.next >= 0) symbols[symbol.next].previous = position;
    Consider(position, scratch);
    if (symbol.previous >= 0) Consider(symbol.previous, scratch);
  }

  for (int32_t position = 0; position >= 0; position = symbols[position].next) {
    tokens.push_back(symbols[position].token);
  }
}

}  // namespace caret
