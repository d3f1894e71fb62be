#include "index/search/clean_text.h"

#include <algorithm>
#include <cstdint>

#include "base/utf8.h"
#include "workspace/encoding.h"

namespace caret {
namespace {

bool IsUtf8(std::string_view text) {
  uint8_t bits = 0;
  for (const char byte : text) bits |= byte;
  return bits < 0x80 || IsValidUtf8(text);
}

// A surrogate that stands alone spoils only itself.
std::string FromUtf16(std::string_view bytes, std::endian order) {
  bytes.remove_suffix(bytes.size() % 2);
  if (std::optional<std::string> text = DecodeUtf16(bytes, order)) return std::move(*text);
  std::string text;
  for (; !bytes.empty(); bytes.remove_prefix(2)) {
    text += DecodeUtf16(bytes.substr(0, 2), order).value_or("?");
  }
  return text;
}

}  // namespace

std::string_view CleanText(std::string_view bytes, std::string& storage) {
  std::string decoded;
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    decoded =
        FromUtf16(bytes.substr(2), bytes[0] == '\xFE' ? std::endian::big : std::endian::little);
    bytes = decoded;
  } else if (bytes.starts_with("\xEF\xBB\xBF")) {
    bytes.remove_prefix(3);
  } else if (bytes.find('\r') == bytes.npos && IsUtf8(bytes)) {
    return bytes;
  }
  storage.clear();
  storage.reserve(bytes.size());
  const char line_break = bytes.find('\n') == bytes.npos ? '\r' : '\n';
  while (!bytes.empty()) {
    std::string_view line = bytes.substr(0, bytes.find(line_break));
    const bool has_ending = line.size() < bytes.size();
    bytes.remove_prefix(line.size() + has_ending);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (IsUtf8(line)) {
      storage += line;
    } else {
      storage += DecodeLatin1(line);
    }
    if (has_ending) storage += '\n';
  }
  return storage;
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace caret
