// The fixtures come from tests/fixtures/make_tokenizers.py.
#include "engine/tokenizer/tokenizer.h"

#include <ctime>
#include <nlohmann/json.hpp>
#include <random>

#include "base/file.h"
#include "support/support.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Tokens = std::vector<Token>;

const fs::path kFixtures = "tests/fixtures/vocabularies";

std::string Decode(const Tokenizer& tokenizer, const Tokens& tokens) {
  std::string text;
  for (const Token token : tokens) text += tokenizer.Bytes(token);
  return text;
}

std::string Repeat(std::string_view text, size_t count) {
  std::string repeated;
  while (count-- > 0) repeated += text;
  return repeated;
}

std::string Replace(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

std::string QwenJson() { return ReadFile(kFixtures / "qwen/tokenizer.json"); }

std::unique_ptr<Tokenizer> LoadJson(std::string_view json) {
  const TempFolder folder;
  folder.Write("tokenizer.json", json);
  return Tokenizer::Load(folder.path());
}

// `patch` is a JSON merge patch.
std::unique_ptr<Tokenizer> LoadPatched(std::string_view patch) {
  Json json = Json::parse(QwenJson());
  json.merge_patch(Json::parse(patch));
  return LoadJson(json.dump());
}

void ExpectRecordedTokens(const Tokenizer& tokenizer, const std::string& family) {
  const Json recorded = Json::parse(ReadFile(kFixtures / "encodings.json"));
  ASSERT_GT(recorded["texts"].size(), 40);
  for (size_t i = 0; i < recorded["texts"].size(); ++i) {
    const Json& text = recorded["texts"][i];
    EXPECT_EQ(tokenizer.Encode(text.get<std::string>()), recorded[family][i].get<Tokens>())
        << family << ": " << text.dump(-1, ' ', true);
  }
}

TEST(Tokenizer, AgreesWithHuggingFaceFromEitherFormat) {
  for (const std::string family : {"qwen", "llama3", "smollm"}) {
    ExpectRecordedTokens(*Tokenizer::Load(kFixtures / family), family);
    ExpectRecordedTokens(*Tokenizer::Load(kFixtures / (family + ".gguf")), family);
  }
}

TEST(Tokenizer, TextNeverBecomesAControlToken) {
  for (const char* model : {"qwen", "qwen.gguf"}) {
    const auto tokenizer = Tokenizer::Load(kFixtures / model);
    // The files call the first special, and the second not.
    for (const std::string name : {"<|im_end|>", "<|fim_middle|>"}) {
      EXPECT_EQ(Decode(*tokenizer, tokenizer->Encode("a" + name + "b")), "a" + name + "b");
      EXPECT_EQ(tokenizer->Bytes(tokenizer->Find(name).value()), "");
    }
  }
}

TEST(Tokenizer, NeitherAMergeNorAWholeWordYieldsAControlToken) {
  for (const char* ignore_merges : {"true", "false"}) {
    const auto tokenizer = LoadJson(Replace(R"({
      "added_tokens": [{"id": 2, "content": "ab", "special": true}],
      "pre_tokenizer": {"type": "ByteLevel"},
      "model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"], "ignore_merges": ?}})",
                                            "?", ignore_merges));
    EXPECT_EQ(tokenizer->Encode("ab"), (Tokens{0, 1}));
  }
}

TEST(Tokenizer, AnAddedTagIsOneTokenAndStaysVisible) {
  const auto tokenizer = Tokenizer::Load(kFixtures / "qwen.gguf");
  const Token think = tokenizer->Find("<think>").value();
  EXPECT_EQ(tokenizer->Encode("<think>"), Tokens{think});
  EXPECT_EQ(tokenizer->Bytes(think), "<think>");
}

TEST(Tokenizer, TakesTheLongestAddedToken) {
  const auto tokenizer = LoadPatched(
      R"({"added_tokens": [{"id": 600, "content": "@@"}, {"id": 601, "content": "@@@"}]})");
  EXPECT_EQ(tokenizer->Encode("@@@@@"), (Tokens{601, 600}));
}

TEST(Tokenizer, SpareRowsOfTheEmbeddingHaveNoBytes) {
  const auto tokenizer = Tokenizer::Load(kFixtures / "qwen");
  EXPECT_EQ(tokenizer->Bytes(tokenizer->size()), "");
  EXPECT_EQ(tokenizer->Bytes(-1), "");
}

TEST(Tokenizer, AnyBytesComeBack) {
  const auto tokenizer = Tokenizer::Load(kFixtures / "llama3");
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string text(random() % 40, ' ');
    for (char& byte : text) byte = static_cast<char>(random() % 3 == 0 ? ' ' : random());
    ASSERT_EQ(Decode(*tokenizer, tokenizer->Encode(text)), text) << "round " << round;
  }
  const auto with_nfc = Tokenizer::Load(kFixtures / "qwen");
  EXPECT_EQ(Decode(*with_nfc, with_nfc->Encode("caf\xE9 e\u0301\xF0\x9F")), "caf\xE9 é\xF0\x9F");
}

TEST(Tokenizer, NormalisesOnlyTheMarksThatHuggingFaceKnows) {
  const auto tokenizer = Tokenizer::Load(kFixtures / "qwen");
  EXPECT_EQ(Decode(*tokenizer, tokenizer->Encode("a\u1DFB\u0323")), "\u1EA1\u1DFB");
  for (const char* text : {"a\u1DF6\u0323", "\U00011935\U00011930", "\uAC00\u11A7"}) {
    EXPECT_EQ(Decode(*tokenizer, tokenizer->Encode(text)), text);
  }
}

TEST(Tokenizer, LongRunsTakeLinearTime) {
  for (const char* model : {"qwen", "smollm"}) {
    const auto tokenizer = Tokenizer::Load(kFixtures / model);
    for (const char* unit :
         {"Z", " ", "\n", " \n", "1", "=", "世", "\xFF", "a\xFF", "<think", "\u0301\u0323"}) {
      const std::string text = Repeat(unit, 200'000) + "x";
      const std::clock_t start = std::clock();
      const Tokens tokens = tokenizer->Encode(text);
      // A few hundredths of a second. Quadratic time would be minutes.
      EXPECT_LT(std::clock() - start, 10 * CLOCKS_PER_SEC) << unit;
      EXPECT_EQ(Decode(*tokenizer, tokens).size(), text.size()) << unit;
    }
  }
}

TEST(Tokenizer, StopsAPatternThatBacktracksWithoutEnd) {
  const auto tokenizer = LoadJson(Replace(QwenJson(), "(?i:'s", "(a+)+[bc]|(?i:'s"));
  EXPECT_TRUE(Fails([&] { tokenizer->Encode(Repeat("a", 100)); }, Code::kUnsupported, "pattern"));
}

TEST(TokenizerLoad, StartsATextOnlyWhereTheModelAsks) {
  for (const char* model : {"llama3", "llama3.gguf"}) {
    const auto tokenizer = Tokenizer::Load(kFixtures / model);
    EXPECT_EQ(tokenizer->start_token(), tokenizer->Find("<|begin_of_text|>").value());
  }
  for (const char* model : {"smollm", "smollm.gguf"}) {
    EXPECT_EQ(Tokenizer::Load(kFixtures / model)->start_token(), std::nullopt);
  }
}

TEST(TokenizerLoad, GathersEndTokensFromEveryFile) {
  const TempFolder folder;
  folder.Write("tokenizer.json", QwenJson());
  folder.Write("tokenizer_config.json", R"({"eos_token": {"content": "</think>"}})");
  folder.Write("generation_config.json", R"({"eos_token_id": [5, 3, 99999, -1]})");
  folder.Write("config.json", R"({"eos_token_id": 7})");
  const auto tokenizer = Tokenizer::Load(folder.path());
  const auto id = [&](const char* name) { return tokenizer->Find(name).value(); };
  const auto ends = tokenizer->end_tokens();
  EXPECT_EQ(Tokens(ends.begin(), ends.end()),
            (Tokens{3, 5, 7, id("<|endoftext|>"), id("<|im_end|>"), id("</think>")}));
}

TEST(TokenizerLoad, FindsTheTemplateWhereverItIsKept) {
  const TempFolder folder;
  folder.Write("tokenizer.json", QwenJson());
  const auto found = [&] { return Tokenizer::Load(folder.path())->chat_template(); };
  EXPECT_EQ(found(), "");
  folder.Write("tokenizer_config.json", R"({"chat_template": "a"})");
  EXPECT_EQ(found(), "a");
  folder.Write("tokenizer_config.json", R"({"chat_template": [
      {"name": "tool_use", "template": "x"}, {"name": "default", "template": "b"}]})");
  EXPECT_EQ(found(), "b");
  folder.Write("chat_template.json", R"({"chat_template": "c"})");
  EXPECT_EQ(found(), "c");
  folder.Write("chat_template.jinja", "d");
  EXPECT_EQ(found(), "d");
}

TEST(TokenizerLoad, ReadsJsonHoweverItWasSaved) {
  const std::string ascii = Json::parse(QwenJson()).dump(1, '\t', true);
  std::string crlf;
  std::string utf16 = "\xFF\xFE";
  for (const char c : ascii) {
    crlf += c == '\n' ? "\r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  for (const std::string& json : {"\xEF\xBB\xBF" + QwenJson(), crlf, utf16}) {
    ExpectRecordedTokens(*LoadJson(json), "qwen");
  }
}

TEST(TokenizerLoad, NamesWhatItDoesNotSupport) {
  for (const auto& [patch, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"pre_tokenizer": null, "model": {"byte_fallback": true}})", "the step 'NFC'"},
           {R"({"model": {"type": "Unigram", "vocab": [["a", -1.5]]}})", "Unigram"},
           {R"({"normalizer": {"type": "Lowercase"}})", "Lowercase"},
           {R"({"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": true}})", "prefix"},
           {R"({"pre_tokenizer": {"pretokenizers": [{"type": "Whitespace"},
                                                    {"type": "ByteLevel"}]}})",
            "Whitespace"},
       }) {
    EXPECT_TRUE(Fails([&json = patch] { LoadPatched(json); }, Code::kUnsupported, cause));
  }
  const TempFolder folder;
  folder.Write("tokenizer.model", "x");
  EXPECT_TRUE(Fails([&] { Tokenizer::Load(folder.path()); }, Code::kUnsupported, "SentencePiece"));
  const fs::path gguf =
      folder.Write("a.gguf", Replace(ReadFile(kFixtures / "qwen.gguf"), "qwen2", "novel"));
  EXPECT_TRUE(Fails([&] { Tokenizer::Load(gguf); }, Code::kUnsupported, "'novel'"));
}

TEST(TokenizerLoad, NamesTheDamage) {
  for (const auto& [patch, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"model": null})", "no 'model'"},
           {R"({"model": {"merges": 3}})", "'merges'"},
           {R"({"model": {"merges": ["ab"]}})", "not a pair"},
           {R"({"model": {"merges": ["no such"]}})", "'no such'"},
           {R"({"model": {"vocab": {"a": -1}}})", "id -1"},
           {R"({"model": {"vocab": {"a": 9000000000}}})", "id 9000000000"},
           {R"({"model": {"vocab": {"a": "1"}}})", "malformed"},
           {R"({"added_tokens": [{"id": 1}]})", "added token"},
       }) {
    EXPECT_TRUE(Fails([&json = patch] { LoadPatched(json); }, Code::kBadModel, cause));
  }
  EXPECT_TRUE(Fails([] { LoadJson(Replace(QwenJson(), "(?i:", "((")); }, Code::kBadModel, "patt"));
  EXPECT_TRUE(Fails([] { LoadJson("version https://git-lfs.github.com/spec/v1\n"); },
                    Code::kBadModel, "LFS"));
  const TempFolder empty;
  EXPECT_TRUE(Fails([&] { Tokenizer::Load(empty.path()); }, Code::kBadModel, "no tokenizer.json"));
}

// Loads a GGUF file or a tokenizer.json, and uses it if that works.
bool Loads(const fs::path& path) {
  try {
    const auto tokenizer = Tokenizer::Load(path.extension() == ".gguf" ? path : path.parent_path());
    for (const Token token : tokenizer->Encode("def total(items): <think> é\xFF 123")) {
      EXPECT_NE(tokenizer->Bytes(token), "");
    }
    return true;
  } catch (const Error& error) {
    EXPECT_TRUE(error.code() == Code::kBadModel || error.code() == Code::kUnsupported)
        << error.what();
    return false;
  }
}

TEST(TokenizerLoad, RefusesAFileCutAnywhere) {
  const TempFolder folder;
  const fs::path json = folder.Write("tokenizer.json", R"({
    "added_tokens": [{"id": 4, "content": "<think>"}], "pre_tokenizer": {"type": "ByteLevel"},
    "model": {"vocab": {"d": 0, "\"": 1, "d\"": 2, "\u0064d": 3}, "merges": ["d d", ["d", "\""]]}})");
  for (const fs::path& path : {json, folder.Write("a.gguf", ReadFile(kFixtures / "qwen.gguf"))}) {
    ASSERT_TRUE(Loads(path));
    for (size_t size = fs::file_size(path); size-- > 0;) {
      fs::resize_file(path, size);
      ASSERT_FALSE(Loads(path)) << path << " cut to " << size;
    }
  }
}

TEST(TokenizerLoad, ADamagedFileWorksOrIsRefused) {
  std::mt19937 random(1);
  for (const fs::path name : {"llama3/tokenizer.json", "qwen.gguf"}) {
    const std::string whole = ReadFile(kFixtures / name);
    int refused = 0;
    for (int round = 0; round < 500; ++round) {
      std::string damaged = whole;
      const char stray = whole[random() % whole.size()];
      damaged[random() % whole.size()] = round % 2 == 0 ? stray : static_cast<char>(random());
      const TempFolder folder;
      refused += Loads(folder.Write(name, damaged)) ? 0 : 1;
    }
    EXPECT_GT(refused, 100);
  }
}

}  // namespace
}  // namespace caret
