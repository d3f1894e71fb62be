#include "serve/api/api.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ctime>

#include "base/crypto.h"
#include "base/error.h"
#include "protocol/json_text.h"
#include "protocol/json_view.h"
#include "serve/api/failure.h"
#include "serve/api/llama_routes.h"
#include "serve/api/openai_replies.h"
#include "serve/api/openai_requests.h"

namespace caret {
namespace {

constexpr std::string_view kHealthPath = "/health";
constexpr std::string_view kModelPath = "/v1/models/";  // A name follows.
constexpr std::string_view kWeightsPath = "/v1/weights";
constexpr const char* kDefaultModel = "default";

bool IsDefault(const std::string& name) { return name.empty() || name == kDefaultModel; }

// Counts one job for as long as it lives.
class Seat {
 public:
  Seat(std::atomic<int>& taken, int most) : taken_(taken) {
    if (++taken_ <= most) return;
    --taken_;
    throw Error(Code::kBusy, "{} requests are already running or waiting; try again", most);
  }
  Seat(const Seat&) = delete;
  Seat& operator=(const Seat&) = delete;
  ~Seat() { --taken_; }

 private:
  std::atomic<int>& taken_;
};

}  // namespace

struct Api::Route {
  std::string_view method;
  std::string_view path;
  void (Api::*serve)(HttpExchange& exchange, const std::string& user);
};

const Api::Route& Api::FindRoute(const std::string& path) {
  static constexpr Route kRoutes[] = {
      {"GET", kHealthPath, &Api::Health},
      {"GET", "/metrics", &Api::ShowMetrics},
      {"GET", "/v1/models", &Api::ListModels},
      {"GET", kModelPath, &Api::ShowModel},
      {"POST", "/v1/completions", &Api::Generate<ReadCompletion>},
      {"POST", "/v1/chat/completions", &Api::Generate<ReadChatCompletion>},
      {"POST", "/v1/embeddings", &Api::Embed},
      {"POST", kWeightsPath, &Api::ReplaceWeights},
      {"POST", "/infill", &Api::Generate<ReadInfill>},
      {"POST", "/tokenize", &Api::Answer<Tokenize>},
      {"POST", "/detokenize", &Api::Answer<Detokenize>},
  };
  for (const Route& route : kRoutes) {
    if (route.path == kModelPath ? path.starts_with(kModelPath) : path == route.path) return route;
  }
  throw HttpError(404,
                  fmt::format("there is no route {:.100}. An OpenAI client's base URL ends in /v1, "
                              "and it may use /models, /completions, /chat/completions and "
                              "/embeddings",
                              path),
                  "unknown_url");
}

void Api::SetBackend(std::unique_ptr<Backend> backend,
                     std::unique_ptr<EmbeddingService> embeddings) {
  std::vector<RoleBackend> backends;
  if (backend) backends.push_back({{}, std::move(backend)});
  SetBackends(std::move(backends), std::move(embeddings));
}

void Api::SetBackends(std::vector<RoleBackend> backends,
                      std::unique_ptr<EmbeddingService> embeddings) {
  CHECK(!ready_ && (!backends.empty() || embeddings));
  backends_ = std::move(backends);
  embeddings_ = std::move(embeddings);
  loaded_at_ = std::time(nullptr);
  ready_ = true;
}

void Api::Handle(HttpExchange& exchange) {
  try {
    CheckHostAndOrigin(exchange.request(), options_.access);
    const std::string& path = exchange.request().path;
    if (path != kHealthPath && path != kWeightsPath) CheckKey(exchange.request(), options_.access);
  } catch (const HttpError& error) {
    return exchange.Send(Explain(error));
  }
  HandleFor(exchange, "");
}

void Api::HandleFor(HttpExchange& exchange, const std::string& user) {
  try {
    Dispatch(exchange, user);
  } catch (const std::exception&) {
    const HttpResponse response = Explain(CurrentHttpFailure());
    if (exchange.streaming()) {
      exchange.Stream(Event(response.body));
    } else {
      exchange.Send(response);
    }
  }
}

HttpResponse Api::Explain(const HttpError& error) {
  // An editor cancels a request at nearly every keystroke, and that is no fault.
  if (error.code != kCancelledCode) metrics_.RecordRefusal(error.status);
  return RefusalFor(error);
}

void Api::Dispatch(HttpExchange& exchange, const std::string& user) {
  const HttpRequest& request = exchange.request();
  const Route& route = FindRoute(request.path);
  if (request.method != route.method) {
    HttpResponse response = Explain({405, fmt::format("{} takes {}", route.path, route.method)});
    response.headers["Allow"] = route.method;
    return exchange.Send(response);
  }
  if (!ready_) throw HttpError(503, "the model is still loading", "model_loading");
  (this->*route.serve)(exchange, user);
}

std::vector<RoleBackend> Api::Backends() const {
  const std::lock_guard lock(backends_mutex_);
  return backends_;
}

std::shared_ptr<const Backend> Api::FindBackend(const std::string& name) const {
  for (const auto& [roles, backend] : Backends()) {
    if (IsDefault(name) || name == backend->model().name() || name == options_.model_alias ||
        std::ranges::count(roles, name) > 0) {
      return backend;
    }
  }
  return nullptr;
}

// The default's own comes first.
std::vector<std::string> Api::ModelNames() const {
  std::vector<std::string> names;
  for (const auto& [roles, backend] : Backends()) {
    names.push_back(backend->model().name());
    names.insert(names.end(), roles.begin(), roles.end());
  }
  if (embeddings_) names.push_back(embeddings_->name());
  return names;
}

bool Api::IsEmbeddingModel(const std::string& name) const {
  return embeddings_ && (IsDefault(name) || name == "embed" || embeddings_->IsCalled(name));
}

void Api::CheckModelName(const std::string& name) const {
  if (FindBackend(name) != nullptr || IsEmbeddingModel(name)) return;
  const std::string names =
      fmt::format("'{}' or '{}'", kDefaultModel, fmt::join(ModelNames(), "' or '"));
  throw HttpError(404, fmt::format("this server has no model '{:.100}'; ask for {}", name, names),
                  "model_not_found", "model");
}

// A 400 and not a 501, which clients take for a passing fault and retry.
std::shared_ptr<const Backend> Api::BackendCalled(const std::string& name) const {
  if (auto backend = FindBackend(name)) return backend;
  CheckModelName(name);
  throw HttpError(400,
                  fmt::format("this route is not supported by '{}', which is an embedding model; "
                              "it serves /v1/embeddings",
                              embeddings_->name()),
                  "", "model");
}

EmbeddingService& Api::EmbeddingsCalled(const std::string& name) const {
  if (IsEmbeddingModel(name)) return *embeddings_;
  if (embeddings_) CheckModelName(name);
  throw HttpError(400,
                  fmt::format("embeddings are not supported by '{}', which generates text; {}",
                              BackendCalled(kDefaultModel)->model().name(),
                              embeddings_ ? fmt::format("ask for '{}'", embeddings_->name())
                                          : "start the server with --embed-model"),
                  "", "model");
}

std::string Api::Describe(const std::string& name) const {
  const auto backend = FindBackend(name);
  return ModelBody(
      name, backend != nullptr ? backend->model().context_length() : embeddings_->max_tokens(),
      loaded_at_);
}

void Api::Health(HttpExchange& exchange, const std::string& /*user*/) {
  exchange.Send({.body = R"({"status":"ok"})"});
}

void Api::ShowMetrics(HttpExchange& exchange, const std::string& /*user*/) {
  EngineStats all;
  for (const RoleBackend& each : Backends()) {
    const EngineStats one = each.backend->stats();
    all = {all.running + one.running,
           all.waiting + one.waiting,
           all.computed_tokens + one.computed_tokens,
           all.kv_active_bytes + one.kv_active_bytes,
           all.kv_resident_bytes + one.kv_resident_bytes,
           all.kv_budget_bytes + one.kv_budget_bytes};
  }
  exchange.Send({.body = metrics_.Render(all, embedding_jobs_),
                 .content_type = "text/plain; version=0.0.4; charset=utf-8"});
}

void Api::ListModels(HttpExchange& exchange, const std::string& /*user*/) {
  std::vector<std::string> names = ModelNames();
  names.insert(names.begin() + 1, kDefaultModel);
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ",") + Describe(name);
  exchange.Send({.body = fmt::format(R"({{"object":"list","data":[{}]}})", list)});
}

void Api::ShowModel(HttpExchange& exchange, const std::string& user) {
  const std::string name = exchange.request().path.substr(kModelPath.size());
  if (name.empty()) return ListModels(exchange, user);
  CheckModelName(name);
  exchange.Send({.body = Describe(name)});
}

void Api::ReplaceWeights(HttpExchange& exchange, const std::string& /*user*/) {
  if (options_.admin_key.empty()) {
    throw HttpError(403, "weights can be replaced only with --admin-key, and without --team");
  }
  if (!EqualInConstantTime(BearerKey(exchange.request()), options_.admin_key)) {
    throw HttpError(401, "the admin key is wrong", "invalid_api_key");
  }
  if (!load_weights_) throw HttpError(400, "only a local language model's weights can be replaced");
  const Field body = Field::Parse(exchange.ReadBody());
  const std::lock_guard one_at_a_time(loading_mutex_);
  std::shared_ptr<Backend> backend = LoadOrderedWeights(body, load_weights_);
  const std::string reply = fmt::format(R"({{"version":{}}})", JsonQuoted(backend->version()));
  {
    const std::lock_guard lock(backends_mutex_);
    backends_.front().backend.swap(backend);
  }
  exchange.Send({.body = reply});
}

void Api::Embed(HttpExchange& exchange, const std::string& /*user*/) {
  const Seat seat(jobs_, options_.most_jobs);
  const EmbeddingJob job = [&] {
    const Field body = Field::Parse(exchange.ReadBody());
    return EmbeddingsCalled(body["model"].TextOr("")).Read(body);
  }();
  const Seat running(embedding_jobs_, options_.most_jobs);
  const auto start = std::chrono::steady_clock::now();
  HttpResponse response;
  try {
    response.body = embeddings_->Run(job, exchange.stop_token());
  } catch (const Error& error) {
    if (error.code() != Code::kInterrupted) throw;
    metrics_.RecordCancelledEmbedding();
    throw StoppedError();
  }
  metrics_.RecordEmbedding(job.inputs.size(), job.tokens, std::chrono::steady_clock::now() - start);
  exchange.Send(response);
}

template <std::string (*Convert)(const Field&, const Backend&)>
void Api::Answer(HttpExchange& exchange, const std::string& /*user*/) {
  exchange.Send(
      {.body = Convert(Field::Parse(exchange.ReadBody()), *BackendCalled(kDefaultModel))});
}

template <Job (*Read)(const Field&, std::string_view, const Backend&)>
void Api::Generate(HttpExchange& exchange, const std::string& user) {
  const Seat seat(jobs_, options_.most_jobs);
  std::shared_ptr<const Backend> backend;
  const Job job = [&] {  // The parsed body is freed before the long wait.
    std::string text = exchange.ReadBody();
    const Field body = Field::Parse(text);
    MendEditorJson(text);
    std::string name = body["model"].TextOr("");
    if (Read == ReadInfill && IsDefault(name) && FindBackend("tab") != nullptr) name = "tab";
    backend = BackendCalled(name);
    Job read = Read(body, text, *backend);
    for (Request& request : read.prompts) {
      if (name == "tab" && !body["priority"]) request.options.priority = Priority::kKeystroke;
    }
    return read;
  }();
  const std::unique_ptr<Model> theirs =
      options_.usage != nullptr ? ModelOfUser(backend->model(), user, *options_.usage) : nullptr;
  RunJob(job, theirs ? *theirs : backend->model(), exchange, metrics_, options_.heartbeat);
}

}  // namespace caret
