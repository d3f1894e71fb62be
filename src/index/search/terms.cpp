#include "index/search/terms.h"

#include <libstemmer.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <new>

#include "base/ascii.h"
#include "base/digest.h"

namespace caret {
namespace {

constexpr size_t kMaxWordBytes = 160;

enum class Letter : uint8_t { kNone, kJoiner, kLower, kUpper, kDigit, kMark, kUnspaced };

constexpr std::array<Letter, 128> kAsciiLetters = [] {
  std::array<Letter, 128> letters{};
  for (char c = 'a'; c <= 'z'; ++c) letters[c] = Letter::kLower;
  for (char c = 'A'; c <= 'Z'; ++c) letters[c] = Letter::kUpper;
  for (char c = '0'; c <= '9'; ++c) letters[c] = Letter::kDigit;
  letters['_'] = Letter::kJoiner;
  return letters;
}();

struct Character {
  int32_t code = 0;
  uint8_t bytes = 1;
  Letter letter = Letter::kNone;
};

// Thai, Lao, Burmese, Khmer, kana, Han, and Hangul, whose particles cling to their words.
bool IsUnspaced(int32_t code) {
  constexpr std::pair<int32_t, int32_t> kRanges[] = {
      {0x0E00, 0x0EFF}, {0x1000, 0x109F}, {0x1780, 0x17FF}, {0x3040, 0x9FFF},
      {0xAC00, 0xD7AF}, {0xF900, 0xFAFF}, {0xFF66, 0xFF9F}, {0x20000, 0x3FFFF}};
  return std::ranges::any_of(
      kRanges, [&](const auto& range) { return range.first <= code && code <= range.second; });
}

Character WideCharacter(std::string_view text) {
  int32_t code = 0;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                      static_cast<utf8proc_ssize_t>(text.size()), &code);
  if (bytes <= 0) return {};
  const utf8proc_category_t category = utf8proc_category(code);
  Letter letter = Letter::kNone;
  if (category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LT) {
    letter = Letter::kUpper;
  } else if (category >= UTF8PROC_CATEGORY_LL && category <= UTF8PROC_CATEGORY_LO) {
    letter = IsUnspaced(code) ? Letter::kUnspaced : Letter::kLower;
  } else if (category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC) {
    letter = Letter::kMark;
  } else if (category == UTF8PROC_CATEGORY_ND) {
    letter = Letter::kDigit;
  }
  return {code, static_cast<uint8_t>(bytes), letter};
}

inline Character CharacterAt(std::string_view text, size_t at) {
  if (at >= text.size()) return {};
  const uint8_t byte = text[at];
  return byte < 0x80 ? Character{byte, 1, kAsciiLetters[byte]} : WideCharacter(text.substr(at));
}

void AppendFolded(const Character& character, std::string& part) {
  if (character.bytes == 1) {
    part += static_cast<char>(character.code | (character.letter == Letter::kUpper ? 0x20 : 0));
    return;
  }
  constexpr auto kOptions = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT |
                                                           UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK);
  std::array<int32_t, 20> codes = {character.code};
  utf8proc_ssize_t count = 1;
  if (character.letter != Letter::kUnspaced) {
    count = utf8proc_decompose_char(character.code, codes.data(), codes.size(), kOptions, nullptr);
  }
  for (utf8proc_ssize_t i = 0; i < std::min(count, std::ssize(codes)); ++i) {
    std::array<uint8_t, 4> bytes{};
    part.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(codes[i], bytes.data()));
  }
}

// `rest` follows the capital. "HTTPServer" has two parts, but "URLs" and "IPv6" have one.
bool CapitalStartsPart(Letter before, std::string_view rest) {
  if (before == Letter::kLower) return true;
  const Character next = CharacterAt(rest, 0);
  if (next.letter != Letter::kLower) return false;
  return (next.code != 's' && next.code != 'v') ||
         CharacterAt(rest, next.bytes).letter == Letter::kLower;
}

bool IsUnspacedPart(std::string_view part) {
  return CharacterAt(part, 0).letter == Letter::kUnspaced;
}

uint64_t QuickHash(std::string_view text) { return std::hash<std::string_view>()(text); }

TermKey Packed(std::string_view bytes) {
  TermKey key = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    key |= TermKey{static_cast<uint8_t>(bytes[i])} << (56 - 8 * i);
  }
  return key;
}

// No UTF-8 has the bytes 0xFE and 0xFF, so they set hashes apart from stems.
TermKey Hashed(uint8_t tag, std::string_view text) {
  return TermKey{tag} << 56 | DigestOf(text).low >> 8;
}

}  // namespace

std::string_view TakeWord(std::string_view& text) {
  size_t end = 0;
  while (end < text.size()) {
    const size_t begin = end;
    Character character = CharacterAt(text, end);
    if (character.letter == Letter::kNone) {
      end += character.bytes;
      continue;
    }
    while (character.letter != Letter::kNone &&
           (character.letter != Letter::kUnspaced || end - begin < kMaxWordBytes - 4)) {
      end += character.bytes;
      character = CharacterAt(text, end);
    }
    if (end - begin > kMaxWordBytes) continue;
    const std::string_view word = text.substr(begin, end - begin);
    text.remove_prefix(end);
    return word;
  }
  text.remove_prefix(text.size());
  return {};
}

std::vector<std::string> WordParts(std::string_view word) {
  std::vector<std::string> parts;
  Letter before = Letter::kNone;
  for (size_t at = 0; at < word.size();) {
    const Character character = CharacterAt(word, at);
    const Letter letter = character.letter;
    at += character.bytes;
    if (letter == Letter::kMark) continue;
    if (letter == Letter::kNone || letter == Letter::kJoiner) {
      before = Letter::kNone;
      continue;
    }
    if (before == Letter::kNone || before == Letter::kUnspaced || letter == Letter::kUnspaced ||
        (letter == Letter::kUpper && CapitalStartsPart(before, word.substr(at)))) {
      parts.emplace_back();
    }
    AppendFolded(character, parts.back());
    before = letter;
  }
  std::erase(parts, "");
  return parts;
}

std::vector<std::string> TextParts(std::string_view text) {
  std::vector<std::string> parts;
  for (std::string_view word; !(word = TakeWord(text)).empty();) {
    for (std::string& part : WordParts(word)) parts.push_back(std::move(part));
  }
  return parts;
}

TermKey KeyOfStem(std::string_view stem) {
  if (stem.size() <= sizeof(TermKey)) return Packed(stem);
  if (static_cast<uint8_t>(stem[0]) >= 0x80) return Hashed(0xFE, stem);
  return Packed(stem.substr(0, kMaxTermPrefixBytes)) | 0x8000 | (DigestOf(stem).low & 0x7FFF);
}

TermRange KeysAfter(std::string_view prefix) {
  const TermKey key = Packed(prefix);
  return {key + 1, key | ~TermKey{0} >> (8 * prefix.size())};
}

TermKey KeyOfWhole(std::span<const std::string> parts) {
  std::string joined;
  for (const std::string& part : parts) joined += part;
  return Hashed(0xFF, joined);
}

std::vector<TermKey> PhraseKeys(std::string_view text) {
  std::vector<TermKey> keys;
  std::string_view first;
  std::string_view second;
  const auto adjoin = [](std::string_view a, std::string_view b) {
    return !a.empty() && a.end() + 1 == b.begin() && *a.end() == ' ';
  };
  for (std::string_view word; !(word = TakeWord(text)).empty();) {
    if (adjoin(first, second) && adjoin(second, word)) {
      keys.push_back(Hashed(0xFF, AsciiLower({first.begin(), word.end()})));
    }
    first = std::exchange(second, word);
  }
  return keys;
}

void Lexicon::FreeStemmer::operator()(sb_stemmer* stemmer) const { sb_stemmer_delete(stemmer); }

std::string Lexicon::Stem(std::string_view part) {
  if (part.size() <= 3) return std::string(part);
  const bool cyrillic = part[0] == '\xD0' || part[0] == '\xD1';
  auto& stemmer = cyrillic ? russian_ : english_;
  if (!stemmer) stemmer.reset(sb_stemmer_new(cyrillic ? "russian" : "english", nullptr));
  if (!stemmer) throw std::bad_alloc();
  const sb_symbol* stem =
      sb_stemmer_stem(stemmer.get(), reinterpret_cast<const sb_symbol*>(part.data()),
                      static_cast<int>(part.size()));
  if (!stem) throw std::bad_alloc();
  return {stem, stem + sb_stemmer_length(stemmer.get())};
}

Lexicon::WordTerms Lexicon::TermsOf(std::string_view word) {
  uint32_t& place = words_[QuickHash(word)];
  if (place == KeyTable::kAbsent) place = Learn(word);
  const uint32_t counts = pool_[place];
  return {std::span(pool_).subspan(place + 1, counts & 0xFFFF), counts >> 16};
}

uint32_t Lexicon::Learn(std::string_view word) {
  const size_t place = pool_.size();
  pool_.push_back(0);
  const std::vector<std::string> parts = WordParts(word);
  for (const std::string& part : parts) pool_.push_back(TermOfPart(part));

  bool unspaced = false;
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string_view part = parts[i];
    if (IsUnspacedPart(part)) {
      unspaced = true;
      if (i > 0 && IsUnspacedPart(parts[i - 1])) {
        pool_.push_back(TermOfKey(KeyOfStem(parts[i - 1] + parts[i])));
      }
    }
    // "sha256" is also "sha", and "int2str" is "int" and "str".
    constexpr std::string_view kDigits = "0123456789";
    const size_t digit = part.find_first_of(kDigits);
    if (digit == part.npos || digit == 0) continue;
    for (const auto run : {part.substr(0, digit), part.substr(part.find_last_of(kDigits) + 1)}) {
      if (run.size() >= 3) pool_.push_back(TermOfPart(run));
    }
  }
  if (parts.size() > 1 && !unspaced) pool_.push_back(TermOfKey(KeyOfWhole(parts)));
  pool_[place] = parts.size() << 16 | (pool_.size() - place - 1);
  return place;
}

uint32_t Lexicon::TermOfPart(std::string_view part) {
  uint32_t& term = parts_[QuickHash(part)];
  if (term == KeyTable::kAbsent) term = TermOfKey(KeyOfStem(Stem(part)));
  return term;
}

uint32_t Lexicon::TermOfKey(TermKey key) {
  uint32_t& term = terms_[key];
  if (term == KeyTable::kAbsent) {
    term = keys_.size();
    keys_.push_back(key);
  }
  return term;
}

}  // namespace caret
