#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/path_exists.h"
#include "engine/files/json_file.h"
#include "engine/tokenizer/bpe_tables.h"
#include "engine/tokenizer/description.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr size_t kMaxTemplateBytes = 10'000'000;

// tokenizer.json, and all that its spellings point into.
struct TokenizerFile {
  explicit TokenizerFile(const fs::path& path) : mapped(path) {
    try {
      Read(mapped.text(), path);
    } catch (const Error&) {
      // The thorough reader either says where the damage is, or knows this encoding.
      rewritten = ReadJsonFile(path).dump();
      Read(rewritten, path);
    }
  }

  void Read(std::string_view text, const fs::path& path) {
    tables = LiftBpeTables(text);
    json = ParseJsonObject(tables.rest, path);
  }

  MappedFile mapped;
  std::string rewritten;
  BpeTables tables;
  Json json;
};

Json ReadIfPresent(const fs::path& path) { return PathExists(path) ? ReadJsonFile(path) : Json(); }

// Null for anything that is missing.
const Json& Field(const Json& object, const char* key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

// Empty for anything but a string.
std::string_view Text(const Json& value) {
  return value.is_string() ? value.get_ref<const std::string&>() : std::string_view();
}

bool IsTrue(const Json& value) { return value.is_boolean() && value.get<bool>(); }
std::string_view TypeOf(const Json& step) { return Text(Field(step, "type")); }

// A stage of the pipeline is null, one step, or a Sequence that lists more under `key`.
std::vector<const Json*> Steps(const Json& stage, const char* key) {
  if (stage.is_null()) return {};
  if (TypeOf(stage) != "Sequence") return {&stage};
  std::vector<const Json*> steps;
  for (const Json& child : Field(stage, key)) {
    std::ranges::copy(Steps(child, key), std::back_inserter(steps));
  }
  return steps;
}

// Throws for anything but BPE.
Alphabet AlphabetOf(const Json& root) {
  const Json& model = Field(root, "model");
  if (!model.is_object()) throw Error(Code::kBadModel, "tokenizer.json has no 'model'");
  if (!TypeOf(model).empty() && TypeOf(model) != "BPE") throw UnsupportedTokenizer(TypeOf(model));
  if (!Field(model, "vocab").is_object() || !Field(model, "merges").is_array()) {
    throw Error(Code::kBadModel, "tokenizer.json lacks its 'vocab' or its 'merges'");
  }
  for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    if (!Text(Field(model, key)).empty()) throw UnsupportedTokenizer(key);
  }
  const auto steps = Steps(Field(root, "pre_tokenizer"), "pretokenizers");
  if (std::ranges::none_of(steps, [](const Json* step) { return TypeOf(*step) == "ByteLevel"; })) {
    if (IsTrue(Field(model, "byte_fallback"))) return Alphabet::kCharacters;
    throw UnsupportedTokenizer("BPE over characters, with no bytes to fall back on");
  }
  if (TypeOf(*steps.back()) != "ByteLevel") throw UnsupportedTokenizer("a step after ByteLevel");
  return Alphabet::kBytes;
}

// Older files say with two normalizers what newer ones say with Metaspace.
void ReadSentencePieceSteps(const Json& root, TokenizerDescription& description) {
  constexpr std::string_view kSpaceMark = "\u2581";
  bool marks_spaces = false;
  auto steps = Steps(Field(root, "normalizer"), "normalizers");
  std::ranges::copy(Steps(Field(root, "pre_tokenizer"), "pretokenizers"),
                    std::back_inserter(steps));
  for (const Json* step : steps) {
    const std::string_view type = TypeOf(*step);
    if (type == "Prepend" && Text(Field(*step, "prepend")) == kSpaceMark) {
      description.add_space = true;
    } else if (type == "Replace" && Text(Field(Field(*step, "pattern"), "String")) == " " &&
               Text(Field(*step, "content")) == kSpaceMark) {
      marks_spaces = true;
    } else if (type == "Metaspace" && Text(Field(*step, "replacement")) == kSpaceMark) {
      marks_spaces = true;
      description.add_space = Text(Field(*step, "prepend_scheme")) != "never" &&
                              Field(*step, "add_prefix_space") != false;
      if (Field(*step, "split") != false) description.split_patterns.emplace_back(" [^ ]*");
    } else {
      throw UnsupportedTokenizer(fmt::format("this form of the step '{}'", type));
    }
  }
  if (!marks_spaces) throw UnsupportedTokenizer("BPE over characters, with no mark for spaces");
}

bool WantsNfc(const Json& root) {
  const auto steps = Steps(Field(root, "normalizer"), "normalizers");
  for (const Json* step : steps) {
    if (TypeOf(*step) == "NFC") continue;
    throw UnsupportedTokenizer(fmt::format("the normalizer '{}'", TypeOf(*step)));
  }
  return !steps.empty();
}

// Empty for a step that does not cut.
std::string_view PatternOf(const Json& step) {
  const std::string_view type = TypeOf(step);
  if (type == "Digits") return IsTrue(Field(step, "individual_digits")) ? R"(\p{N})" : R"(\p{N}+)";
  if (type == "ByteLevel") {
    if (IsTrue(Field(step, "add_prefix_space"))) throw UnsupportedTokenizer("add_prefix_space");
    return step.contains("use_regex") && !IsTrue(Field(step, "use_regex")) ? "" : kGpt2Pattern;
  }
  // To remove all but the matches is to isolate them, for patterns that match every character.
  const std::string_view behavior = Text(Field(step, "behavior"));
  const bool isolates =
      behavior == "Isolated" || (behavior == "Removed" && IsTrue(Field(step, "invert")));
  const std::string_view pattern = Text(Field(Field(step, "pattern"), "Regex"));
  if (type == "Split" && isolates && !pattern.empty()) return pattern;
  throw UnsupportedTokenizer(fmt::format("this form of the pre-tokenizer '{}'", type));
}

void ReadByteLevelSteps(const Json& root, TokenizerDescription& description) {
  description.nfc = WantsNfc(root);
  for (const Json* step : Steps(Field(root, "pre_tokenizer"), "pretokenizers")) {
    const std::string_view pattern = PatternOf(*step);
    if (!pattern.empty()) description.split_patterns.emplace_back(pattern);
  }
}

void AddNamedTokens(const Json& root, BpeTables& tables) {
  for (const Json& token : Field(root, "added_tokens")) {
    const Json& id = Field(token, "id");
    const std::string_view name = Text(Field(token, "content"));
    if (!id.is_number_integer() || name.empty()) {
      throw Error(Code::kBadModel, "an added token in tokenizer.json lacks its id or its content");
    }
    const bool special = IsTrue(Field(token, "special"));
    tables.SetToken(id.get<int64_t>(), {name, special ? TokenKind::kControl : TokenKind::kAdded});
  }
}

// `token` is a spelling, or an object that has one as its content.
std::optional<int64_t> IdOf(const Json& token, const std::vector<TokenEntry>& tokens) {
  const std::string_view name = Text(token.is_object() ? Field(token, "content") : token);
  if (name.empty()) return std::nullopt;
  const auto found = std::ranges::find(tokens, name, &TokenEntry::spelling);
  return found == tokens.end() ? std::nullopt : std::optional(found - tokens.begin());
}

// The token that the post-processor puts before a text, or null.
Json LeadingToken(const Json& root) {
  for (const Json* step : Steps(Field(root, "post_processor"), "processors")) {
    const Json& parts = Field(*step, "single");
    if (parts.is_array() && !parts.empty()) return Field(Field(parts[0], "SpecialToken"), "id");
  }
  return {};
}

std::string ReadChatTemplate(const fs::path& folder, const Json& config) {
  if (const fs::path path = folder / "chat_template.jinja"; PathExists(path)) {
    return ReadFile(path, kMaxTemplateBytes);
  }
  const Json own_file = ReadIfPresent(folder / "chat_template.json");
  const Json& source = Field(own_file.is_null() ? config : own_file, "chat_template");
  for (const Json& named : source) {
    if (Text(Field(named, "name")) == "default") return std::string(Text(Field(named, "template")));
  }
  return std::string(Text(source));
}

void ReadSettings(const fs::path& folder, const Json& root, TokenizerDescription& description) {
  const Json config = ReadIfPresent(folder / "tokenizer_config.json");
  const auto leading_id = IdOf(LeadingToken(root), description.tokens);
  description.bos_id =
      leading_id ? leading_id : IdOf(Field(config, "bos_token"), description.tokens);
  description.add_bos = leading_id || IsTrue(Field(config, "add_bos_token"));
  description.chat_template = ReadChatTemplate(folder, config);

  if (const auto id = IdOf(Field(config, "eos_token"), description.tokens)) {
    description.end_ids.push_back(*id);
  }
  for (const char* name : {"generation_config.json", "config.json"}) {
    const Json settings = ReadIfPresent(folder / name);
    for (const Json& id : Field(settings, "eos_token_id")) {  // A number iterates as itself.
      if (id.is_number_integer()) description.end_ids.push_back(id.get<int64_t>());
    }
  }
}

}  // namespace

TokenizerDescription DescribeFolderTokenizer(const fs::path& folder) {
  const fs::path path = folder / "tokenizer.json";
  if (!PathExists(path)) {
    if (PathExists(folder / "tokenizer.model")) {
      throw Error(Code::kUnsupported,
                  "it has only SentencePiece's tokenizer.model. To get its tokenizer.json, load it "
                  "with AutoTokenizer in transformers and call save_pretrained()");
    }
    throw Error(Code::kBadModel, "it has no tokenizer.json. Copy that from the model's repository");
  }
  const auto file = std::make_shared<TokenizerFile>(path);
  const Json& root = file->json;
  const Alphabet alphabet = AlphabetOf(root);
  AddNamedTokens(root, file->tables);
  TokenizerDescription description{
      .tokens = std::move(file->tables.tokens),
      .merges = std::move(file->tables.merges),
      .storage = file,
      .alphabet = alphabet,
      .ignore_merges = IsTrue(Field(Field(root, "model"), "ignore_merges")),
  };
  (alphabet == Alphabet::kBytes ? ReadByteLevelSteps : ReadSentencePieceSteps)(root, description);
  ReadSettings(folder, root, description);
  return description;
}

}  // namespace caret
