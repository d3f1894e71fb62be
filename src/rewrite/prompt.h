// What we say to the model. Every token costs time, so it is little. The instruction follows the
// code, where a small model still has it in mind, and the start of the answer is written for it.
// The prompts differ only in that start, so the engine reads the rest once.
#pragma once

#include <string>
#include <string_view>

#include "models/model.h"
#include "rewrite/fitting.h"

namespace caret {

class EditPrompt {
 public:
  // `reference` is a PackedContext's text. It comes first, as it changes less than the code.
  EditPrompt(const Source& file, const Excerpt& excerpt, const Instruction& instruction,
             std::string_view reference);

  // The answer starts inside a fence.
  ChatPrompt ForCode() const;
  // The answer is a sentence that says what must change.
  ChatPrompt ForPlan() const;
  // As ForCode(), after that sentence.
  ChatPrompt ForCodeAfter(std::string_view plan) const;
  // As ForCode(), after a promise not to copy.
  ChatPrompt ForFreshCode() const;

 private:
  std::string opening_fence_;
  bool is_prose_;
  std::vector<Message> messages_;
};

}  // namespace caret
