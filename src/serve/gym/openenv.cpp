#include "serve/gym/openenv.h"

#include "base/error.h"
#include "models/remote/json_text.h"
#include "serve/api/failure.h"
#include "serve/api/wire.h"

namespace caret {
namespace {

std::string ErrorMessage(std::string_view code, std::string_view message) {
  return Dump({{"type", "error"}, {"data", {{"code", code}, {"message", message}}}});
}

std::string AnswerMessage(GymSession& session, const std::string& text,
                          const std::stop_token& stop) {
  const char* code = "INVALID_JSON";
  try {
    const Field message = Field::Parse(text);
    code = "VALIDATION_ERROR";
    const std::string type = message["type"].Text();
    const auto reply = [](const char* kind, Json data) {
      return WriteJson({{"type", kind}, {"data", std::move(data)}});
    };
    if (type == "reset") return reply("observation", session.Reset(message["data"], stop));
    if (type == "step") return reply("observation", session.Step(message["data"], stop));
    if (type == "state") return reply("state", session.State());
    if (type == "close") return "";
    return ErrorMessage("UNKNOWN_TYPE", "'type' must be 'reset', 'step', 'state' or 'close'");
  } catch (const HttpError& error) {
    return ErrorMessage(code, error.what());
  } catch (const std::exception& error) {
    return ErrorMessage("EXECUTION_ERROR", error.what());
  }
}

HttpError NoGymRoute(const std::string& method, const std::string& path) {
  return {404, fmt::format("there is no route {} {:.100}", method, path)};
}

}  // namespace

void OpenEnvRoutes::Converse(HttpExchange& exchange) {
  const bool has_room = ++sessions_ <= kMaxGymSessions;
  const std::shared_ptr<void> leaving(nullptr, [this](void*) { --sessions_; });
  GymSession session(service_);
  exchange.Converse([&](const std::string& text) {
    if (has_room) return AnswerMessage(session, text, exchange.stop_token());
    return ErrorMessage("CAPACITY_REACHED",
                        fmt::format("{} sessions are open; connect again later", kMaxGymSessions));
  });
}

std::string OpenEnvRoutes::Get(const std::string& path) {
  if (path == "/schema") return std::string(GymSession::Schemas());
  if (path == "/metadata") {
    return Dump({{"name", "caret"}, {"description", "Repair and search tasks in one repository"}});
  }
  if (path == "/tasks") return Dump({{"train", service_.train}, {"held-out", service_.held_out}});
  if (path != "/state") throw NoGymRoute("GET", path);
  const std::lock_guard lock(mutex_);
  return Dump(shared_.State());
}

std::string OpenEnvRoutes::Post(HttpExchange& exchange) {
  const std::string& path = exchange.request().path;
  if (path != "/reset" && path != "/step") throw NoGymRoute("POST", path);
  std::string text = exchange.ReadBody();
  const Field body = Field::Parse(text.empty() ? "{}" : std::move(text));
  const std::lock_guard lock(mutex_);
  return WriteJson(path == "/reset" ? shared_.Reset(body, exchange.stop_token())
                                    : shared_.Step(body["action"], exchange.stop_token()));
}

void OpenEnvRoutes::Handle(HttpExchange& exchange) {
  const HttpRequest& request = exchange.request();
  try {
    CheckHostAndOrigin(request, access_);
    if (request.path == "/health") return exchange.Send({.body = R"({"status":"healthy"})"});
    CheckKey(request, access_);
    if (request.method == "POST") return exchange.Send({.body = Post(exchange)});
    if (request.method != "GET") throw NoGymRoute(request.method, request.path);
    if (request.path == "/ws") return Converse(exchange);
    exchange.Send({.body = Get(request.path)});
  } catch (const Error& error) {
    throw error.code() == Code::kNotFound ? HttpError(404, error.what()) : CurrentHttpFailure();
  }
}

HttpResponse OpenEnvRoutes::Explain(const HttpError& error) {
  HttpResponse response = RefusalFor(error);
  response.body = Dump({{"detail", error.what()}});
  return response;
}

}  // namespace caret
