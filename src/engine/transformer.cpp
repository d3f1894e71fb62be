#include "engine/transformer.h"

#include <algorithm>

namespace caret {

Transformer::Transformer(const Weights& weights, WeightType kv_type, const Kernels& kernels,
                         ThreadPool& pool, int max_tokens)
    : weights_(weights),
      kernels_(kernels),
      pool_(pool),
      linear_(kernels, pool, max_tokens,
              std::max({weights.config.hidden_size, weights.config.ffn_size,
                        weights.config.heads * weights.config.head_size})),
      attention_(weights.config, kv_type, kernels, pool, max_tokens),
      experts_(weights.config, kernels, pool, weights.config.experts.count > 0 ? max_tokens : 0),
      residual_(max_tokens, weights.config.hidden_size),
      gated_(max_tokens, weights.config.ffn_size),
      logits_(max_tokens, weights.config.vocab_size) {}

auto Transformer::Normed(const std::vector<float>& norm) const {
  return [this, &norm](int row, float* scratch) {
    kernels_.rms_norm(residual_[row], norm.data(), weights_.config.hidden_size,
                      weights_.config.rms_epsilon, scratch);
    return scratch;
  };
}

void Transformer::Embed(std::span<const Chunk> chunks) {
  std::vector<Token> tokens;
  places_.clear();
  records_.clear();
  all_rows_.clear();
  wanted_rows_.clear();
  for (const Chunk& chunk : chunks) {
    const int count = static_cast<int>(chunk.tokens.size());
    for (int i = 0; i < count; ++i) {
      all_rows_.push_back(static_cast<int>(tokens.size()));
      if (i >= count - chunk.wanted_logits) wanted_rows_.push_back(all_rows_.back());
      tokens.push_back(chunk.tokens[i]);
      places_.push_back({chunk.pages.data(), chunk.position + i});
      const size_t choices = chunk.experts.size() / count;
      records_.push_back(chunk.experts.subspan(i * choices, choices));
    }
  }
  ForRows(pool_, static_cast<int>(tokens.size()), [&](int row, int /*thread*/) {
    std::fill_n(residual_[row], residual_.stride(), 0);
    UnpackRow(weights_.embedding, tokens[row], residual_[row]);
    const float scale = weights_.config.embedding_scale;
    for (float& value : std::span(residual_[row], residual_.stride())) value *= scale;
  });
  attention_.SetPositions(places_);
}

void Transformer::RecordExperts(int layer, std::span<const int> rows) const {
  const int active = weights_.config.experts.active;
  for (int row = 0; row < std::ssize(rows); ++row) {
    const std::span<int16_t> record = records_[rows[row]];
    for (int i = 0; i < active && !record.empty(); ++i) {
      record[layer * active + i] = static_cast<int16_t>(experts_.RoutesOf(row)[i].expert);
    }
  }
}

// Every row leaves its keys and values. Only `needed_rows` go on, moved to the top of the residual.
void Transformer::RunLayer(int index, std::span<const int> needed_rows) {
  const LayerWeights& layer = weights_.layers[index];
  linear_.Run(static_cast<int>(places_.size()), Normed(layer.attention_norm),
              {{layer.query, attention_.queries()},
               {layer.key, attention_.keys()},
               {layer.value, attention_.values()}});
  attention_.Store(layer, index, places_);

  const int rows = static_cast<int>(needed_rows.size());
  if (rows == 0) return;
  for (int row = 0; row < rows; ++row) {
    if (needed_rows[row] != row) {
      std::copy_n(residual_[needed_rows[row]], residual_.stride(), residual_[row]);
    }
    AddBias(residual_[row], layer.attention_output_bias);
  }
  attention_.Attend(index, places_, needed_rows);
  const auto attended = [&](int row, float* scratch) {
    attention_.GatherHeads(needed_rows[row], scratch);
    return scratch;
  };
  linear_.Run(rows, attended, {{layer.attention_output, residual_, Combine::kAdd}});

  if (!layer.experts.empty()) {
    const int read = experts_.Run(layer, residual_, rows);
    RecordExperts(index, needed_rows);
    if (needed_rows.size() < places_.size()) return;
    experts_read_ += read;
    ++mixtures_;
    return;
  }
  linear_.Run(rows, Normed(layer.ffn_norm),
              {{layer.dense.gate, gated_}, {layer.dense.up, gated_, Combine::kSwiGlu}});
  const auto gated = [&](int row, float* /*scratch*/) { return gated_[row]; };
  linear_.Run(rows, gated, {{layer.dense.down, residual_, Combine::kAdd}});
}

bool Transformer::Forward(std::span<const Chunk> chunks, const std::function<bool()>& abandon) {
  Embed(chunks);
  experts_read_ = mixtures_ = 0;
  const int layers = static_cast<int>(weights_.layers.size());
  for (int index = 0; index < layers; ++index) {
    if (abandon()) return false;
    RunLayer(index, index + 1 < layers ? all_rows_ : wanted_rows_);
  }
  if (!wanted_rows_.empty()) {
    linear_.Run(static_cast<int>(wanted_rows_.size()), Normed(weights_.output_norm),
                {{weights_.output, logits_}});
  }
  return true;
}

}  // namespace caret
