// An embedding model on our own engine.
#pragma once

#include "engine/embedding/embedding_model.h"
#include "models/embedder.h"

namespace caret {

class LocalEmbedder : public Embedder {
 public:
  // Throws as LoadWeights() does.
  LocalEmbedder(std::string name, const std::filesystem::path& folder, Quantization quantization,
                Progress& progress);

  std::string name() const override { return name_; }
  std::string identity() const override { return model_.identity(); }
  float search_weight() const override { return search_weight_; }
  Embeddings Embed(std::span<const std::string_view> texts, TextUse use,
                   const std::stop_token& stop) override;

  const EmbeddingModel& model() const { return model_; }

 private:
  std::string name_;
  EmbeddingModel model_;
  float search_weight_;
};

}  // namespace caret
