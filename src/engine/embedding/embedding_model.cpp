#include "engine/embedding/embedding_model.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/hash.h"
#include "base/utf8.h"
#include "engine/embedding/word_piece.h"
#include "engine/files/file_digest.h"
#include "engine/files/safetensors.h"

namespace caret {
namespace {

// Part of every identity. Raise it when a change to the code moves the vectors.
constexpr int kVectorVersion = 1;

// model2vec cuts a text to this many characters for each token that it may have.
size_t MedianCharacters(const WordPieceDescription& description) {
  std::vector<size_t> lengths;
  lengths.reserve(description.pieces.size() + description.added.size());
  for (const auto& piece : description.pieces) lengths.push_back(Utf8CharacterCount(piece.text));
  const auto middle = lengths.begin() + std::ssize(lengths) / 2;
  std::ranges::nth_element(lengths, middle);
  return std::max<size_t>(*middle, 1);
}

std::string_view FirstCharacters(std::string_view text, size_t count) {
  if (text.size() <= count) return text;
  size_t end = 0;
  for (; end < text.size() && count > 0; --count) {
    end += static_cast<uint8_t>(text[end]) < 0x80
               ? 1
               : std::max<size_t>(Utf8CharacterBytes(text.substr(end)), 1);
  }
  return text.substr(0, end);
}

// By meaning, so that a file saved with other line endings or spacing is the same tokenizer.
std::string Fingerprint(const WordPieceDescription& description) {
  const BertNormalization& rules = description.normalization;
  std::string text = fmt::format("{} {} {} {} {} {} {}", rules.clean, rules.space_ideographs,
                                 rules.strip_accents, rules.lowercase, description.continuation,
                                 description.max_word_characters, description.unknown);
  const auto add = [&](std::string_view name, Token token) {
    text.append(name).append(reinterpret_cast<const char*>(&token), sizeof token);
  };
  for (const auto& piece : description.pieces) add(piece.text, piece.token);
  for (const auto& added : description.added) {
    add(fmt::format("{} {} {}", added.normalized, added.single_word, added.text), added.token);
  }
  for (const Token token : description.opening) add("opening", token);
  for (const Token token : description.closing) add("closing", token);
  return ContentHash(text);
}

}  // namespace

EmbeddingModel::EmbeddingModel(const std::filesystem::path& folder, Quantization quantization,
                               Progress& progress)
    : folder_(ReadEmbeddingFolder(folder, folder)) {
  WordPieceDescription description = ReadWordPiece(folder_.path);
  description.normalization.lowercase |= folder_.lowercase;
  tokenizer_ = std::make_unique<WordPiece>(description);

  TensorTable tensors = ListSafetensors(folder_.path);
  const std::vector<std::filesystem::path> files = tensors.files();
  if (folder_.is_static) {
    encoder_ = LoadStaticEncoder(std::move(tensors), description.unknown);
    max_characters_ = MedianCharacters(description) * max_tokens();
  } else {
    encoder_ = LoadBert(folder_, std::move(tensors), quantization, progress);
    opening_ = description.opening;
    closing_ = description.closing;
  }
  if (description.token_count > vocabulary_size()) {
    throw Error(Code::kBadModel, "{}: the tokenizer has {} tokens, and the weights only {}.",
                folder.native(), description.token_count, vocabulary_size());
  }
  if (std::ssize(opening_) + std::ssize(closing_) >= max_tokens()) {
    throw Error(Code::kBadModel, "{}: a length of {} tokens leaves no room for a text.",
                folder.native(), max_tokens());
  }

  std::string recipe = fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n", kVectorVersion,
                                   encoder_->settings(), Fingerprint(description), max_tokens(),
                                   prompts().usual, prompts().query, prompts().passage);
  for (const std::filesystem::path& file : files) recipe += FileDigest(file);
  identity_ = ContentHash(recipe);
}

EmbeddingModel::~EmbeddingModel() = default;

std::vector<Token> EmbeddingModel::Tokenize(std::string_view prompt, std::string_view text) const {
  return Encode(prompt, FirstCharacters(text, max_characters_), max_tokens() - closing_.size());
}

std::vector<Token> EmbeddingModel::TokenizeWhole(std::string_view prompt,
                                                 std::string_view text) const {
  return Encode(prompt, text, SIZE_MAX);
}

std::vector<Token> EmbeddingModel::Encode(std::string_view prompt, std::string_view text,
                                          size_t limit) const {
  std::vector<Token> tokens = opening_;
  tokens.reserve(std::min(limit, text.size() / 2) + 16);
  if (prompt.empty() || prompt.ends_with(' ')) {
    tokenizer_->Encode(prompt, limit, tokens);
    tokenizer_->Encode(text, limit, tokens);
  } else {  // Its last word may run on into the text.
    tokenizer_->Encode(std::string(prompt).append(text), limit, tokens);
  }
  tokens.insert(tokens.end(), closing_.begin(), closing_.end());
  return tokens;
}

std::vector<Token> EmbeddingModel::Enclose(std::vector<Token> tokens) const {
  if (std::ranges::mismatch(opening_, tokens).in1 != opening_.end()) {
    tokens.insert(tokens.begin(), opening_.begin(), opening_.end());
  }
  if (tokens.size() < closing_.size() ||
      !std::ranges::equal(closing_, std::span(tokens).last(closing_.size()))) {
    tokens.insert(tokens.end(), closing_.begin(), closing_.end());
  }
  return tokens;
}

void EmbeddingModel::Embed(std::span<const std::vector<Token>> inputs, float* vectors,
                           const std::stop_token& stop) const {
  for (const std::vector<Token>& input : inputs) CHECK(std::ssize(input) <= max_tokens());
  encoder_->Encode(inputs, vectors, stop);
  const size_t size = dimensions();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (ScaleToUnitLength({vectors + i * size, size})) continue;
    throw Error(Code::kBadModel,
                "{}: its weights give a number that is not finite. They are "
                "damaged; fetch them again.",
                folder_.path.native());
  }
}

bool ScaleToUnitLength(std::span<float> vector) {
  double squares = 0;
  for (const double value : vector) squares += value * value;
  if (!std::isfinite(squares)) return false;
  const double scale = squares > 0 ? 1 / std::sqrt(squares) : 0;
  for (float& value : vector) value = static_cast<float>(value * scale);
  return true;
}

}  // namespace caret
