#include "serve/api/backend.h"

namespace caret {
namespace {

class Local : public Backend {
 public:
  Local(std::unique_ptr<LocalModel> model, std::string version)
      : model_(std::move(model)), tokenizer_(model_->tokenizer()), version_(std::move(version)) {}

  Model& model() const override { return *model_; }
  EngineStats stats() const override { return model_->stats(); }
  std::string version() const override { return version_; }
  std::vector<Token> TokensOf(const Prompt& prompt) const override {
    return model_->TokensOf(prompt);
  }

  int vocabulary_size() const override { return model_->vocabulary_size(); }
  std::vector<Token> Encode(std::string_view text) const override {
    return tokenizer_.Encode(std::string(text.empty() ? "" : tokenizer_.text_start()).append(text));
  }
  std::string_view Bytes(Token token) const override { return tokenizer_.Bytes(token); }
  std::string_view Spelling(Token token) const override { return tokenizer_.Spelling(token); }
  std::optional<Token> Find(std::string_view name) const override { return tokenizer_.Find(name); }
  std::optional<Token> start_token() const override { return tokenizer_.start_token(); }

 private:
  std::unique_ptr<LocalModel> model_;
  const Tokenizer& tokenizer_;
  const std::string version_;
};

}  // namespace

std::unique_ptr<Backend> LocalBackend(std::unique_ptr<LocalModel> model, std::string version) {
  return std::make_unique<Local>(std::move(model), std::move(version));
}

}  // namespace caret
