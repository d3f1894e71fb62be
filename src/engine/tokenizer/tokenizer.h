// Byte-level BPE, with the tokens of Hugging Face's `tokenizers`; and SentencePiece's BPE.
//
// Invariant: no text becomes a control token. Those are the tokens that the model's files call
// special, and all that are spelled like a marker (<|fim_middle|>), whatever the files say. Other
// added tokens (<think>) are text both ways. Held by Tokenizer.TextNeverBecomesAControlToken.
//
// Immutable once loaded, so any thread may use it. Time is close to linear in the text.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/token.h"

namespace caret {

class Tokenizer {
 public:
  // `model` is a GGUF file or a Hugging Face folder. Throws kBadModel or kUnsupported.
  static std::unique_ptr<Tokenizer> Load(const std::filesystem::path& model);
  ~Tokenizer();

  int size() const;
  size_t longest_token_bytes() const;

  // Any bytes. Never yields a control token, whatever the text spells, and adds no start token.
  // The tokens spell the text again, but for what the model asks: NFC, or bytes that it lacks.
  std::vector<Token> Encode(std::string_view text) const;

  // The bytes that a token adds to an answer: none for a control token or an id beyond size().
  std::string_view Bytes(Token token) const;

  // The same, but a control token gives its name.
  std::string_view Spelling(Token token) const;

  // The control or added token that is spelled `name`, such as "<|im_end|>".
  std::optional<Token> Find(std::string_view name) const;

  // The tokens whose Bytes() begin with `bytes`, in the order of those. The first call sorts the
  // vocabulary, and the others take logarithmic time.
  std::span<const Token> StartingWith(std::string_view bytes) const;

  // What a plain prompt must begin with, if anything.
  std::optional<Token> start_token() const;
  // And then, a space if the model's texts all began with one, as in SentencePiece.
  std::string_view text_start() const;
  // The tokens that end an answer.
  std::span<const Token> end_tokens() const;

  // The model's Jinja source, which may be empty, and what that calls `bos_token`.
  const std::string& chat_template() const;
  std::optional<Token> bos_token() const;

 private:
  struct Impl;
  explicit Tokenizer(std::unique_ptr<const Impl> impl);

  std::unique_ptr<const Impl> impl_;
};

}  // namespace caret
