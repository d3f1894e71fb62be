// The routes of OpenEnv. Each WebSocket has an environment of its own, and plain HTTP shares one.
#pragma once

#include <atomic>
#include <mutex>

#include "serve/gym/session.h"
#include "serve/http/access.h"

namespace caret {

inline constexpr int kMaxGymSessions = 240;

class OpenEnvRoutes : public HttpHandler {
 public:
  // `service` must outlive it.
  OpenEnvRoutes(const GymService& service, AccessRules access)
      : service_(service), access_(std::move(access)), shared_(service) {}

  void Handle(HttpExchange& exchange) override;
  HttpResponse Explain(const HttpError& error) override;

 private:
  std::string Get(const std::string& path);
  std::string Post(HttpExchange& exchange);
  void Converse(HttpExchange& exchange);

  const GymService& service_;
  const AccessRules access_;
  std::atomic<int> sessions_ = 0;
  std::mutex mutex_;
  GymSession shared_;
};

}  // namespace caret
