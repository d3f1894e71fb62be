// A model that caret-train has taught to mark each token of a text: as part of a bug, or as the
// end of a step that promises success.
//
// It is an ordinary language model whose output layer is zero but for two rows, w and -w. So the
// mark's log-odds, w times the hidden state, are the lead of the likeliest token over the next.
#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "models/local_model.h"
#include "models/model_notes.h"

namespace caret {

// The kinds, which are also the names that caret-train gives such models.
inline constexpr std::string_view kBugMarks = "bugs";
inline constexpr std::string_view kStepMarks = "reward";

// What a reward model reads after each of an assistant's messages and its results: the task, and as
// many of the latest steps as fit in `context_length`, or in 2,048 tokens. Long texts are cut.
std::vector<std::vector<Token>> TokensOfSteps(std::span<const Message> messages,
                                              const Tokenizer& tokenizer, int context_length);

// Any thread may call any method.
class MarkingModel {
 public:
  // `spec` is a trained model's name, or a folder. Throws kBadModel for a model of another `kind`.
  MarkingModel(const std::string& spec, std::string_view kind, Progress& progress);

  // The highest mark in each line of `text`, from 0 to 1. Linear in the text.
  std::vector<double> MarksOfLines(std::string_view text, const std::stop_token& stop);
  // The mean mark of the last eight steps. 0 if there are none.
  double PromiseOf(std::span<const Message> messages, const std::stop_token& stop);

 private:
  // Of the last token or, with `score_prompt`, of each. None after a stop.
  std::vector<double> Marks(std::span<const Token> tokens, GenerationOptions options,
                            const std::stop_token& stop);

  LocalModel model_;
};

}  // namespace caret
