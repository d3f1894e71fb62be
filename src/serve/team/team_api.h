// The routes of the team index. It logs no request, and nothing here opens a socket.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "serve/http/access.h"
#include "serve/keys/access_keys.h"
#include "serve/team/team_search.h"
#include "serve/team/team_store.h"

namespace caret {

class TeamApi : public HttpHandler {
 public:
  // Of `access`, only the host names count: each member has a key from AccessKeys in `folder`.
  // Requests for other routes go to `others`, which must outlive this, or may be null.
  TeamApi(std::filesystem::path folder, AccessRules access, const TeamLimits& limits,
          HttpHandler* others);

  void Handle(HttpExchange& exchange) override;
  HttpResponse Explain(const HttpError& error) override;

 private:
  class Call;
  std::string Answer(HttpExchange& exchange);

  const std::filesystem::path folder_;
  const AccessRules access_;
  const TeamLimits limits_;
  HttpHandler* const others_;
  AccessKeys keys_;
  TeamSearcher searcher_;
  std::mutex writing_;  // SQLite would make writers poll for their turn.
  std::mutex mutex_;
  std::vector<std::unique_ptr<TeamStore>> idle_stores_;
  std::map<std::string, int> requests_;  // Under way, by repository and user.
};

}  // namespace caret
