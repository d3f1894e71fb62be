// HTTP and HTTPS requests, through libcurl.
//
// libcurl brings some thirty shared libraries, so it is loaded by the first request and costs a
// run that makes none nothing. The proxy variables, CURL_CA_BUNDLE, SSL_CERT_FILE and SSL_CERT_DIR
// are honoured. Errors name the host alone, because the rest of a URL may hold a secret.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace caret {

struct ClientResponse {
  int status = 0;
  std::map<std::string, std::string, std::less<>> headers;  // By lower-case name.
  std::string error_body;                                   // Its start, unless ok().

  bool ok() const { return status >= 200 && status < 300; }
  // Empty if it is missing.
  std::string_view header(std::string_view name) const;
};

struct ClientRequest {
  std::string url;
  std::vector<std::string> headers;  // "Name: value".
  // Goes only to the scheme, host and port of `url`, wherever redirects lead.
  std::string bearer_token;
  // A PEM file of the only certificate authorities to trust. Empty for the usual ones.
  std::string authorities_file;
  // How the user would name such a file, for the error about an unknown authority.
  std::string_view authorities_advice = "set SSL_CERT_FILE";
  // The longest wait for the next byte.
  std::chrono::seconds stall_limit{30};
  // A redirect that has this header (in lower case) is returned rather than followed.
  std::string final_header;
};

// No connection was made, so the network may be missing altogether.
class ConnectError : public Error {
 public:
  using Error::Error;
};

// Keeps connections open between requests. One thread at a time.
//
// Any status is a result. A transfer that breaks or stalls throws kNetwork, and one that is ended
// by `stop` throws kInterrupted.
class HttpClient {
 public:
  // Gets the body of an ok() response piece by piece. What it throws ends the request.
  using OnBody = std::function<void(const ClientResponse& response, std::string_view bytes)>;

  ClientResponse Get(const ClientRequest& request, const OnBody& on_body,
                     const std::stop_token& stop);
  ClientResponse Head(const ClientRequest& request, const std::stop_token& stop);

  // Gets the body of an ok() response piece by piece, and returns false to hang up. It may change
  // the request's stall limit, which is read as the transfer goes.
  using OnPiece = std::function<bool(std::string_view bytes)>;

  // The body and the headers go only to the scheme, host and port of the URL: a redirect to another
  // throws kUnsupported. A loopback address is reached without any proxy.
  ClientResponse Post(ClientRequest& request, std::string_view body, const OnPiece& on_piece,
                      const std::stop_token& stop);

 private:
  // Returns the origin of `url`.
  std::string Prepare(std::string_view url);
  ClientResponse Send(const ClientRequest& request, const OnBody* on_body,
                      const std::stop_token& stop);

  std::shared_ptr<void> connections_;
};

// "host" or "host:port", without any user name or password.
std::string UrlHost(std::string_view url);

// Whether `url` names this machine as "localhost", 127.x.x.x or [::1].
bool IsLoopbackUrl(std::string_view url);

// Percent-encodes all but the unreserved characters and "/".
std::string EscapeUrlPath(std::string_view path);

}  // namespace caret
