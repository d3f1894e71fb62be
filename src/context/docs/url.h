// Web addresses, in one spelling each, so that they can be compared (RFC 3986).
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace caret {

struct WebAddress {
  std::string origin;  // "https://host:port", in lower case and without the scheme's own port.
  std::string path;    // Starts with '/', and has no "." or ".." part.
  std::string query;   // With its '?', or empty.

  std::string text() const { return origin + path + query; }
};

// Nothing unless it is HTTP or HTTPS, with no user name and no escaped slash in its path.
std::optional<WebAddress> ParseWebAddress(std::string_view text);
std::optional<WebAddress> ResolveLink(const WebAddress& base, std::string_view link);

// Escapes what must be, and unescapes what need not be.
std::string NormalEscapes(std::string_view text);

}  // namespace caret
