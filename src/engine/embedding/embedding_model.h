// engine/embedding/: turns texts into vectors, with a BERT encoder or a static model.
//
// Invariant: a text's vector has the same bits whatever other texts share the call. Held by
// EmbeddingTest.AVectorIgnoresItsBatch.
//
// Immutable. Every method computes on the calling thread and takes no lock.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "engine/embedding/encoder.h"

namespace caret {

class WordPiece;

class EmbeddingModel {
 public:
  // A static model is never quantized. Throws as LoadWeights() does.
  EmbeddingModel(const std::filesystem::path& folder, Quantization quantization,
                 Progress& progress);
  ~EmbeddingModel();

  int dimensions() const { return encoder_->dimensions(); }
  int vocabulary_size() const { return encoder_->vocabulary_size(); }
  // With [CLS] and [SEP].
  int max_tokens() const { return folder_.max_tokens; }
  const EmbeddingPrompts& prompts() const { return folder_.prompts; }
  // A hash of the weights, the vocabulary and every setting that the vectors depend on.
  const std::string& identity() const { return identity_; }

  // The model's input, cut where its own library would cut it. Any bytes will do.
  std::vector<Token> Tokenize(std::string_view prompt, std::string_view text) const;
  // The same, however long it is.
  std::vector<Token> TokenizeWhole(std::string_view prompt, std::string_view text) const;
  // Adds [CLS] and [SEP] where the model wants them and they are missing.
  std::vector<Token> Enclose(std::vector<Token> tokens) const;

  // Writes a row for each input: of length 1, or all 0 if it has no known token. No input is longer
  // than max_tokens(). Throws kInterrupted once `stop` is set, and kBadModel for weights that give
  // no finite vector.
  void Embed(std::span<const std::vector<Token>> inputs, float* vectors,
             const std::stop_token& stop) const;

 private:
  std::vector<Token> Encode(std::string_view prompt, std::string_view text, size_t limit) const;

  EmbeddingFolder folder_;
  std::unique_ptr<const WordPiece> tokenizer_;
  std::unique_ptr<const TokenEncoder> encoder_;
  std::vector<Token> opening_, closing_;
  size_t max_characters_ = SIZE_MAX;
  std::string identity_;
};

// Scales `vector` to length 1, unless it is all 0. False if it holds a number that is not finite.
bool ScaleToUnitLength(std::span<float> vector);

}  // namespace caret
