#include "models/local_embedder.h"

#include <algorithm>
#include <cstdlib>

#include "models/model_notes.h"

namespace caret {

LocalEmbedder::LocalEmbedder(std::string name, const std::filesystem::path& folder,
                             Quantization quantization, Progress& progress)
    : name_(std::move(name)), model_(folder, quantization, progress) {
  const float noted = std::strtof(TrainersNote(folder, "search_weight").c_str(), nullptr);
  search_weight_ = noted > 0 ? std::min(noted, 10.0F) : 1;
}

Embeddings LocalEmbedder::Embed(std::span<const std::string_view> texts, TextUse use,
                                const std::stop_token& stop) {
  // So that a long list is never held as tokens all at once.
  constexpr size_t kBatchTexts = 256;
  const EmbeddingPrompts& prompts = model_.prompts();
  const std::string& prompt = use == TextUse::kQuery     ? prompts.query
                              : use == TextUse::kPassage ? prompts.passage
                                                         : prompts.usual;
  Embeddings result{.dimensions = model_.dimensions()};
  result.values.resize(texts.size() * result.dimensions);
  std::vector<std::vector<Token>> inputs;
  for (size_t first = 0; first < texts.size(); first += kBatchTexts) {
    inputs.clear();
    for (size_t i = first; i < std::min(texts.size(), first + kBatchTexts); ++i) {
      result.tokens +=
          static_cast<int>(inputs.emplace_back(model_.Tokenize(prompt, texts[i])).size());
    }
    model_.Embed(inputs, &result.values[first * result.dimensions], stop);
  }
  return result;
}

}  // namespace caret
