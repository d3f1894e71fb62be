#include "base/utf8.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace caret {
namespace {

struct Prefix {
  size_t wanted_bytes;  // What the first byte announces; 0 if no character starts with it.
  size_t good_bytes;    // How many of those are present and in range.
};

// Table 3-7 of the Unicode standard.
Prefix Scan(std::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < 0x80) return {1, 1};
  if (first < 0xC2 || first > 0xF4) return {0, 0};
  const size_t wanted = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
  int low = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
  int high = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
  size_t good = 1;
  for (; good < std::min(wanted, text.size()); ++good, low = 0x80, high = 0xBF) {
    const auto byte = static_cast<uint8_t>(text[good]);
    if (byte < low || byte > high) break;
  }
  return {wanted, good};
}

}  // namespace

size_t Utf8CharacterBytes(std::string_view text) {
  if (text.empty()) return 0;
  const Prefix prefix = Scan(text);
  return prefix.good_bytes == prefix.wanted_bytes ? prefix.good_bytes : 0;
}

size_t Utf8CharacterCount(std::string_view text) {
  size_t count = 0;
  for (const char byte : text) count += (byte & 0xC0) != 0x80 ? 1 : 0;
  return count;
}

bool IsValidUtf8(std::string_view text) {
  // Most text is ASCII, which can be passed eight bytes at a time.
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  while (const size_t bytes = Utf8CharacterBytes(text)) text.remove_prefix(bytes);
  return text.empty();
}

size_t IncompleteUtf8Suffix(std::string_view text) {
  for (size_t bytes = 1; bytes <= std::min<size_t>(3, text.size()); ++bytes) {
    const Prefix prefix = Scan(text.substr(text.size() - bytes));
    if (prefix.good_bytes == bytes && prefix.wanted_bytes > bytes) return bytes;
  }
  return 0;
}

std::string ReplaceInvalidUtf8(std::string_view text) {
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    const Prefix prefix = Scan(text);
    const size_t bytes = std::max<size_t>(prefix.good_bytes, 1);
    valid += bytes == prefix.wanted_bytes ? text.substr(0, bytes) : "\xEF\xBF\xBD";
    text.remove_prefix(bytes);
  }
  return valid;
}

}  // namespace caret
