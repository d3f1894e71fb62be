#include "engine/tokenizer/vocabulary.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

namespace caret {
namespace {

constexpr Token kLookAhead = 16;

// Printable Latin-1 bytes are spelled as themselves, and the other 68 as U+0100 and up.
constexpr auto kByteOfCodePoint = [] {
  std::array<int16_t, 256 + 68> bytes{};
  bytes.fill(-1);
  size_t next_stand_in = 256;
  for (int16_t byte = 0; byte < 256; ++byte) {
    const bool printable = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    bytes[printable ? byte : next_stand_in++] = byte;
  }
  return bytes;
}();

// Qwen2.5 does not call <|fim_middle|> special, nor DeepSeek <｜fim▁hole｜>, but both steer them.
bool IsMarker(std::string_view name) {
  if (!name.starts_with('<') || !name.ends_with('>')) return false;
  const bool has_letter = std::ranges::any_of(
      name, [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); });
  const bool has_bars = (name.starts_with("<|") && name.ends_with("|>")) ||
                        (name.starts_with("<｜") && name.ends_with("｜>"));
  return (has_letter && has_bars) || name.starts_with("<fim_") || name == "<file_sep>" ||
         name == "<repo_name>";
}

uint64_t Hash(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

void AppendWithSpaces(std::string_view spelling, std::string& bytes) {
  constexpr std::string_view kSpaceMark = "\u2581";
  for (size_t at = 0; (at = spelling.find(kSpaceMark)) != std::string_view::npos;) {
    bytes.append(spelling.substr(0, at)).push_back(' ');
    spelling.remove_prefix(at + kSpaceMark.size());
  }
  bytes += spelling;
}

// Of "<0x0A>".
std::optional<char> FallbackByte(std::string_view spelling) {
  if (spelling.size() != 6 || !spelling.starts_with("<0x") || !spelling.ends_with('>')) return {};
  uint8_t byte = 0;
  if (std::from_chars(&spelling[3], &spelling[5], byte, 16).ptr != &spelling[5]) return {};
  return static_cast<char>(byte);
}

}  // namespace

void AppendSpelledBytes(Alphabet alphabet, std::string_view spelling, std::string& bytes) {
  if (alphabet == Alphabet::kCharacters) return AppendWithSpaces(spelling, bytes);
  const size_t start = bytes.size();
  for (size_t i = 0; i < spelling.size(); ++i) {
    size_t code_point = static_cast<uint8_t>(spelling[i]);
    if (code_point >= 0x80) {
      const bool has_two_bytes = (code_point & 0xE0) == 0xC0 && i + 1 < spelling.size();
      code_point = has_two_bytes ? (code_point & 0x1F) << 6 | (spelling[++i] & 0x3F) : SIZE_MAX;
    }
    if (code_point >= kByteOfCodePoint.size() || kByteOfCodePoint[code_point] < 0) {
      bytes.resize(start);
      bytes += spelling;
      return;
    }
    bytes += static_cast<char>(kByteOfCodePoint[code_point]);
  }
}

Vocabulary::Vocabulary(std::span<const TokenEntry> entries, Alphabet alphabet)
    : slots_(std::bit_ceil(2 * entries.size() + 1)) {
  starts_.reserve(entries.size() + 1);
  kinds_.reserve(entries.size());
  starts_.push_back(0);
  for (auto [spelling, kind] : entries) {
    if (spelling.empty()) kind = TokenKind::kUnused;
    if (IsMarker(spelling)) kind = TokenKind::kControl;
    const bool may_be_byte = alphabet == Alphabet::kCharacters && kind == TokenKind::kLearned;
    if (const std::optional<char> byte = may_be_byte ? FallbackByte(spelling) : std::nullopt) {
      kind = TokenKind::kByte;
      bytes_ += *byte;
    } else if (kind == TokenKind::kLearned) {
      AppendSpelledBytes(alphabet, spelling, bytes_);
    } else if (kind != TokenKind::kUnused) {
      bytes_ += spelling;
      named_.emplace(spelling, size());
    }
    longest_token_bytes_ = std::max(longest_token_bytes_, bytes_.size() - starts_.back());
    starts_.push_back(bytes_.size());
    kinds_.push_back(kind);
  }
  for (Token token = 0; token < size(); ++token) {
    if (token + kLookAhead < size()) Prefetch(Bytes(token + kLookAhead));
    if (Kind(token) != TokenKind::kLearned) continue;
    const uint64_t hash = Hash(Bytes(token));
    Slot& slot = slots_[SlotIndex(Bytes(token), hash)];
    if (slot.token < 0) slot = {static_cast<uint32_t>(hash >> 32), token};
  }
}

size_t Vocabulary::SlotIndex(std::string_view bytes, uint64_t hash) const {
  const size_t mask = slots_.size() - 1;
  for (size_t i = hash & mask;; i = (i + 1) & mask) {
    const Slot& slot = slots_[i];
    if (slot.token < 0 || (slot.hash == hash >> 32 && Bytes(slot.token) == bytes)) return i;
  }
}

std::optional<Token> Vocabulary::FindLearned(std::string_view bytes) const {
  const Token token = slots_[SlotIndex(bytes, Hash(bytes))].token;
  return token < 0 ? std::nullopt : std::optional(token);
}

void Vocabulary::Prefetch(std::string_view bytes) const {
  __builtin_prefetch(&slots_[Hash(bytes) & (slots_.size() - 1)]);
}

std::optional<Token> Vocabulary::FindNamed(std::string_view name) const {
  const auto found = named_.find(name);
  return found == named_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace caret
