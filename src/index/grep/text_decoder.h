// The text that ripgrep searches: a file's bytes less a byte-order mark, and as UTF-8 if the mark
// says UTF-16. Unlike an edit, a search has no way back, so what is ill-formed becomes U+FFFD.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace caret {

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

inline bool HasUtf16Mark(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

// Takes a file that HasUtf16Mark(), from its start, in pieces cut anywhere.
class Utf16Stream {
 public:
  void Append(std::string_view bytes, std::string& text);
  void Finish(std::string& text);

 private:
  void AppendUnit(char16_t unit, std::string& text);

  uint64_t bytes_seen_ = 0;
  uint8_t last_byte_ = 0;
  bool is_big_endian_ = false;
  char16_t high_surrogate_ = 0;
};

// For a whole file. The result lies in `bytes` or in `storage`.
std::string_view SearchedText(std::string_view bytes, std::string& storage);

}  // namespace caret
