// The fields that give an answer a structure: tools, and schemas.
//
// `text` is what `body` was parsed from. Only that has the order of a schema's properties.
#pragma once

#include <string>
#include <string_view>

#include "serve/api/backend.h"
#include "serve/api/field.h"

namespace caret {

// From `response_format` or `json_schema`, as it is written. Empty for free text.
std::string ReadAnswerSchema(const Field& body, std::string_view text, const Backend& backend);

// The same, for a prompt that is no chat.
AnswerForm ReadAnswerForm(const Field& body, std::string_view text, const Backend& backend);

// From `tools`.
std::vector<ToolSpec> ReadToolSpecs(const Field& body, std::string_view text);

// From `tools`, `tool_choice` and `parallel_tool_calls`.
void ReadTools(const Field& body, std::string_view text, const Backend& backend, ChatPrompt& chat);

}  // namespace caret
