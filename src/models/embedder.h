// What features see of an embedding model, wherever it runs.
#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace caret {

// Some models want a question marked apart from what may answer it.
enum class TextUse : uint8_t { kAsGiven, kQuery, kPassage };

struct Embeddings {
  int dimensions = 0;
  std::vector<float> values;  // One row for each text: of length 1, or all 0 for no known token.
  int tokens = 0;

  std::span<const float> row(size_t index) const {
    return std::span(values).subspan(index * dimensions, dimensions);
  }
};

// Any thread may call any method. A local model computes on the calling thread and takes no lock,
// so a query does not wait for a background thread of idle priority.
class Embedder {
 public:
  virtual ~Embedder() = default;

  // For people.
  virtual std::string name() const = 0;
  // Equal on any machine for embedders whose vectors may be compared. It holds no secret.
  virtual std::string identity() const = 0;

  // How much more a search should heed it than it does an untrained one.
  virtual float search_weight() const { return 1; }

  // Any bytes will do, and a text past the model's length is cut. A text's vector does not depend
  // on the others. Throws kInterrupted once `stop` is set.
  virtual Embeddings Embed(std::span<const std::string_view> texts, TextUse use,
                           const std::stop_token& stop) = 0;
};

}  // namespace caret
