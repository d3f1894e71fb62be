// An edit by a model that writes only what changes. We merge its sketch exactly, and send a refusal
// back to it for correction.
//
// Invariant: no text comes back from an answer that was cut off, looped, lost lines unawares, or
// fits the file in two ways. Held by the tests in tests/rewrite/sketch_edit_test.cpp.
#pragma once

#include <optional>
#include <string_view>

#include "rewrite/rewrite.h"

namespace caret {

struct SketchTask {
  // Its regions are shown in place of a file that is too long, and may be none.
  RewriteTask rewrite;
  bool confined = false;  // Only its one region may change.
  // Nullopt follows the model's own.
  std::optional<EditStyle> style;
};

// Nothing if the file is too long to show and there are no regions. Throws as Rewrite() does, and
// what the model throws.
std::optional<RewriteResult> EditBySketch(Model& model, const SketchTask& task,
                                          RewriteObserver& observer);

// What EditBySketch() would ask first, if anything.
std::optional<ChatPrompt> FirstSketchPrompt(Model& model, const SketchTask& task);

}  // namespace caret
