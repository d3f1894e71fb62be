#include "engine/tokenizer/tokenizer.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "base/error.h"
#include "base/units.h"
#include "base/utf8.h"
#include "engine/tokenizer/added_tokens.h"
#include "engine/tokenizer/description.h"
#include "engine/tokenizer/merger.h"
#include "engine/tokenizer/nfc.h"
#include "engine/tokenizer/splitter.h"
#include "engine/tokenizer/vocabulary.h"

namespace caret {
namespace {

// NFC can triple a text, and positions in a word have 31 bits.
constexpr size_t kMaxTextBytes = 500'000'000;

// Model files often name only one of their end tokens.
constexpr std::array kEndTokenNames = {
    "<|endoftext|>", "<|im_end|>", "<|end_of_text|>", "<|eot_id|>",
    "<|eom_id|>",    "<|end|>",    "<|EOT|>",         "<｜end▁of▁sentence｜>",
};

// Takes from the front of `text` all that is valid UTF-8.
std::string_view TakeValid(std::string_view& text) {
  const std::string_view whole = text;
  while (const size_t bytes = Utf8CharacterBytes(text)) text.remove_prefix(bytes);
  return whole.substr(0, whole.size() - text.size());
}

std::string_view TakeInvalid(std::string_view& text) {
  const std::string_view whole = text;
  while (!text.empty() && Utf8CharacterBytes(text) == 0) text.remove_prefix(1);
  return whole.substr(0, whole.size() - text.size());
}

}  // namespace

struct Tokenizer::Impl {
  explicit Impl(const TokenizerDescription& description)
      : vocabulary(description.tokens, description.alphabet),
        merger(vocabulary, description),
        added_tokens(vocabulary),
        splitter(description.split_patterns),
        nfc(description.nfc),
        ignore_merges(description.ignore_merges),
        add_bos(description.add_bos),
        add_space(description.add_space),
        chat_template(description.chat_template) {
    if (vocabulary.longest_token_bytes() == 0) {
      throw Error(Code::kBadModel, "the tokenizer has no tokens");
    }
    // Files say "none" with -1, or with an id past the end.
    const auto exists = [&](int64_t id) { return id >= 0 && id < vocabulary.size(); };
    if (description.bos_id && exists(*description.bos_id)) bos = *description.bos_id;
    for (const int64_t id : description.end_ids) {
      if (exists(id)) end_tokens.push_back(static_cast<Token>(id));
    }
    for (const char* name : kEndTokenNames) {
      if (const auto token = vocabulary.FindNamed(name)) end_tokens.push_back(*token);
    }
    std::ranges::sort(end_tokens);
    end_tokens.erase(std::unique(end_tokens.begin(), end_tokens.end()), end_tokens.end());
  }

  // `text` holds no added token. Bytes that are not UTF-8 make words of their own.
  void AppendWords(std::string_view text, std::vector<Token>& tokens) const {
    Merger::Scratch scratch;
    const Splitter::OnWord append = [&](std::string_view word) {
      if (const auto whole = ignore_merges ? vocabulary.FindLearned(word) : std::nullopt) {
        tokens.push_back(*whole);
      } else {
        merger.Append(word, scratch, tokens);
      }
    };
    while (!text.empty()) {
      const std::string_view valid = TakeValid(text);
      splitter.Split(nfc ? ToNfc(valid) : valid, append);
      append(TakeInvalid(text));
    }
  }

  Vocabulary vocabulary;
  Merger merger;
  AddedTokens added_tokens;
  Splitter splitter;
  bool nfc;
  bool ignore_merges;
  bool add_bos;
  bool add_space;
  std::optional<Token> bos;
  std::vector<Token> end_tokens;
  std::string chat_template;
  mutable std::once_flag sorting;
  mutable std::vector<Token> by_bytes;  // All that spell something.
};

std::unique_ptr<Tokenizer> Tokenizer::Load(const std::filesystem::path& model) {
  try {
    std::error_code ignored;
    const auto describe = std::filesystem::is_directory(model, ignored) ? DescribeFolderTokenizer
                                                                        : DescribeGgufTokenizer;
    return std::unique_ptr<Tokenizer>(new Tokenizer(std::make_unique<Impl>(describe(model))));
  } catch (const Error& error) {
    // The readers of whole files have named theirs already.
    if (std::string_view(error.what()).find(model.string()) != std::string_view::npos) throw;
    throw Error(error.code(), "{}: {}", model.string(), ReplaceInvalidUtf8(error.what()));
  }
}

Tokenizer::Tokenizer(std::unique_ptr<const Impl> impl) : impl_(std::move(impl)) {}
Tokenizer::~Tokenizer() = default;

int Tokenizer::size() const { return impl_->vocabulary.size(); }
size_t Tokenizer::longest_token_bytes() const { return impl_->vocabulary.longest_token_bytes(); }

std::vector<Token> Tokenizer::Encode(std::string_view text) const {
  if (text.size() > kMaxTextBytes) {
    throw Error(Code::kBadInput, "cannot tokenize {} of text at once; the most is {}",
                FormatBytes(text.size()), FormatBytes(kMaxTextBytes));
  }
  std::vector<Token> tokens;
  while (const auto added = impl_->added_tokens.FindIn(text)) {
    impl_->AppendWords(text.substr(0, added->start), tokens);
    tokens.push_back(added->token);
    text.remove_prefix(added->end);
  }
  impl_->AppendWords(text, tokens);
  return tokens;
}

std::string_view Tokenizer::Bytes(Token token) const {
  if (token < 0 || token >= size() || impl_->vocabulary.Kind(token) == TokenKind::kControl) {
    return {};
  }
  return impl_->vocabulary.Bytes(token);
}

std::string_view Tokenizer::Spelling(Token token) const {
  return token >= 0 && token < size() ? impl_->vocabulary.Bytes(token) : std::string_view();
}

std::optional<Token> Tokenizer::Find(std::string_view name) const {
  return impl_->vocabulary.FindNamed(name);
}

std::span<const Token> Tokenizer::StartingWith(std::string_view bytes) const {
  const Vocabulary& vocabulary = impl_->vocabulary;
  std::call_once(impl_->sorting, [&] {
    for (Token token = 0; token < size(); ++token) {
      if (!Bytes(token).empty()) impl_->by_bytes.push_back(token);
    }
    std::ranges::sort(impl_->by_bytes, {}, [&](Token token) { return vocabulary.Bytes(token); });
  });
  const auto start = [&](Token token) { return vocabulary.Bytes(token).substr(0, bytes.size()); };
  const auto found = std::ranges::equal_range(impl_->by_bytes, bytes, {}, start);
  return {found.begin(), found.end()};
}

std::optional<Token> Tokenizer::start_token() const {
  return impl_->add_bos ? impl_->bos : std::nullopt;
}

std::string_view Tokenizer::text_start() const { return impl_->add_space ? " " : ""; }
std::span<const Token> Tokenizer::end_tokens() const { return impl_->end_tokens; }
const std::string& Tokenizer::chat_template() const { return impl_->chat_template; }
std::optional<Token> Tokenizer::bos_token() const { return impl_->bos; }

}  // namespace caret
