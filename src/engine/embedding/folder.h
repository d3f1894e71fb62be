// What the small files of an embedding model's folder say: those of sentence-transformers, and
// those of model2vec. A setting that we do not implement is refused.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace caret {

enum class Pooling : uint8_t { kMean, kFirstToken };

// What a model was trained to find in front of a text.
struct EmbeddingPrompts {
  std::string usual, query, passage;
};

struct EmbeddingFolder {
  bool is_static = false;      // Else it is BERT.
  std::filesystem::path path;  // Holds the weights and the tokenizer.
  Pooling pooling = Pooling::kMean;
  int max_tokens = 0;  // With [CLS] and [SEP].
  bool lowercase = false;
  EmbeddingPrompts prompts;
};

// Whether the folder means to hold an embedding model, be it one that we can run or not.
bool IsEmbeddingFolder(const std::filesystem::path& folder);

// Reads neither weights nor vocabulary. `name` is for messages.
// Throws kUnsupported, kBadModel or kNotFound.
EmbeddingFolder ReadEmbeddingFolder(const std::filesystem::path& folder,
                                    const std::filesystem::path& name);

// The error for a language model, or a GGUF file, where an embedding model is wanted.
[[noreturn]] void RefuseAsEmbedder(const std::filesystem::path& name, std::string_view what_it_is);

}  // namespace caret
