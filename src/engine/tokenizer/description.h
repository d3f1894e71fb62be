// What a model's files say about its tokenizer, whichever format they are in.
//
// Nothing here has been checked for sense: that is for the classes that are built from it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "engine/token.h"

namespace caret {

// The largest vocabularies in use have about 260,000 tokens.
inline constexpr int64_t kMaxTokens = int64_t{1} << 22;

// How GPT-2 cuts text into words. Many later models do the same.
inline constexpr std::string_view kGpt2Pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

enum class Alphabet : uint8_t {
  kBytes,       // GPT-2's, with one printable character for each byte. Merges start from bytes.
  kCharacters,  // SentencePiece's, with U+2581 for a space. Merges start from characters.
};

enum class TokenKind : uint8_t {
  kUnused,
  kLearned,  // Spelled in the tokenizer's alphabet.
  kByte,     // SentencePiece's <0x0A>, for a character that has no token.
  kAdded,    // Spelled as it is, and found in text before anything else is done.
  kControl,  // Spelled as it is, and never found in text.
};

struct TokenEntry {
  std::string_view spelling;
  TokenKind kind = TokenKind::kUnused;
};

// The spellings of two tokens that join into a third.
using MergeEntry = std::pair<std::string_view, std::string_view>;

struct TokenizerDescription {
  std::vector<TokenEntry> tokens;       // By id.
  std::vector<MergeEntry> merges;       // The first is made first.
  std::shared_ptr<const void> storage;  // Keeps the spellings alive.

  Alphabet alphabet = Alphabet::kBytes;
  // By id, in place of merges: any two tokens that spell a third join, the highest score first.
  std::vector<float> scores;
  bool add_space = false;  // Before a text.
  bool nfc = false;
  std::vector<std::string> split_patterns;
  bool ignore_merges = false;  // A word that is itself a token needs no merges.

  std::optional<int64_t> bos_id;
  bool add_bos = false;
  std::vector<int64_t> end_ids;
  std::string chat_template;
};

// Their errors name the cause, and leave it to the caller to name the model.
TokenizerDescription DescribeGgufTokenizer(const std::filesystem::path& path);
TokenizerDescription DescribeFolderTokenizer(const std::filesystem::path& folder);

// "left right", as both formats may write a merge.
inline MergeEntry SplitMerge(std::string_view merge) {
  const size_t space = merge.find(' ');
  if (space == std::string_view::npos) {
    throw Error(Code::kBadModel, "the merge '{:.80}' is not a pair of tokens", merge);
  }
  return {merge.substr(0, space), merge.substr(space + 1)};
}

inline Error UnsupportedTokenizer(std::string_view kind) {
  return {Code::kUnsupported,
          "its tokenizer uses {:.80}, and only BPE is supported, as in Qwen, Llama, Granite and "
          "Mixtral. Other models can run through --model ollama:NAME",
          kind};
}

}  // namespace caret
