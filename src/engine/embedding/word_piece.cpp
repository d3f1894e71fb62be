#include "engine/embedding/word_piece.h"

#include <algorithm>

#include "base/utf8.h"

namespace caret {
namespace {

// A text is normalized about this much at a time, so that a long one is not read to its end.
constexpr size_t kBlockBytes = 2048;

// Bytes outside ASCII count as spaces here, so that a run of ASCII word characters ends at them.
constexpr auto kAsciiClasses = [] {
  std::array<BertClass, 256> classes{};
  for (int c = 0; c < 256; ++c) classes[c] = c < 0x80 ? BertClassOfAscii(c) : BertClass::kSpace;
  return classes;
}();

BertClass AsciiClass(char byte) { return kAsciiClasses[static_cast<uint8_t>(byte)]; }

// Where a word ends whatever the normalization does.
size_t BlockEnd(std::string_view text) {
  size_t end = std::min(text.size(), kBlockBytes);
  while (end < text.size() && text[end] != ' ' && text[end] != '\n' &&
         AsciiClass(text[end]) != BertClass::kPunctuation) {
    ++end;
  }
  return end;
}

size_t CountContinuations(const WordPieceDescription& description) {
  return std::ranges::count_if(description.pieces, [&](const auto& piece) {
    return piece.text.starts_with(description.continuation);
  });
}

}  // namespace

WordPiece::WordPiece(const WordPieceDescription& description)
    : normalizer_(description.normalization),
      beginnings_(description.pieces.size()),
      continuations_(CountContinuations(description)),
      max_word_characters_(description.max_word_characters),
      unknown_(description.unknown) {
  for (const auto& [text, token] : description.pieces) {
    beginnings_.Add(text, token);
    if (!text.starts_with(description.continuation)) continue;
    continuations_.Add(std::string_view(text).substr(description.continuation.size()), token);
  }
  for (const WordPieceDescription::Added& added : description.added) {
    std::string name = added.text;
    if (added.normalized) normalizer_.Normalize(added.text, name);
    if (!name.empty()) (added.normalized ? normal_added_ : raw_added_).Add(name, added.token);
    if (added.single_word) single_words_.insert(added.token);
  }
}

template <class EncodeText>
void WordPiece::SplitAt(const AddedTokens& added, std::string_view text, size_t limit,
                        std::vector<Token>& tokens, const EncodeText& encode) const {
  size_t done = 0;
  for (size_t from = 0; !added.empty() && tokens.size() < limit;) {
    const std::optional<AddedTokens::Match> match = added.FindIn(text.substr(from));
    if (!match) break;
    const size_t start = from + match->start;
    from += match->end;
    if (single_words_.contains(match->token) && TouchesWord(text, start, from)) continue;
    encode(text.substr(done, start - done));
    tokens.push_back(match->token);
    done = from;
  }
  encode(text.substr(done));
}

void WordPiece::Encode(std::string_view text, size_t limit, std::vector<Token>& tokens) const {
  std::string normal;
  SplitAt(raw_added_, text, limit, tokens, [&](std::string_view raw) {
    while (!raw.empty() && tokens.size() < limit) {
      // An added token may be several words long.
      const size_t end = normal_added_.empty() ? BlockEnd(raw) : raw.size();
      normalizer_.Normalize(raw.substr(0, end), normal);
      raw.remove_prefix(end);
      const size_t size = normal.size();
      normal.append(PieceTable::kPaddingBytes, ' ');
      SplitAt(normal_added_, {normal.data(), size}, limit, tokens,
              [&](std::string_view part) { EncodeNormal(part, limit, tokens); });
    }
  });
  if (tokens.size() > limit) tokens.resize(limit);
}

void WordPiece::EncodeNormal(std::string_view normal, size_t limit,
                             std::vector<Token>& tokens) const {
  const char* const end = normal.data() + normal.size();
  const char* word = normal.data();
  for (const char* at = word; tokens.size() < limit;) {
    while (at < end && AsciiClass(*at) == BertClass::kWord) ++at;
    if (at == end) break;
    const BertCharacter next = static_cast<uint8_t>(*at) < 0x80 ? BertCharacter{AsciiClass(*at), 1}
                                                                : FirstBertCharacter({at, end});
    if (next.kind != BertClass::kWord) {
      if (word < at) EncodeWord({word, at}, tokens);
      if (next.kind == BertClass::kPunctuation) EncodeWord({at, next.bytes}, tokens);
      word = at + next.bytes;
    }
    at += next.bytes;
  }
  if (word < end && tokens.size() < limit) EncodeWord({word, end}, tokens);
}

// A word with a part that no piece matches is unknown as a whole.
void WordPiece::EncodeWord(std::string_view word, std::vector<Token>& tokens) const {
  if (word.size() > max_word_characters_ && Utf8CharacterCount(word) > max_word_characters_) {
    return tokens.push_back(unknown_);
  }
  const size_t before = tokens.size();
  for (const PieceTable* table = &beginnings_; !word.empty(); table = &continuations_) {
    const PieceTable::Match match = table->Longest(word);
    if (match.bytes == 0) {
      tokens.resize(before);
      return tokens.push_back(unknown_);
    }
    tokens.push_back(match.token);
    word.remove_prefix(match.bytes);
  }
}

}  // namespace caret
