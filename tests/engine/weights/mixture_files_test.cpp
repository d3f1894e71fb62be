// What a mixture's files may get wrong, YaRN's settings, and folders in MXFP8.

#include "base/file.h"
#include "base/folder.h"
#include "engine/weights/model_files.h"
#include "engine/weights/mxfp8_folder.h"
#include "engine/weights/yarn.h"

namespace caret {
namespace {

using MixtureFiles = ModelTest;
using MxFp8Folder = ModelTest;

// The names must be of one length.
void RenameTensor(const std::filesystem::path& file, std::string_view from, std::string_view to) {
  Overwrite(file, ReadFile(file).find(from), to);
}

TEST_F(MixtureFiles, EveryArrangementGivesTheSameWeights) {
  for (const std::string name : {"qwen3moe", "qwen2moe", "granitemoe", "mixtral"}) {
    EXPECT_EQ(AllValues(Load(ModelFixture(name))), AllValues(Load(ModelFixture(name + ".gguf"))));
  }
  EXPECT_EQ(AllValues(Load(ModelFixture("qwen3moe-fused"))),
            AllValues(Load(ModelFixture("qwen3moe"))));
}

TEST_F(MixtureFiles, BadCountsAreNamed) {
  for (const auto& [patch, cause] : std::map<std::string, std::string>{
           {R"({"num_experts_per_tok": 5})",
            "use 5 experts ('num_experts_per_tok'), but there are only 4"},
           {R"({"num_experts_per_tok": 0})", "'num_experts_per_tok' is 0"},
           {R"({"num_experts_per_tok": null})", "'num_experts_per_tok' is missing"},
           {R"({"num_local_experts": 100000})", "it must be from 1 to 1024"},
           {R"({"num_local_experts": 5})",
            "has the shape [4 x 64], but the model's settings call for [5 x 64]"},
           {R"({"intermediate_size": 16})", "call for [4 x 32 x 64]"},
           {R"({"residual_multiplier": 0})", "'residual_multiplier' is 0"},
           {R"({"logits_scaling": 1e30})", "'logits_scaling' is 1e+30"}}) {
    EXPECT_TRUE(Refused(Copy("granitemoe", patch), Code::kBadModel, cause));
  }
  GgufSketch sketch;
  sketch.keys["llama.expert_count"] = GgufInteger(2);
  sketch.keys["llama.expert_used_count"] = GgufInteger(3);
  EXPECT_TRUE(Refused(Write(sketch), Code::kBadModel, "but there are only 2"));
}

TEST_F(MixtureFiles, AMissingTensorIsNamed) {
  for (const auto& [model, tensor] : std::vector<std::pair<std::string, std::string>>{
           {"mixtral", "model.layers.1.block_sparse_moe.experts.2.w3.weight"},
           {"mixtral", "model.layers.0.block_sparse_moe.experts.0.w1.weight"},
           {"granitemoe", "model.layers.1.block_sparse_moe.router.layer.weight"},
           {"qwen2moe", "model.layers.2.mlp.shared_expert.up_proj.weight"},
           {"qwen3moe.gguf", "blk.1.ffn_down_exps.weight"},
           {"mixtral.gguf", "blk.0.ffn_up.3.weight"}}) {
    const std::filesystem::path copy = Copy(model);
    RenameTensor(is_directory(copy) ? copy / "model.safetensors" : copy, tensor, "X");
    EXPECT_TRUE(Refused(copy, Code::kBadModel, "'" + tensor + "' is missing"));
  }
}

TEST_F(MixtureFiles, RoutersAreNeverQuantized) {
  const LayerWeights layer = Load(ModelFixture("qwen2moe"), Quantization::kQ8_0).layers[0];
  EXPECT_EQ(layer.router.type, WeightType::kBF16);
  EXPECT_EQ(layer.shared_router.type, WeightType::kBF16);
  EXPECT_EQ(layer.experts.back().down.type, WeightType::kQ8_0);
}

TEST_F(MixtureFiles, MixtralsWindowBecomesItsContext) {
  EXPECT_EQ(Load(Copy("mixtral", R"({"sliding_window": 100})")).config.context_length, 100);
}

TEST_F(MixtureFiles, AskingForYarnIsLikeAConfigThatHasIt) {
  const ModelConfig given = Load(ModelFixture("qwen3moe")).config;
  ModelConfig asked = Load(Copy("qwen3moe", R"({"max_position_embeddings": 512,
                                  "rope_parameters": {"rope_type": "default"}})"))
                          .config;
  EXPECT_NE(asked.rope_frequencies, given.rope_frequencies);
  StretchContext(8, asked);
  EXPECT_EQ(asked.rope_frequencies, given.rope_frequencies);
  EXPECT_EQ(asked.attention_scale, given.attention_scale);
  EXPECT_EQ(asked.context_length, 4096);
  EXPECT_TRUE(Fails([&] { StretchContext(2, asked); }, Code::kBadInput, "stretched already"));
  EXPECT_TRUE(Refused(Copy("qwen3moe", R"({"rope_parameters": {"factor": 0.5}})"), Code::kBadModel,
                      "config.json: YaRN cannot work with a factor of 0.5"));
}

TEST_F(MxFp8Folder, HoldsWhatQuantizingOnTheWayInGives) {
  for (const std::string name : {"llama", "qwen2moe", "granitemoe", "qwen3moe-fused"}) {
    const std::filesystem::path target = folder.path() / "new" / name;
    WriteMxFp8Folder(ModelFixture(name), target, progress);
    const Weights stored = Load(target, Quantization::kQ8_0);
    EXPECT_EQ(AllValues(stored), AllValues(Load(ModelFixture(name), Quantization::kMXFP8))) << name;
    EXPECT_EQ(stored.layers[0].query.type,
              name == "qwen2moe" ? WeightType::kQ8_0 : WeightType::kMXFP8);
    EXPECT_EQ(ReadFile(target / "tokenizer.json"), ReadFile(ModelFixture(name) / "tokenizer.json"));
  }
}

TEST_F(MxFp8Folder, FillsAnEmptyFolderAndDoesNotReplaceIt) {
  const std::filesystem::path target = folder.path() / "empty";
  CreatePrivateFolder(target);
  WriteMxFp8Folder(ModelFixture("mixtral"), target, progress);
  EXPECT_EQ(status(target).permissions(), std::filesystem::perms::owner_all);
  EXPECT_EQ(ListFolder(target).size(), ListFolder(ModelFixture("mixtral-mxfp8")).size());
}

TEST_F(MxFp8Folder, OfTheFirstVersionStillLoads) {
  EXPECT_EQ(AllValues(Load(ModelFixture("mixtral-mxfp8"), Quantization::kQ8_0)),
            AllValues(Load(ModelFixture("mixtral"), Quantization::kMXFP8)));
  EXPECT_TRUE(Refused(Copy("mixtral-mxfp8", R"({"quantization_config": {"caret_format": 2}})"),
                      Code::kUnsupported, "a newer Caret"));
}

TEST_F(MxFp8Folder, LeavesNothingBehindWhenItRefuses) {
  const std::filesystem::path out = folder.path() / "out";
  folder.Write("out/taken/notes.txt", "mine");
  const auto refused = [&](const std::filesystem::path& source, const char* target, Code code,
                           std::string_view cause) {
    return Fails([&] { WriteMxFp8Folder(source, out / target, progress); }, code, cause);
  };
  EXPECT_TRUE(refused(ModelFixture("mixtral"), "taken", Code::kBadInput, "is there already"));
  EXPECT_TRUE(refused(ModelFixture("mixtral.gguf"), "a", Code::kBadInput, "GGUF has no MXFP8"));
  EXPECT_TRUE(refused(ModelFixture("mixtral-mxfp8"), "b", Code::kBadInput, "quantized already"));
  const std::filesystem::path damaged = Copy("mixtral");
  Overwrite(damaged / "model.safetensors", 90'000, "\xFF\xFF");
  EXPECT_TRUE(refused(damaged, "c", Code::kBadModel, "not finite"));
  EXPECT_EQ(ListFolder(out), std::vector{out / "taken"});
  EXPECT_EQ(ReadFile(out / "taken/notes.txt"), "mine");
}

}  // namespace
}  // namespace caret
