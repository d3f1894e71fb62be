// Tiny random models against the libraries that made them; see fixtures/make_embedders.py.

#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "base/file.h"
#include "engine/embedding/embedding_model.h"
#include "engine/files/json_file.h"
#include "kernels/isa.h"
#include "support/support.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using Floats = std::vector<float>;
using Tokens = std::vector<Token>;

constexpr std::array kModels = {"bert-mean", "bert-cls", "static", "static-mapped",
                                "static-nested"};

fs::path Fixture(std::string_view name) { return fs::path("tests/fixtures/embedders") / name; }

class EmbeddingTest : public testing::Test {
 protected:
  EmbeddingModel Load(const fs::path& folder, Quantization quantization = Quantization::kNone) {
    return {folder, quantization, progress};
  }

  static Floats Embed(const EmbeddingModel& model, const std::vector<Tokens>& inputs) {
    Floats vectors(inputs.size() * model.dimensions());
    model.Embed(inputs, vectors.data(), {});
    return vectors;
  }

  static double Distance(const Floats& vector, const Floats& wanted) {
    double squares = 0;
    for (size_t i = 0; i < wanted.size(); ++i) squares += std::pow(vector.at(i) - wanted[i], 2);
    return std::sqrt(squares);
  }

  // A fresh copy of a fixture, under another name.
  fs::path Copy(std::string_view model, std::string_view name = "copy") {
    fs::path folder = scratch.path() / name;
    fs::remove_all(folder);
    fs::copy(Fixture(model), folder, fs::copy_options::recursive);
    return folder;
  }

  fs::path Changed(std::string_view model, const char* file, std::string_view from,
                   std::string_view to) {
    fs::path folder = Copy(model);
    std::string text = ReadFile(folder / file);
    scratch.Write(folder / file, text.replace(text.find(from), from.size(), to));
    return folder;
  }

  testing::AssertionResult Refused(const fs::path& folder, Code code, std::string_view cause) {
    return Fails([&] { Load(folder); }, code, cause);
  }

  TempFolder scratch;
  ScopedEnv home{"CARET_HOME", scratch.path().c_str()};
  Progress progress;
  const nlohmann::json expected = ReadJsonFile(Fixture("expected.json"));
  const std::vector<std::string> texts = expected["texts"];
};

using WordPieceTest = EmbeddingTest;

TEST_F(WordPieceTest, AgreesWithTheReference) {
  for (const char* name : kModels) {
    const EmbeddingModel model = Load(Fixture(name));
    for (size_t i = 0; i < texts.size(); ++i) {
      EXPECT_EQ(model.TokenizeWhole("", texts[i]), expected[name]["tokens"][i].get<Tokens>())
          << name << ": " << texts[i];
    }
  }
}

TEST_F(WordPieceTest, ASpecialTokensNameStaysText) {
  const EmbeddingModel model = Load(Fixture("bert-cls"));
  EXPECT_EQ(model.Tokenize("", "a[SEP]b"), model.Tokenize("", "a [ SEP ] b"));
}

TEST_F(WordPieceTest, BytesThatAreNotUtf8AreDropped) {
  const EmbeddingModel model = Load(Fixture("static"));
  EXPECT_EQ(model.Tokenize("", "re\xE9try \xF0\x9F the\xC3"), model.Tokenize("", "retry the"));
}

TEST_F(WordPieceTest, HugeRunsOfOneCharacterAreNoTrouble) {
  const EmbeddingModel model = Load(Fixture("static-mapped"));
  for (const auto& [c, count] : {std::pair('Z', 1), {'\n', 0}, {'\xCC', 0}, {'(', 200'000}}) {
    EXPECT_EQ(std::ssize(model.TokenizeWhole("", std::string(200'000, c))), count);
  }
}

TEST_F(WordPieceTest, ACutTextBeginsAsTheWholeOneDoes) {
  const EmbeddingModel model = Load(Fixture("bert-mean"));
  std::mt19937 generator(1);
  for (int round = 0; round < 200; ++round) {
    std::string text;
    for (size_t count = generator() % 200; count > 0; --count) {
      const std::string& from = texts[1 + generator() % 8];
      text += from.substr(generator() % from.size(), generator() % 60);
    }
    Tokens whole = model.TokenizeWhole("", text);
    if (whole.size() > 300) whole.erase(whole.begin() + 299, whole.end() - 1);
    ASSERT_EQ(model.Tokenize("", text), whole) << round;
  }
}

TEST_F(EmbeddingTest, AgreesWithTheReference) {
  for (const std::string_view isa : SupportedIsas()) {
    const ScopedEnv chosen("CARET_ISA", std::string(isa).c_str());
    for (const char* name : kModels) {
      const EmbeddingModel exact = Load(Fixture(name));
      const EmbeddingModel quantized = Load(Fixture(name), Quantization::kQ8_0);
      for (size_t i = 0; i < texts.size(); ++i) {
        SCOPED_TRACE(fmt::format("{} {} {}", isa, name, i));
        const Tokens tokens = exact.Tokenize("", texts[i]);
        EXPECT_LT(Distance(Embed(exact, {tokens}), expected[name]["vectors"][i]), 1e-3);
        EXPECT_LT(Distance(Embed(quantized, {tokens}), expected[name]["vectors"][i]), 0.05);
      }
    }
  }
}

TEST_F(EmbeddingTest, UsesTheModelsPrompts) {
  const EmbeddingModel model = Load(Fixture("bert-mean"));
  for (const auto& [use, prompt] :
       {std::pair("query", model.prompts().query), {"passage", model.prompts().passage}}) {
    const Floats vector = Embed(model, {model.Tokenize(prompt, texts[1])});
    EXPECT_LT(Distance(vector, expected["bert-mean"][use][0]), 1e-3);
  }
  EXPECT_EQ(Load(Copy("bert-cls", "e5-small-v2")).prompts().passage, "passage: ");
  EXPECT_EQ(Load(Copy("bert-cls", "base5")).prompts().passage, "");
}

TEST_F(EmbeddingTest, AVectorIgnoresItsBatch) {
  std::mt19937 generator(1);
  for (const char* name : kModels) {
    for (const Quantization quantization : {Quantization::kNone, Quantization::kQ8_0}) {
      const EmbeddingModel model = Load(Fixture(name), quantization);
      std::vector<Tokens> inputs(20);
      Floats alone;
      for (Tokens& input : inputs) {
        input.resize(generator() % model.max_tokens() >> generator() % 4);
        for (Token& token : input)
          token = static_cast<Token>(generator() % model.vocabulary_size());
        for (const float value : Embed(model, {input})) alone.push_back(value);
      }
      EXPECT_EQ(Embed(model, inputs), alone) << name;
    }
  }
}

TEST_F(EmbeddingTest, Stops) {
  std::stop_source source;
  source.request_stop();
  const std::vector<Tokens> inputs = {{5}};
  Floats vector(64);
  for (const char* name : kModels) {
    const auto embed = [&] {
      Load(Fixture(name)).Embed(inputs, vector.data(), source.get_token());
    };
    EXPECT_TRUE(Fails(embed, Code::kInterrupted, "stopped"));
  }
}

TEST_F(EmbeddingTest, IdentityFollowsWhatMovesTheVectors) {
  const std::string own = Load(Fixture("bert-cls")).identity();
  EXPECT_EQ(Load(Fixture("bert-cls")).identity(), own);
  EXPECT_EQ(Load(Changed("bert-cls", "tokenizer.json", "{", "\xEF\xBB\xBF{\r\n")).identity(), own);
  EXPECT_NE(Load(Fixture("bert-cls"), Quantization::kQ8_0).identity(), own);
  EXPECT_NE(Load(Changed("bert-cls", "tokenizer.json", "retry", "tries")).identity(), own);
  EXPECT_NE(Load(Changed("bert-cls", "sentence_bert_config.json", "64", "63")).identity(), own);

  const fs::path folder = Copy("bert-cls");
  EXPECT_EQ(Load(folder).identity(), own);
  std::string weights = ReadFile(folder / "model.safetensors");
  weights[weights.size() / 4 * 2] ^= 1;
  scratch.Write(folder / "model.safetensors", weights);
  EXPECT_NE(Load(folder).identity(), own);
}

TEST_F(EmbeddingTest, RefusesWhatItWouldGetWrong) {
  const auto refused = [&](const char* file, const char* from, const char* to, const char* cause) {
    return Refused(Changed("bert-mean", file, from, to), Code::kUnsupported, cause);
  };
  EXPECT_TRUE(refused("config.json", R"("bert")", R"("mpnet")", "of the type 'mpnet'"));
  EXPECT_TRUE(refused("config.json", "BertModel", "BertForSequenceClassification", "reranker"));
  EXPECT_TRUE(refused("config.json", R"("gelu")", R"("relu")", "hidden_act 'relu'"));
  EXPECT_TRUE(refused("config.json", R"(layers": 2)", R"(layers": 1)", "has no place"));
  EXPECT_TRUE(refused("modules.json", "pooling.Pooling", "dense.Dense", "a 'Dense' module"));
  EXPECT_TRUE(refused("1_Pooling/config.json", R"("mean")", R"("max")", "the pooling 'max'"));
  EXPECT_TRUE(refused("1_Pooling/config.json", "true", "false", "leaves out the prompt"));
  EXPECT_TRUE(refused("tokenizer.json", "BertNormalizer", "NFKC", "normalizer 'NFKC'"));
  EXPECT_TRUE(refused("tokenizer.json", "BertPreTokenizer", "Metaspace", "'Metaspace'"));
  EXPECT_TRUE(Refused(Changed("static", "tokenizer.json", R"(model":{"type":"WordPiece)",
                              R"(model":{"type":"Unigram)"),
                      Code::kUnsupported, "'Unigram'"));
}

TEST_F(EmbeddingTest, TheTwoKindsOfModelAreNotMistaken) {
  EXPECT_TRUE(Refused("tests/fixtures/models/qwen2", Code::kUnsupported, "is a language model"));
  EXPECT_TRUE(Refused("tests/fixtures/models/qwen2.gguf", Code::kUnsupported, "is a file"));
  for (const char* name : kModels) {
    EXPECT_TRUE(Fails([&] { LoadWeights(Fixture(name), Quantization::kNone, progress); },
                      Code::kUnsupported, "is an embedding model"));
  }
}

TEST_F(EmbeddingTest, NamesTheDamage) {
  const auto damaged = [&](const char* model, const char* file, const char* from, const char* to,
                           const char* cause) {
    return Refused(Changed(model, file, from, to), Code::kBadModel, cause);
  };
  EXPECT_TRUE(damaged("bert-cls", "config.json", R"(_size": 40)", R"(_size": 0)", "hidden_size"));
  EXPECT_TRUE(damaged("bert-cls", "config.json", R"(_size": 40)", R"(_size": "")", "wrong type"));
  EXPECT_TRUE(damaged("bert-cls", "config.json", R"(heads": 1)", R"(heads": 3)", "evenly"));
  EXPECT_TRUE(damaged("bert-cls", "sentence_bert_config.json", "64", "2", "no room"));
  EXPECT_TRUE(damaged("bert-cls", "modules.json", "1_Pooling", "../x", "not inside"));
  EXPECT_TRUE(damaged("static", "tokenizer.json", R"("a":5)", R"("a":5000)", "the weights only"));
  EXPECT_TRUE(damaged("static", "tokenizer.json", R"("a":5)", R"("a":-5)", "a token's id"));
  EXPECT_TRUE(damaged("static", "model.safetensors", ",19]", ", 0]", "zero dimension"));
  EXPECT_TRUE(damaged("static-mapped", "model.safetensors", "[20,8]", "[21,8]", "does not fit"));
  EXPECT_TRUE(damaged("static-mapped", "model.safetensors", "[20,8]", "[5,32]", "names row"));

  const fs::path folder = Copy("static");
  std::string weights = ReadFile(folder / "model.safetensors");
  scratch.Write(folder / "model.safetensors", weights.replace(weights.size() - 2, 2, "\xFF\xFF"));
  const auto embed_last = [&] {
    const EmbeddingModel model = Load(folder);
    Embed(model, {{model.vocabulary_size() - 1}});
  };
  EXPECT_TRUE(Fails(embed_last, Code::kBadModel, "not finite"));
  scratch.Write(folder / "model.safetensors", "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_TRUE(Refused(folder, Code::kBadModel, "LFS"));
}

TEST_F(EmbeddingTest, AnyFileCutShortIsRefused) {
  for (const char* name : {"bert-cls", "static-mapped"}) {
    const fs::path folder = Copy(name);
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (!entry.is_regular_file()) continue;
      const std::string whole = ReadFile(entry.path());
      for (size_t size = whole.size() - 2; size > 0; size -= 1 + size / 50) {
        fs::resize_file(entry.path(), size);
        ASSERT_TRUE(Refused(folder, Code::kBadModel, entry.path().filename().native())) << size;
      }
      scratch.Write(entry.path(), whole);
    }
  }
}

}  // namespace
}  // namespace caret
