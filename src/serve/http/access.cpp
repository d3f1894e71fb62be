#include "serve/http/access.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/crypto.h"
#include "serve/http/socket.h"

namespace caret {
namespace {

// "[::1]:80" gives "::1", and "Name.:80" gives "name".
std::string HostName(std::string_view authority) {
  const size_t last = authority.find_last_not_of("0123456789");
  if (last != std::string_view::npos && authority[last] == ':') {
    authority = authority.substr(0, last);
  }
  if (authority.starts_with('[') && authority.ends_with(']')) {
    authority = authority.substr(1, authority.size() - 2);
  }
  if (authority.ends_with('.')) authority.remove_suffix(1);
  return AsciiLower(authority);
}

bool IsOurs(const std::string& name, const AccessRules& rules) {
  return name == "localhost" || IsLoopbackAddress(name) ||
         (rules.any_ip_address && IsIpAddress(name)) ||
         std::ranges::any_of(rules.host_names,
                             [&](const std::string& ours) { return HostName(ours) == name; });
}

}  // namespace

void CheckHostAndOrigin(const HttpRequest& request, const AccessRules& rules) {
  const std::string host = AsciiLower(request.header("host"));
  // Only HTTP/1.0 may leave Host out, and no browser does.
  if (!host.empty() && !IsOurs(HostName(host), rules)) {
    throw HttpError(403,
                    fmt::format("'{:.100}' is not a name of this server; if it should be, start "
                                "the server with --allow-host",
                                host),
                    "foreign_host");
  }
  const std::string origin = AsciiLower(request.header("origin"));
  if (request.headers.contains("origin") && origin != "http://" + host &&
      origin != "https://" + host) {
    throw HttpError(403, fmt::format("web pages from '{:.100}' may not use this server", origin),
                    "foreign_origin");
  }
}

std::string_view BearerKey(const HttpRequest& request) {
  constexpr std::string_view kScheme = "bearer ";
  const std::string_view key = request.header("authorization");
  if (AsciiLower(key.substr(0, kScheme.size())) != kScheme) {
    throw HttpError(401, "this server needs its API key, as 'Authorization: Bearer KEY'",
                    "invalid_api_key");
  }
  return key.substr(std::min(key.size(), key.find_first_not_of(' ', kScheme.size())));
}

void CheckKey(const HttpRequest& request, const AccessRules& rules) {
  if (!rules.api_key.empty() && !EqualInConstantTime(BearerKey(request), rules.api_key)) {
    throw HttpError(401, "the API key is wrong", "invalid_api_key");
  }
}

}  // namespace caret
