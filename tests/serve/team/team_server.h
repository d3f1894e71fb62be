// A team index on a loopback port, for tests.
#pragma once

#include <functional>

#include "base/crypto.h"
#include "index/team/team_client.h"
#include "index/team/team_keys.h"
#include "serve/http/server.h"
#include "serve/team/team_api.h"
#include "support/support.h"

namespace caret {

class TeamServer : public HttpHandler {
 public:
  explicit TeamServer(const TeamLimits& limits = {}) : api_(folder.path(), {}, limits, nullptr) {}

  Membership Admit(std::string_view user, std::string_view repository = "shop") const {
    return {.url = listener_.url(),
            .key = AccessKeys(folder.path()).Add(user, repository),
            .secret = secret,
            .clone_id = RandomBytes(8)};
  }

  int64_t Ask(const char* sql) const { return TeamStore(folder.path(), {}).database().Run(sql); }
  int64_t items() const { return Ask("SELECT count(*) FROM items"); }

  void Handle(HttpExchange& exchange) override {
    if (!intercept || !intercept(exchange)) api_.Handle(exchange);
  }
  HttpResponse Explain(const HttpError& error) override { return api_.Explain(error); }

  const TempFolder folder;
  const std::string secret = NewTeamSecret();
  // Sees each request first, and returns true if it has answered.
  std::function<bool(HttpExchange&)> intercept;

 private:
  TeamApi api_;
  Listener listener_{"127.0.0.1", 0};
  HttpServer server_{listener_, *this};
};

}  // namespace caret
