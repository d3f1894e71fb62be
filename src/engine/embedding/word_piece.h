// The tokenizer of BERT and of static models made from it.
//
// Invariant: it gives the tokens that the `tokenizers` library gives, except that a special token's
// name in a text, such as "[SEP]", stays text. Held by WordPieceTest.AgreesWithTheReference.
//
// Takes linear time. Immutable, so any thread may use it.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/embedding/bert_text.h"
#include "engine/embedding/piece_table.h"
#include "engine/tokenizer/added_tokens.h"

namespace caret {

struct WordPieceDescription {
  struct Piece {
    std::string text;
    Token token = 0;
  };
  struct Added : Piece {
    bool normalized = false;  // It is looked for after normalization.
    bool single_word = false;
  };

  BertNormalization normalization;
  std::vector<Piece> pieces;
  std::vector<Added> added;  // Without the special ones.
  std::string continuation;  // Marks a piece that does not begin a word: "##".
  int max_word_characters = 0;
  Token unknown = 0;
  std::vector<Token> opening, closing;  // What the model wants around a text: [CLS] and [SEP].
  int token_count = 0;                  // Every token is below it.
};

// From tokenizer.json and tokenizer_config.json. Throws kBadModel, kNotFound, or kUnsupported for
// another kind of tokenizer.
WordPieceDescription ReadWordPiece(const std::filesystem::path& folder);

class WordPiece {
 public:
  explicit WordPiece(const WordPieceDescription& description);

  // Appends to `tokens` until it holds `limit`, and reads little further than that. Any bytes will
  // do. The opening and the closing are left to the caller.
  void Encode(std::string_view text, size_t limit, std::vector<Token>& tokens) const;

 private:
  // Gives `encode` the text between the added tokens.
  template <class EncodeText>
  void SplitAt(const AddedTokens& added, std::string_view text, size_t limit,
               std::vector<Token>& tokens, const EncodeText& encode) const;
  // These two may read PieceTable::kPaddingBytes past the end.
  void EncodeNormal(std::string_view normal, size_t limit, std::vector<Token>& tokens) const;
  void EncodeWord(std::string_view word, std::vector<Token>& tokens) const;

  BertNormalizer normalizer_;
  PieceTable beginnings_, continuations_;
  AddedTokens raw_added_, normal_added_;
  std::set<Token> single_words_;
  size_t max_word_characters_;
  Token unknown_;
};

}  // namespace caret
