#include "index/grep/text_decoder.h"

#include <utility>

#include "index/grep/pattern/unicode.h"

namespace caret {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

}  // namespace

void Utf16Stream::Append(std::string_view bytes, std::string& text) {
  for (const uint8_t byte : bytes) {
    const uint8_t first = std::exchange(last_byte_, byte);
    if (++bytes_seen_ == 2) {
      is_big_endian_ = first == 0xFE;
    } else if (bytes_seen_ % 2 == 0) {
      AppendUnit(is_big_endian_ ? first << 8 | byte : byte << 8 | first, text);
    }
  }
}

void Utf16Stream::AppendUnit(char16_t unit, std::string& text) {
  const char16_t high = std::exchange(high_surrogate_, 0);
  const bool is_low = (unit & 0xFC00) == 0xDC00;
  if (high != 0 && is_low) {
    text += EncodeChar(0x10000 + ((high & 0x3FF) << 10 | (unit & 0x3FF)));
    return;
  }
  if (high != 0) text += EncodeChar(kReplacement);
  if ((unit & 0xFC00) == 0xD800) {
    high_surrogate_ = unit;
  } else if (unit != 0xFEFF || bytes_seen_ != 4) {  // ripgrep drops a second mark too.
    text += EncodeChar(is_low ? kReplacement : unit);
  }
}

void Utf16Stream::Finish(std::string& text) {
  if (high_surrogate_ != 0 || bytes_seen_ % 2 != 0) text += EncodeChar(kReplacement);
  *this = {};
}

std::string_view SearchedText(std::string_view bytes, std::string& storage) {
  if (bytes.starts_with(kUtf8Mark)) return bytes.substr(kUtf8Mark.size());
  if (!HasUtf16Mark(bytes)) return bytes;
  storage.clear();
  Utf16Stream stream;
  stream.Append(bytes, storage);
  stream.Finish(storage);
  return storage;
}

}  // namespace caret
