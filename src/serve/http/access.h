// Who may use the server.
//
// Any web page can send requests to a loopback port. The browser then names the page in Origin,
// or, if the page has pointed its own DNS name at us, names it in Host. We refuse both.
#pragma once

#include <string>
#include <vector>

#include "serve/http/http.h"

namespace caret {

struct AccessRules {
  std::string api_key;  // Empty asks for none.
  // Names for this server, besides localhost and the loopback addresses.
  std::vector<std::string> host_names;
  bool any_ip_address = false;  // Whether Host may be an address other than loopback.
};

// Throws a 403 for a foreign Host, or an Origin that is not this server.
void CheckHostAndOrigin(const HttpRequest& request, const AccessRules& rules);

// The key in the Authorization header. Throws a 401 if there is none.
std::string_view BearerKey(const HttpRequest& request);

// Throws a 401. The time that it takes does not depend on how much of the key was right.
void CheckKey(const HttpRequest& request, const AccessRules& rules);

}  // namespace caret
