// /v1/embeddings, as OpenAI defines it.
//
// A request is cut into slices of a few texts, and all requests' slices take turns at the cores. So
// one large request uses them all, and a small one does not wait for its end.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "models/local_embedder.h"
#include "serve/api/field.h"

namespace caret {

struct EmbeddingJob {
  std::vector<std::vector<Token>> inputs;
  int tokens = 0;
  int dimensions = 0;
  bool base64 = false;
};

// Any thread may call any method.
class EmbeddingService {
 public:
  // `alias` is one more name for the model. 0 `threads` means one for each performance core.
  EmbeddingService(std::shared_ptr<const LocalEmbedder> embedder, std::string alias, int threads);

  std::string name() const { return embedder_->name(); }
  bool IsCalled(const std::string& name) const { return name == this->name() || name == alias_; }
  int max_tokens() const { return model_.max_tokens(); }

  // Throws a 400 for whatever the model cannot take whole.
  EmbeddingJob Read(const Field& body) const;
  // The body of the reply. Throws kInterrupted once `stop` is set.
  std::string Run(const EmbeddingJob& job, const std::stop_token& stop);

 private:
  class Turn;

  void ReadInput(const Field& input, const std::string& field, EmbeddingJob& job) const;
  std::string Slice(const EmbeddingJob& job, size_t first, size_t end, const std::stop_token& stop);

  const std::shared_ptr<const LocalEmbedder> embedder_;
  const EmbeddingModel& model_;
  const std::string alias_;
  const size_t threads_;

  std::mutex mutex_;
  std::condition_variable turn_ended_;
  uint64_t turns_asked_ = 0;
  uint64_t turns_ended_ = 0;
};

}  // namespace caret
