// The forward pass on the CPU.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/attention.h"
#include "engine/experts.h"
#include "engine/forward_pass.h"
#include "engine/linear.h"

namespace caret {

class Transformer : public ForwardPass {
 public:
  Transformer(const Weights& weights, WeightType kv_type, const Kernels& kernels, ThreadPool& pool,
              int max_tokens);

  bool Forward(std::span<const Chunk> chunks, const std::function<bool()>& abandon) override;
  std::span<float> Logits(int index) const override {
    return {logits_[index], static_cast<size_t>(weights_.config.vocab_size)};
  }
  int choices_per_token() const override {
    return static_cast<int>(weights_.layers.size()) * weights_.config.experts.active;
  }
  double experts_read() const override { return mixtures_ > 0 ? experts_read_ / mixtures_ : 0; }

 private:
  void Embed(std::span<const Chunk> chunks);
  void RunLayer(int index, std::span<const int> needed_rows);
  void RecordExperts(int layer, std::span<const int> rows) const;
  // The input of a product: the residual stream's rows, normed.
  auto Normed(const std::vector<float>& norm) const;

  const Weights& weights_;
  const Kernels& kernels_;
  ThreadPool& pool_;
  Linear linear_;
  Attention attention_;
  Experts experts_;
  double experts_read_ = 0;
  int mixtures_ = 0;  // The layers that have read those.
  FloatRows residual_, gated_, logits_;
  std::vector<TokenPlace> places_;
  std::vector<std::span<int16_t>> records_;  // By row. Empty where nobody asks.
  std::vector<int> all_rows_, wanted_rows_;
};

}  // namespace caret
