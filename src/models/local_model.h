// A Model on our own engine.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "base/progress.h"
#include "engine/engine.h"
#include "models/model.h"

namespace caret {

struct LocalModelOptions {
  Quantization quantization = Quantization::kQ8_0;
  EngineOptions engine;
  std::string chat_format;   // Empty recognises it from the model's template.
  std::string tab_format;    // Empty recognises it from the model's names and tokens.
  int yarn_factor = 0;       // Above 1, so many times the model's own context.
  std::string adapter = {};  // A LoRA adapter's folder. May be empty.
};

class LocalModel : public Model {
 public:
  // `path` is a GGUF file or a Hugging Face folder.
  LocalModel(std::string name, const std::filesystem::path& path, const LocalModelOptions& options,
             Progress& progress);
  ~LocalModel() override;

  // Another model of this name and these options. An empty `path` is this one's, and `adapter` may
  // be empty too.
  using Sibling = std::function<std::unique_ptr<LocalModel>(
      const std::filesystem::path& path, const std::filesystem::path& adapter, Progress& progress)>;
  // It does not keep this model loaded.
  Sibling SiblingLoader() const;

  std::string name() const override;
  int context_length() const override;
  int CountTokens(std::string_view text) const override;
  TabStyle tab_style() const override;
  bool is_local() const override { return true; }
  Completion Generate(const Request& request, const OnDelta& on_delta,
                      const std::stop_token& stop) override;

  const Tokenizer& tokenizer() const;
  // As Generate() would read it.
  std::vector<Token> TokensOf(const Prompt& prompt) const;
  int vocabulary_size() const;
  EngineStats stats() const;
  // The weights, and as much of the attention cache as has been used.
  uint64_t memory_bytes() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace caret
