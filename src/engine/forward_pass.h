// The forward pass, over tokens of any number of sequences at once, on whichever device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "engine/token.h"

namespace caret {

// A longer pass would be felt by those who wait for their next token. It is also the longest draft.
inline constexpr int kSharedPassTokens = 64;

// Tokens that continue one sequence.
struct Chunk {
  std::span<const Token> tokens;
  int position;                       // Of the first. The pages hold all before it.
  std::span<std::byte* const> pages;  // With room for these tokens.
  int wanted_logits;                  // How many of the last tokens need them.
  // If not empty, it gets ForwardPass::choices_per_token() experts for each token.
  std::span<int16_t> experts = {};
};

class ForwardPass {
 public:
  virtual ~ForwardPass() = default;

  // Asks `abandon` now and then, and returns false if it says so. The pages are then as good as
  // before: only positions past the sequences' ends were written.
  virtual bool Forward(std::span<const Chunk> chunks, const std::function<bool()>& abandon) = 0;

  // `index` counts the wanted logits of all chunks, in order. Good until the next pass.
  virtual std::span<float> Logits(int index) const = 0;

  // The layers times the routed experts of a token. 0 if it cannot tell which those were.
  virtual int choices_per_token() const { return 0; }

  // How many different routed experts a layer of the last pass read, on average. 0 if unknown.
  virtual double experts_read() const { return 0; }
};

}  // namespace caret
