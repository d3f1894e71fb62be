#include "serve/api/failure.h"

#include <new>

#include "base/error.h"
#include "serve/api/openai_replies.h"

namespace caret {

HttpError CurrentHttpFailure() {
  try {
    throw;
  } catch (const HttpError& error) {
    return error;
  } catch (const Error& error) {
    switch (error.code()) {
      case Code::kContextOverflow:
        return {400, error.what(), "context_length_exceeded"};
      case Code::kBadInput:
      case Code::kUnsupported:
        return {400, error.what()};
      case Code::kBusy:
        return {429, error.what()};
      case Code::kOutOfMemory:
      case Code::kInterrupted:
        return {503, error.what()};
      default:
        return {500, error.what()};
    }
  } catch (const std::bad_alloc&) {
    return {503, "the server is out of memory"};
  } catch (const std::exception& error) {
    return {500, error.what()};
  }
}

HttpResponse RefusalFor(const HttpError& error) {
  HttpResponse response{.status = error.status, .body = ErrorBody(error)};
  if (error.status == 401) response.headers["WWW-Authenticate"] = "Bearer";
  if (error.status == 429 || error.status == 503) response.headers["Retry-After"] = "1";
  return response;
}

}  // namespace caret
