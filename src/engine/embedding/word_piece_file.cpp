// Reads a WordPiece tokenizer from the files that `tokenizers` and transformers save.

#include <algorithm>

#include "engine/embedding/word_piece.h"
#include "engine/files/excerpt.h"
#include "engine/files/json_file.h"
#include "engine/weights/json_settings.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int kMaxWordCharacters = 1000;  // A word may take time in the square of its length.
constexpr size_t kMaxPieceBytes = 4 * size_t{kMaxWordCharacters};

Error Damaged(const fs::path& file, std::string_view problem) {
  return {Code::kBadModel, "{}: {}.", file.native(), problem};
}

Token TokenFrom(const Json& id, const fs::path& file) {
  if (id.is_number_unsigned() && id.get<uint64_t>() < kMaxVocabulary) return id.get<Token>();
  throw Damaged(file, fmt::format("a token's id is {}; it must be a whole number below {}",
                                  Excerpt(id.dump()), kMaxVocabulary));
}

std::string TypeOf(const JsonSettings& step) { return step.String("type").value_or(""); }

// The steps of one stage, which may be missing, one step, or a Sequence of them.
std::vector<JsonSettings> StepsOf(const JsonSettings& root, std::string_view stage,
                                  std::string_view list) {
  const std::optional<JsonSettings> only = root.Section(stage);
  if (!only) return {};
  return TypeOf(*only) == "Sequence" ? only->Sections(list) : std::vector{*only};
}

BertNormalization ReadNormalization(const JsonSettings& root) {
  BertNormalization rules;
  for (const JsonSettings& step : StepsOf(root, "normalizer", "normalizers")) {
    if (TypeOf(step) == "Lowercase") {
      rules.lowercase = true;
    } else if (TypeOf(step) == "BertNormalizer") {
      const bool lowercase = step.Flag("lowercase").value_or(true);
      rules.clean |= step.Flag("clean_text").value_or(true);
      rules.space_ideographs |= step.Flag("handle_chinese_chars").value_or(true);
      rules.strip_accents |= step.Flag("strip_accents").value_or(lowercase);
      rules.lowercase |= lowercase;
    } else {
      throw root.Unsupported(fmt::format("the normalizer '{}'", Excerpt(TypeOf(step))));
    }
  }
  return rules;
}

// Where the two files differ, transformers follows this one.
void ApplyConfig(const fs::path& file, BertNormalization& rules) {
  const JsonSettings config = JsonSettings::ReadIfPresent(file);
  if (const std::optional<bool> lowercase = config.Flag("do_lower_case")) {
    rules.lowercase = rules.strip_accents = *lowercase;
  }
  rules.strip_accents = config.Flag("strip_accents").value_or(rules.strip_accents);
  rules.space_ideographs = config.Flag("tokenize_chinese_chars").value_or(rules.space_ideographs);
}

void RequireBertSplitting(const JsonSettings& root) {
  const std::vector<JsonSettings> steps = StepsOf(root, "pre_tokenizer", "pretokenizers");
  if (steps.empty()) throw root.Unsupported("WordPiece with no pre-tokenizer");
  for (const JsonSettings& step : steps) {
    if (TypeOf(step) == "BertPreTokenizer") continue;
    throw root.Unsupported(fmt::format("the pre-tokenizer '{}'", Excerpt(TypeOf(step))));
  }
}

void ReadTemplate(const JsonSettings& step, WordPieceDescription& description) {
  std::vector<Token>* side = &description.opening;
  for (const JsonSettings& part : step.Sections("single")) {
    const std::optional<JsonSettings> special = part.Section("SpecialToken");
    if (!special) {
      side = &description.closing;
      continue;
    }
    const auto all = step.Section("special_tokens");
    const auto named = all ? all->Section(special->String("id").value_or("")) : std::nullopt;
    if (!named) throw Damaged(step.file(), "its template names a token that it does not define");
    for (const Json& id : named->List("ids").value_or(Json::array())) {
      side->push_back(TokenFrom(id, step.file()));
    }
  }
}

void ReadEnclosure(const JsonSettings& root, WordPieceDescription& description) {
  for (const JsonSettings& step : StepsOf(root, "post_processor", "processors")) {
    if (TypeOf(step) == "TemplateProcessing") {
      ReadTemplate(step, description);
    } else if (TypeOf(step) == "BertProcessing") {
      const auto token = [&](std::string_view key) {  // From [name, id].
        return TokenFrom(step.List(key).value_or(Json::array())[1], root.file());
      };
      description.opening = {token("cls")};
      description.closing = {token("sep")};
    } else {
      throw root.Unsupported(fmt::format("the post-processor '{}'", Excerpt(TypeOf(step))));
    }
  }
}

void ReadModel(const JsonSettings& model, const Json& vocabulary,
               WordPieceDescription& description) {
  // The oldest files do not name their kind.
  const bool has_limit = model.Integer("max_input_chars_per_word").has_value();
  const std::string type = model.String("type").value_or(has_limit ? "WordPiece" : "unnamed");
  if (type != "WordPiece") {
    throw model.Unsupported(fmt::format("a tokenizer of the kind '{}'", Excerpt(type)));
  }
  if (!vocabulary.is_object()) throw Damaged(model.file(), "it has no vocabulary");
  description.pieces.reserve(vocabulary.size());
  for (const auto& [text, id] : vocabulary.get_ref<const Json::object_t&>()) {
    if (text.size() > kMaxPieceBytes) throw Damaged(model.file(), "a token is of absurd length");
    description.pieces.push_back({text, TokenFrom(id, model.file())});
  }
  description.continuation = model.String("continuing_subword_prefix").value_or("##");
  description.max_word_characters =
      model.Count("max_input_chars_per_word", kMaxWordCharacters, 100);
  const auto unknown = vocabulary.find(model.String("unk_token").value_or("[UNK]"));
  if (unknown == vocabulary.end()) throw Damaged(model.file(), "its unknown token is missing");
  description.unknown = TokenFrom(*unknown, model.file());
}

}  // namespace

WordPieceDescription ReadWordPiece(const fs::path& folder) {
  const fs::path file = folder / "tokenizer.json";
  Json document = ReadJsonFile(file);
  if (!document["model"].is_object()) throw Damaged(file, "it has no 'model'");
  const Json vocabulary = std::move(document["model"]["vocab"]);  // So that it is never copied.
  const JsonSettings model(file, std::move(document["model"]));
  const JsonSettings root(file, std::move(document));

  WordPieceDescription description;
  ReadModel(model, vocabulary, description);
  RequireBertSplitting(root);
  ReadEnclosure(root, description);
  description.normalization = ReadNormalization(root);
  ApplyConfig(folder / "tokenizer_config.json", description.normalization);

  Token last = 0;
  for (const JsonSettings& added : root.Sections("added_tokens")) {
    const Token token = TokenFrom(added.object().value("id", Json()), file);
    last = std::max(last, token);
    if (added.IsSet("special")) continue;
    description.added.push_back({{added.String("content").value_or(""), token},
                                 added.Flag("normalized").value_or(true),
                                 added.IsSet("single_word")});
  }
  for (const auto& piece : description.pieces) last = std::max(last, piece.token);
  for (const Token token : description.opening) last = std::max(last, token);
  for (const Token token : description.closing) last = std::max(last, token);
  description.token_count = last + 1;
  return description;
}

}  // namespace caret
