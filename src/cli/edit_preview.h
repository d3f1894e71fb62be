// What `caret edit --show-prompt` prints.
#pragma once

#include <memory>

#include "cli/edit_context.h"
#include "cli/model_flags.h"

namespace caret {

// The model that would be asked. If that is none, or a default still to be downloaded, the result
// only estimates tokens.
std::unique_ptr<Model> OpenModelForPreview(const ModelFlags& flags);

// The messages as `model` would get them, and then what became of each piece.
void PrintPrompt(const Model& model, const ChatPrompt& prompt, const ContextReport& context);
void PrintPromptAsJson(const Model& model, const ChatPrompt& prompt, const ContextReport& context);

}  // namespace caret
