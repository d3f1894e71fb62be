#include "engine/files/json_file.h"

#include <nlohmann/json.hpp>
#include <string>

#include "base/error.h"
#include "base/file.h"
#include "base/units.h"
#include "base/utf8.h"
#include "engine/files/impostor.h"

namespace caret {
namespace {

constexpr size_t kMaxBytes = 100'000'000;
constexpr int kMaxDepth = 64;

// The position of the quote that ends the string opened at `start`, or the size of `text`.
size_t StringEnd(std::string_view text, size_t start) {
  size_t at = start + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return at;
}

// Checks the nesting, and puts null for the numbers that only Python takes for JSON.
std::string Screen(std::string_view text, const std::filesystem::path& path) {
  std::string screened;
  size_t copied = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') at = StringEnd(text, at);
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > kMaxDepth) {
      throw Error(Code::kBadModel, "{}: its JSON is nested more than {} deep.", path.native(),
                  kMaxDepth);
    }
    if (c != 'N' && c != 'I' && c != '-') continue;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (at < copied || !text.substr(at).starts_with(word)) continue;
      screened.append(text.substr(copied, at - copied)).append("null");
      copied = at + word.size();
    }
  }
  return screened.append(text.substr(copied));
}

// Windows editors and PowerShell save UTF-16. Outside ASCII, JSON can only be inside a string,
// where \uXXXX stands for one UTF-16 unit.
std::string EscapeUtf16(std::string_view text) {
  const size_t high = text.front() == '\xFE' ? 0 : 1;
  std::string ascii;
  for (size_t at = 2; at + 1 < text.size(); at += 2) {
    const int unit =
        static_cast<uint8_t>(text[at + high]) << 8 | static_cast<uint8_t>(text[at + 1 - high]);
    ascii += unit < 0x80 ? std::string(1, static_cast<char>(unit)) : fmt::format("\\u{:04x}", unit);
  }
  return ascii;
}

void CheckSize(std::string_view text, const std::filesystem::path& path) {
  if (text.size() <= kMaxBytes) return;
  throw Error(Code::kBadModel, "{} has {} of JSON, and the limit is {}.", path.native(),
              FormatBytes(text.size()), FormatBytes(kMaxBytes));
}

nlohmann::json Parse(std::string_view text, const std::filesystem::path& path) {
  CheckSize(text, path);
  nlohmann::json value;
  try {
    value = nlohmann::json::parse(Screen(text, path));
  } catch (const nlohmann::json::exception& error) {
    // The library's text reads "[its code] where and why; last read: perhaps megabytes".
    std::string_view reason = error.what();
    reason = reason.substr(reason.find(' ') + 1, 200);
    throw Error(Code::kBadModel, "{} has damaged JSON: {}. Correct it, or download it again.",
                path.native(), ReplaceInvalidUtf8(reason.substr(0, reason.find("; last read"))));
  }
  return value;
}

nlohmann::json Read(const std::filesystem::path& path) {
  const MappedFile file(path);
  const std::string_view text = file.text();
  RefuseImpostor(path, text);
  CheckSize(text, path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return Parse(EscapeUtf16(text), path);
  }
  return Parse(text, path);
}

nlohmann::json AsObject(nlohmann::json value, const std::filesystem::path& path) {
  if (!value.is_object()) throw Error(Code::kBadModel, "{} holds no JSON object.", path.native());
  return value;
}

}  // namespace

nlohmann::json ParseJsonObject(std::string_view text, const std::filesystem::path& path) {
  return AsObject(Parse(text, path), path);
}

nlohmann::json ReadJsonFile(const std::filesystem::path& path) {
  return AsObject(Read(path), path);
}

nlohmann::json ReadJsonListFile(const std::filesystem::path& path) {
  nlohmann::json value = Read(path);
  if (!value.is_array()) throw Error(Code::kBadModel, "{} holds no JSON list.", path.native());
  return value;
}

}  // namespace caret
