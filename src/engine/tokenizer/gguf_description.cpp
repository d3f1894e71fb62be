#include <algorithm>
#include <array>
#include <cmath>

#include "engine/files/gguf.h"
#include "engine/tokenizer/description.h"

namespace caret {
namespace {

constexpr std::string_view kQwen2Pattern =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N})"
    R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view kLlama3Pattern =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3})"
    R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view kTekkenPattern =
    R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+)"
    R"(|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*)"
    R"(|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

// GGUF keeps only a name for what tokenizer.json spells out.
struct Pipeline {
  std::array<std::string_view, 3> names;
  std::array<std::string_view, 5> patterns;
  bool nfc = false;
  bool ignore_merges = false;
  bool add_bos = false;  // Where the file does not say.
};

constexpr std::array kPipelines = {
    Pipeline{.names = {"qwen2", "deepseek-r1-qwen"}, .patterns = {kQwen2Pattern}, .nfc = true},
    Pipeline{.names = {"llama-bpe", "llama3", "llama-v3"},
             .patterns = {kLlama3Pattern},
             .ignore_merges = true,
             .add_bos = true},
    Pipeline{.names = {"smaug-bpe", "dbrx"}, .patterns = {kLlama3Pattern}},
    Pipeline{.names = {"smollm", "starcoder", "refact"}, .patterns = {R"(\p{N})", kGpt2Pattern}},
    Pipeline{.names = {"gpt-2", "mellum"}, .patterns = {kGpt2Pattern}},
    Pipeline{.names = {"olmo", "mpt"}, .patterns = {kGpt2Pattern}, .nfc = true},
    Pipeline{
        .names = {"tekken"}, .patterns = {kTekkenPattern}, .ignore_merges = true, .add_bos = true},
    Pipeline{.names = {"deepseek-coder"},
             .patterns = {R"([\r\n])", R"(\s?\p{L}+)", R"(\s?\p{P}+)",
                          R"([\x{800}-\x{9FA5}\x{AC00}-\x{D7FF}]+)", R"(\p{N})"}},
};

std::string_view PipelineName(const Gguf& file, const std::vector<std::string_view>& spellings) {
  const std::string_view name = file.String("tokenizer.ggml.pre").value_or("");
  // Converters name it after a vocabulary that it shares, but its own does not cut digits apart.
  if (name == "refact" && file.String("general.architecture") == "granitemoe") return "gpt-2";
  if (!name.empty() && name != "default") return name;
  // Files from before the key existed.
  if (file.String("general.architecture").value_or("").starts_with("qwen")) return "qwen2";
  return std::ranges::count(spellings, "<|begin_of_text|>") > 0 ? "llama-bpe" : "gpt-2";
}

const Pipeline& FindPipeline(std::string_view name) {
  std::string known;
  for (const Pipeline& pipeline : kPipelines) {
    if (std::ranges::count(pipeline.names, name) > 0) return pipeline;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", pipeline.names[0]);
  }
  throw Error(Code::kUnsupported,
              "its pre-tokenizer '{:.80}' is not supported; these are: {}. Use the model's "
              "safetensors, or --model ollama:NAME",
              name, known);
}

TokenKind KindOfType(int64_t type) {
  constexpr int64_t kUnknown = 2;
  constexpr int64_t kControl = 3;
  constexpr int64_t kUserDefined = 4;
  constexpr int64_t kUnused = 5;
  if (type == kUnknown || type == kControl) return TokenKind::kControl;
  if (type == kUserDefined) return TokenKind::kAdded;
  return type == kUnused ? TokenKind::kUnused : TokenKind::kLearned;
}

std::vector<std::string_view> RequiredStrings(const Gguf& file, std::string_view key) {
  auto strings = file.Strings(key);
  if (!strings) throw Error(Code::kBadModel, "its tokenizer lacks '{}'", key);
  return std::move(*strings);
}

std::vector<TokenEntry> ReadTokens(const Gguf& file,
                                   const std::vector<std::string_view>& spellings) {
  const auto types = file.Integers("tokenizer.ggml.token_type");
  if (types && types->size() != spellings.size()) {
    throw Error(Code::kBadModel, "it has {} tokens but {} token types", spellings.size(),
                types->size());
  }
  std::vector<TokenEntry> tokens(spellings.size());
  for (size_t id = 0; id < tokens.size(); ++id) {
    // Converters fill up the embedding's spare rows, and older ones call the filling user-defined.
    if (spellings[id].starts_with("[PAD") && spellings[id] == fmt::format("[PAD{}]", id)) continue;
    tokens[id] = {spellings[id], types ? KindOfType((*types)[id]) : TokenKind::kLearned};
  }
  return tokens;
}

void DescribeBytePairs(const Gguf& file, const std::vector<std::string_view>& spellings,
                       TokenizerDescription& description) {
  const Pipeline& pipeline = FindPipeline(PipelineName(file, spellings));
  description.nfc = pipeline.nfc;
  description.ignore_merges = pipeline.ignore_merges;
  description.add_bos = pipeline.add_bos;
  const auto merges = RequiredStrings(file, "tokenizer.ggml.merges");
  description.merges.resize(merges.size());
  std::ranges::transform(merges, description.merges.begin(), SplitMerge);
  for (const std::string_view pattern : pipeline.patterns) {
    if (!pattern.empty()) description.split_patterns.emplace_back(pattern);
  }
}

void DescribeSentencePiece(const Gguf& file, TokenizerDescription& description) {
  description.alphabet = Alphabet::kCharacters;
  description.add_bos = true;
  description.add_space = file.Bool("tokenizer.ggml.add_space_prefix").value_or(true);
  description.scores = file.Floats("tokenizer.ggml.scores").value_or(std::vector<float>());
  if (description.scores.size() != description.tokens.size() ||
      std::ranges::any_of(description.scores, [](float score) { return std::isnan(score); })) {
    throw Error(Code::kBadModel, "its {} tokens need as many numbers in 'tokenizer.ggml.scores'",
                description.tokens.size());
  }
}

}  // namespace

TokenizerDescription DescribeGgufTokenizer(const std::filesystem::path& path) {
  const auto file = std::make_shared<const Gguf>(path);
  const auto model = file->String("tokenizer.ggml.model");
  if (!model) throw Error(Code::kBadModel, "it holds no tokenizer ('tokenizer.ggml.model')");
  if (model != "gpt2" && model != "llama") throw UnsupportedTokenizer(*model);

  const auto spellings = RequiredStrings(*file, "tokenizer.ggml.tokens");
  if (std::ssize(spellings) > kMaxTokens) {
    throw Error(Code::kBadModel, "it has {} tokens, and the most is {}", spellings.size(),
                kMaxTokens);
  }
  TokenizerDescription description{
      .tokens = ReadTokens(*file, spellings),
      .storage = file,
      .bos_id = file->Integer("tokenizer.ggml.bos_token_id"),
      .chat_template = std::string(file->String("tokenizer.chat_template").value_or("")),
  };
  if (model == "llama") {
    DescribeSentencePiece(*file, description);
  } else {
    DescribeBytePairs(*file, spellings, description);
  }
  description.add_bos = file->Bool("tokenizer.ggml.add_bos_token").value_or(description.add_bos);
  for (const char* name : {"eos", "eot", "eom"}) {
    if (const auto id = file->Integer(fmt::format("tokenizer.ggml.{}_token_id", name))) {
      description.end_ids.push_back(*id);
    }
  }
  return description;
}

}  // namespace caret
