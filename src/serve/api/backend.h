// What the routes need of the model that they serve.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "models/local_model.h"

namespace caret {

inline constexpr const char* kFirstWeightsVersion = "caret";

// Any thread may call any method.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Model& model() const = 0;
  virtual EngineStats stats() const = 0;
  // Names the weights.
  virtual std::string version() const { return kFirstWeightsVersion; }
  // What the model reads for this prompt. None where that is not known.
  virtual std::vector<Token> TokensOf(const Prompt& /*prompt*/) const { return {}; }

  // Every id that the model may sample is below this.
  virtual int vocabulary_size() const = 0;

  // These are as in Tokenizer.
  virtual std::vector<Token> Encode(std::string_view text) const = 0;
  virtual std::string_view Bytes(Token token) const = 0;
  virtual std::string_view Spelling(Token token) const = 0;
  virtual std::optional<Token> Find(std::string_view name) const = 0;
  virtual std::optional<Token> start_token() const = 0;
};

std::unique_ptr<Backend> LocalBackend(std::unique_ptr<LocalModel> model,
                                      std::string version = kFirstWeightsVersion);
// Relays chats. Whatever needs tokens is refused.
std::unique_ptr<Backend> RemoteBackend(std::unique_ptr<Model> model);

}  // namespace caret
