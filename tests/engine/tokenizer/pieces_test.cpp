// SentencePiece. The fixtures come from tests/fixtures/make_pieces.py.

#include <ctime>
#include <nlohmann/json.hpp>
#include <random>

#include "base/file.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/support.h"

namespace caret {
namespace {

using Json = nlohmann::json;

const std::filesystem::path kPieces = "tests/fixtures/vocabularies/pieces";

std::vector<std::unique_ptr<Tokenizer>> InEveryForm() {
  Json legacy = Json::parse(ReadFile(kPieces / "tokenizer.json"));
  legacy["pre_tokenizer"] = nullptr;
  legacy["normalizer"] = Json::parse(R"({"type": "Sequence", "normalizers": [
      {"type": "Prepend", "prepend": "▁"},
      {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]})");
  const TempFolder folder;
  folder.Write("tokenizer.json", legacy.dump());
  std::vector<std::unique_ptr<Tokenizer>> forms;
  for (const auto& model : {kPieces, std::filesystem::path(kPieces) += ".gguf", folder.path()}) {
    forms.push_back(Tokenizer::Load(model));
  }
  return forms;
}

TEST(Pieces, AgreeWithSentencePiece) {
  const Json recorded = Json::parse(ReadFile(kPieces.native() + ".json"));
  ASSERT_GT(recorded["texts"].size(), 40);
  for (const auto& tokenizer : InEveryForm()) {
    EXPECT_EQ(tokenizer->start_token(), tokenizer->Find("<s>"));
    for (size_t i = 0; i < recorded["texts"].size(); ++i) {
      const std::string text = recorded["texts"][i];
      EXPECT_EQ(tokenizer->Encode(std::string(tokenizer->text_start()) + text),
                recorded["tokens"][i].get<std::vector<Token>>())
          << text;
    }
  }
}

// SentencePiece itself would turn its mark into a space, and so change a file that has one.
TEST(PiecesProperty, AnyTextComesBackAndMakesNoControlToken) {
  const std::vector<std::string> scraps = {"▁", " ",    "</s>", "<s>",  "<0x41>",
                                           "é", "\xC3", "🦀",   "item", "\n"};
  std::mt19937 random(2);
  for (const auto& tokenizer : InEveryForm()) {
    for (int round = 0; round < 200; ++round) {
      std::string text;
      for (int i = 0; i < 8; ++i) text += scraps[random() % scraps.size()];
      std::string spelled;
      for (const Token token : tokenizer->Encode(text)) spelled += tokenizer->Bytes(token);
      ASSERT_EQ(spelled, text);
    }
  }
}

TEST(Pieces, ALongRunOfSpacesTakesLinearTime) {
  const auto tokenizer = Tokenizer::Load(kPieces.native() + ".gguf");
  const std::clock_t start = std::clock();
  EXPECT_LT(tokenizer->Encode(std::string(200'000, ' ')).size(), 100'001);
  EXPECT_LT(std::clock() - start, 10 * CLOCKS_PER_SEC);
}

}  // namespace
}  // namespace caret
