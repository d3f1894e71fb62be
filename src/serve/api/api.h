// serve/api/: the HTTP API over a language model, an embedding model or both,
// as docs/api.md describes it.
//
// Invariant: whatever a request holds, it gets one reply, and a failure comes in OpenAI's shape
// with its status. Only a failure in the middle of a stream comes as an event instead.
// Held by ApiProperty.AnyValueInAnyFieldGetsAReplyOrA400.
//
// Nothing here opens a socket.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "models/usage_log.h"
#include "serve/api/backend.h"
#include "serve/api/embeddings.h"
#include "serve/api/field.h"
#include "serve/api/job.h"
#include "serve/api/metrics.h"
#include "serve/api/weights_route.h"
#include "serve/http/access.h"

namespace caret {

struct ApiOptions {
  AccessRules access;
  std::string model_alias;  // One more name for the model, besides its own and "default".
  int most_jobs = 128;      // Running and waiting together.
  std::chrono::milliseconds heartbeat = std::chrono::seconds(15);
  UsageLog* usage = nullptr;   // Needed for HandleFor().
  std::string admin_key = {};  // For /v1/weights. Empty lets nobody in.
};

struct RoleBackend {
  std::vector<std::string> roles;  // More names for it.
  std::shared_ptr<Backend> backend;
};

class Api : public HttpHandler {
 public:
  explicit Api(ApiOptions options) : options_(std::move(options)) {}

  // Call once, with either or both. Until then, the routes answer 503.
  void SetBackend(std::unique_ptr<Backend> backend,
                  std::unique_ptr<EmbeddingService> embeddings = nullptr);
  // The same for several, of which the first is the default.
  void SetBackends(std::vector<RoleBackend> backends, std::unique_ptr<EmbeddingService> embeddings);

  // Call it before those, if the default model's weights may be replaced.
  void SetWeightsLoader(WeightsLoader load) { load_weights_ = std::move(load); }

  void Handle(HttpExchange& exchange) override;
  // For a request whose access has been checked. `user` is the engine's tenant.
  void HandleFor(HttpExchange& exchange, const std::string& user);
  HttpResponse Explain(const HttpError& error) override;

 private:
  struct Route;
  static const Route& FindRoute(const std::string& path);
  void Dispatch(HttpExchange& exchange, const std::string& user);
  // A request keeps the weights that it began with.
  std::vector<RoleBackend> Backends() const;
  std::shared_ptr<const Backend> FindBackend(const std::string& name) const;
  std::vector<std::string> ModelNames() const;
  bool IsEmbeddingModel(const std::string& name) const;
  void CheckModelName(const std::string& name) const;
  // These two refuse a name that is not of their kind of model.
  std::shared_ptr<const Backend> BackendCalled(const std::string& name) const;
  EmbeddingService& EmbeddingsCalled(const std::string& name) const;
  std::string Describe(const std::string& name) const;

  void Health(HttpExchange& exchange, const std::string& user);
  void ShowMetrics(HttpExchange& exchange, const std::string& user);
  void ListModels(HttpExchange& exchange, const std::string& user);
  void ShowModel(HttpExchange& exchange, const std::string& user);
  void ReplaceWeights(HttpExchange& exchange, const std::string& user);
  void Embed(HttpExchange& exchange, const std::string& user);
  template <std::string (*Convert)(const Field&, const Backend&)>
  void Answer(HttpExchange& exchange, const std::string& user);
  template <Job (*Read)(const Field&, std::string_view, const Backend&)>
  void Generate(HttpExchange& exchange, const std::string& user);

  const ApiOptions options_;
  std::mutex loading_mutex_;
  mutable std::mutex backends_mutex_;
  std::vector<RoleBackend> backends_;  // These four are read only once `ready_` is set.
  WeightsLoader load_weights_;
  std::unique_ptr<EmbeddingService> embeddings_;
  int64_t loaded_at_ = 0;
  std::atomic<bool> ready_ = false;
  std::atomic<int> jobs_ = 0;
  std::atomic<int> embedding_jobs_ = 0;
  Metrics metrics_;
};

}  // namespace caret
