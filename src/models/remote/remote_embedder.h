// An embedding model behind a server's /v1/embeddings, as OpenAI defines that route.
#pragma once

#include <atomic>
#include <cstdint>

#include "models/embedder_choice.h"

namespace caret {

// A text is cut to 8,000 bytes, which OpenAI's models always take, and then by halves for as long
// as the server refuses it. So is a batch, and a size that was refused is not tried again. Failures
// throw kNetwork, kNotFound or kUnsupported, and hold no key.
class RemoteEmbedder : public Embedder {
 public:
  explicit RemoteEmbedder(EmbedderChoice choice) : choice_(std::move(choice)) {}

  std::string name() const override { return choice_.name; }
  std::string identity() const override;
  Embeddings Embed(std::span<const std::string_view> texts, TextUse use,
                   const std::stop_token& stop) override;

 private:
  class Call;

  const EmbedderChoice choice_;
  std::atomic<int> dimensions_ = 0;            // Of the first reply, which all others must match.
  std::atomic<size_t> most_texts_ = SIZE_MAX;  // In one request, as far as the server has shown.
  std::atomic<bool> has_connected_ = false;
};

}  // namespace caret
