// Requests to OpenAI's two completion routes. A field that we cannot honour throws a 400.
#pragma once

#include "serve/api/backend.h"
#include "serve/api/field.h"
#include "serve/api/job.h"

namespace caret {

std::vector<Message> ReadMessages(const Field& list);

// `backend` must outlive the job.
Job ReadCompletion(const Field& body, std::string_view text, const Backend& backend);
Job ReadChatCompletion(const Field& body, std::string_view text, const Backend& backend);

}  // namespace caret
