// How a failure becomes a reply.
#pragma once

#include "serve/http/http.h"

namespace caret {

// Call only while an exception is being handled.
HttpError CurrentHttpFailure();

// In OpenAI's shape, with the headers that its status calls for.
HttpResponse RefusalFor(const HttpError& error);

}  // namespace caret
