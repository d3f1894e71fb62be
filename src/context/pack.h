// Fits pieces to a token budget.
//
// Pieces are taken by priority. Those of one priority share what is left, so that one long file
// cannot crowd out the rest. Each gets the longest form that fits: whole, its outline, its head.
// The pieces of one text become one block, in which no line is repeated.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "context/piece.h"
#include "models/model.h"

namespace caret {

// Usually a Model's CountTokens().
using TokenCounter = std::function<int(std::string_view text)>;

struct ContextBudget {
  int tokens = 0;
  int automatic_tokens = 0;  // The most of them for pieces that nobody asked for.
};

// What the rest of the prompt holds of one file.
struct ShownLines {
  std::string path;
  std::vector<LineRange> lines;
};

struct PieceFate {
  PieceForm form = PieceForm::kDropped;
  int tokens = 0;  // That it added.
};

struct PackedContext {
  // Each block under its title, in a fence that nothing in it can close, and then a blank line.
  std::string text;
  int tokens = 0;
  std::vector<SourceFile> blocks;  // The same without fences, for an InfillPrompt.
  std::vector<PieceFate> fates;    // For each piece in turn.
};

// Among pieces of one priority the earlier are preferred. A form of more than 32 bytes for each
// token that is left is not counted, so the time does not grow with the size of the texts.
PackedContext PackContext(std::span<const ContextPiece> pieces, const ContextBudget& budget,
                          const ShownLines& shown, const TokenCounter& count);

// Three or more backticks, and more than any run in `text`.
std::string FenceAround(std::string_view text, size_t least_backticks = 3);

// "whole", "outline", and so on.
std::string_view FormName(PieceForm form);

}  // namespace caret
