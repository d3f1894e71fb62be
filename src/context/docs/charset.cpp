#include "context/docs/charset.h"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/ascii.h"
#include "base/utf8.h"
#include "edit/words.h"
#include "workspace/encoding.h"

namespace caret {
namespace {

constexpr size_t kMetaBytes = 2048;

std::string CharsetIn(std::string_view text) {
  constexpr std::string_view kKey = "charset=";
  const std::string lower = AsciiLower(text);
  const size_t key = lower.find(kKey);
  if (key == std::string::npos) return "";
  const std::string_view name =
      Strip(std::string_view(lower).substr(key + kKey.size()), "\"' ", "");
  return std::string(
      name.substr(0, name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_")));
}

// Nothing if the system does not know the encoding.
std::optional<std::string> Convert(std::string_view bytes, const std::string& charset) {
  iconv_t opened = iconv_open("UTF-8", charset.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1) return std::nullopt;
  const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, iconv_close);
  std::string text;
  std::array<char, 4096> buffer{};
  char* input = const_cast<char*>(bytes.data());
  for (size_t input_left = bytes.size(); input_left > 0;) {
    char* output = buffer.data();
    size_t output_left = buffer.size();
    const bool is_bad =
        iconv(opened, &input, &input_left, &output, &output_left) == SIZE_MAX && errno != E2BIG;
    text.append(buffer.data(), output);
    if (is_bad && input_left > 0) {
      text += "\uFFFD";
      ++input;
      --input_left;
    }
  }
  return text;
}

}  // namespace

std::string DecodePage(std::string_view bytes, std::string_view content_type) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return ReplaceInvalidUtf8(bytes.substr(3));
  std::string charset = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")
                            ? "utf-16"
                            : CharsetIn(content_type);
  if (charset.empty()) {
    const std::string head = AsciiLower(bytes.substr(0, kMetaBytes));
    charset = CharsetIn(head.substr(std::min(head.find("<meta"), head.size())));
    // A tag that could be read as ASCII is not in UTF-16, whatever it says.
    if (charset.starts_with("utf-16")) charset.clear();
  }
  if (IsAmong(charset, "utf-8 utf8")) return ReplaceInvalidUtf8(bytes);
  // Servers that say Latin-1 mean Windows-1252, or say it of everything.
  if (!charset.empty() && !IsAmong(charset, "iso-8859-1 latin1 us-ascii windows-1252")) {
    if (std::optional<std::string> text = Convert(bytes, charset)) return std::move(*text);
  }
  return IsValidUtf8(bytes) ? std::string(bytes) : DecodeLatin1(bytes);
}

}  // namespace caret
