// The part of an embedding model that turns tokens into a vector.
#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/embedding/folder.h"
#include "engine/files/tensor_table.h"
#include "engine/token.h"
#include "engine/weights/weights.h"

namespace caret {

// Immutable, so any thread may use it.
class TokenEncoder {
 public:
  virtual ~TokenEncoder() = default;

  virtual int dimensions() const = 0;
  virtual int vocabulary_size() const = 0;
  // The choices, beyond the weights' files, that the vectors depend on.
  virtual std::string settings() const = 0;

  // Writes a row for each text, of any scale. No text is longer than the folder allows.
  // Throws kInterrupted once `stop` is set.
  virtual void Encode(std::span<const std::vector<Token>> texts, float* vectors,
                      const std::stop_token& stop) const = 0;
};

// These throw as LoadWeights() does.
std::unique_ptr<TokenEncoder> LoadBert(const EmbeddingFolder& folder, TensorTable tensors,
                                       Quantization quantization, Progress& progress);
// The token `unknown` will count for nothing.
std::unique_ptr<TokenEncoder> LoadStaticEncoder(TensorTable tensors, Token unknown);

}  // namespace caret
