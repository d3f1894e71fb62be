#include "context/docs/url.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/ascii.h"
#include "edit/lines.h"

namespace caret {
namespace {

constexpr size_t kMaxAddressBytes = 2000;

bool IsUnreserved(unsigned char byte) {
  return (byte < 0x80 && std::isalnum(byte) != 0) || byte == '-' || byte == '.' || byte == '_' ||
         byte == '~';
}

std::string WithoutDots(std::string_view path) {
  std::string clean = "/";
  for (const std::string_view part :
       SplitLines(path.substr(std::min<size_t>(path.size(), 1)), '/')) {
    // Some servers read "..;x" as "..".
    const std::string_view name = part.substr(0, part.find_first_of("/;"));
    if (name == "..") {
      if (clean.size() > 1) clean.resize(clean.rfind('/', clean.size() - 2) + 1);
    } else if (name != ".") {
      clean += part;
    }
  }
  return clean;
}

}  // namespace

std::string NormalEscapes(std::string_view text) {
  constexpr std::string_view kReserved = ":/?[]@!$&'()*+,;=";
  std::string normal;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    const bool escaped = byte == '%' && IsHex(AsciiLower(text.substr(i + 1, 2)), 2);
    if (escaped) {
      byte = std::stoi(std::string(text.substr(i + 1, 2)), nullptr, 16);
      i += 2;
    }
    if (IsUnreserved(byte) || (!escaped && kReserved.find(text[i]) < kReserved.size())) {
      normal += static_cast<char>(byte);
    } else {
      normal += fmt::format("%{:02X}", byte);
    }
  }
  return normal;
}

std::optional<WebAddress> ParseWebAddress(std::string_view text) {
  text = TrimAscii(text);
  text = text.substr(0, text.find('#'));
  const std::string lower = AsciiLower(text);
  const bool secure = lower.starts_with("https://");
  if ((!secure && !lower.starts_with("http://")) || text.size() > kMaxAddressBytes)
    return std::nullopt;
  const size_t host = lower.find("//") + 2;
  const size_t path = std::min(lower.find_first_of("/?", host), text.size());
  const size_t query = std::min(lower.find('?', path), text.size());
  WebAddress address{lower.substr(0, path),
                     WithoutDots(NormalEscapes(text.substr(path, query - path))),
                     NormalEscapes(text.substr(query))};
  if (path == host || address.origin.find_first_of("@\\ \t\r\n") != std::string::npos ||
      address.path.find("%2F") != std::string::npos ||
      address.path.find("%5C") != std::string::npos) {
    return std::nullopt;
  }
  if (address.origin.ends_with(secure ? ":443" : ":80"))
    address.origin.resize(address.origin.rfind(':'));
  return address;
}

std::optional<WebAddress> ResolveLink(const WebAddress& base, std::string_view link) {
  link = TrimAscii(link);
  link = link.substr(0, link.find('#'));
  if (link.empty()) return base;
  const size_t mark = link.find_first_of(":/?");
  std::string start;
  if (link.starts_with("//")) {
    start = base.origin.substr(0, base.origin.find('/'));
  } else if (link.starts_with('/')) {
    start = base.origin;
  } else if (link.starts_with('?')) {
    start = base.origin + base.path;
  } else if (mark >= link.size() || link[mark] != ':') {
    start = base.origin + base.path.substr(0, base.path.rfind('/') + 1);
  }
  return ParseWebAddress(start + std::string(link));
}

}  // namespace caret
