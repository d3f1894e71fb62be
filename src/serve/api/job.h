// The work that one HTTP request asks for, apart from the words of any one route.
#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/model.h"
#include "serve/api/line_limits.h"
#include "serve/api/metrics.h"
#include "serve/http/http.h"

namespace caret {

// Puts answers in a route's words. Called from one thread at a time.
class Reply {
 public:
  virtual ~Reply() = default;

  // The body, when not streaming.
  virtual std::string Whole(std::span<const Completion> choices) = 0;

  // When streaming, each of these gives any number of server-sent events.
  virtual std::string Piece(size_t choice, const Delta& delta) = 0;
  virtual std::string EndOfChoice(size_t choice, const Completion& completion) = 0;
  virtual std::string EndOfStream(std::span<const Completion> choices) = 0;
};

struct Job {
  std::vector<Request> prompts;
  // Choice i answers prompt i / samples, with i % samples added to its seed.
  size_t samples = 1;
  LineLimits line_limits;
  bool stream = false;
  std::unique_ptr<Reply> reply;
};

// The HttpError::code of a job that was stopped.
inline constexpr const char* kCancelledCode = "cancelled";
HttpError StoppedError();

// One server-sent event. `data` is one line.
std::string Event(std::string_view data);

// Generates every choice and answers the client. Throws if the model does, or if the work is
// stopped; a stream begins only once the model has accepted a prompt.
//
// While a long prompt is read, a stream carries a comment each `heartbeat`, so that proxies wait.
void RunJob(const Job& job, Model& model, HttpExchange& exchange, Metrics& metrics,
            std::chrono::milliseconds heartbeat);

}  // namespace caret
