// What LoadWeights() makes of settings and tensors.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "base/os/machine.h"
#include "base/units.h"
#include "engine/files/gguf_tensors.h"
#include "engine/weights/model_files.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using LoadedWeights = ModelTest;

void ExpectClose(const std::vector<float>& actual, const std::vector<float>& expected,
                 float tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) ASSERT_NEAR(actual[i], expected[i], tolerance) << i;
}

constexpr int kSampleRows = 3;
constexpr int kSampleColumns = 512;

TensorView TakeSample(TensorTable& samples, const std::string& name) {
  return samples.TakeMatrix(name, kSampleRows, kSampleColumns);
}

TensorTable Samples() {
  return ListTensors(std::make_shared<const Gguf>(ModelFixture("formats.gguf")));
}

TEST(NumberFormat, PackingKeepsTheValuesThatTheGgufPackageReads) {
  TensorTable samples = Samples();
  for (const WeightFormat& format : WeightFormats()) {
    if (!format.gguf_id) continue;
    const TensorView blocks = TakeSample(samples, std::string(format.name));
    const TensorView values = TakeSample(samples, std::string(format.name) + ".values");
    ASSERT_EQ(blocks.type, format.type);
    std::array<const std::byte*, kStripRows> rows{};
    for (int row = 0; row < kStripRows; ++row) rows[row] = blocks.Row(row % kSampleRows);
    alignas(64) std::array<std::byte, sizeof(float) * kStripRows * kSampleColumns> strip{};
    PackStrip(format.type, rows, kSampleColumns, strip.data());

    for (int row = 0; row < kStripRows; ++row) {
      std::vector<float> actual(kSampleColumns);
      std::vector<float> expected(kSampleColumns);
      UnpackRow({format.type, kStripRows, kSampleColumns, strip.data()}, row, actual.data());
      std::memcpy(expected.data(), values.Row(row % kSampleRows), sizeof(float) * kSampleColumns);
      ASSERT_EQ(actual, expected) << format.name << ", row " << row;
    }
  }
}

TEST(NumberFormat, QuantizesAsTheGgufPackageDoes) {
  TensorTable samples = Samples();
  std::vector<float> values(size_t{kSampleRows} * kSampleColumns);
  WidenFloats(WeightType::kF32, TakeSample(samples, "F32").bytes.data(), values);
  const auto expected = TakeSample(samples, "F32.quantized").bytes;
  std::vector<std::byte> actual(expected.size());
  QuantizeQ8_0(values, actual.data());
  EXPECT_TRUE(std::ranges::equal(actual, expected));
}

TEST_F(LoadedWeights, AreTheSameFromAFolderAndFromGguf) {
  for (const auto& [name, gguf] : {std::pair{"llama", "llama-00001-of-00003.gguf"},
                                   {"qwen2", "qwen2.gguf"},
                                   {"qwen3", "qwen3.gguf"}}) {
    SCOPED_TRACE(name);
    const Weights a = Load(ModelFixture(name));
    const Weights b = Load(ModelFixture(gguf));
    EXPECT_EQ(a.config.architecture, name);
    EXPECT_EQ(b.config.architecture, name);
    ExpectClose(AllValues(a), AllValues(b), 0);
    ExpectClose(a.config.rope_frequencies, b.config.rope_frequencies, 1e-7F);
  }
}

TEST_F(LoadedWeights, AreQuantizedOnlyFromSafetensors) {
  const Weights quantized = Load(ModelFixture("qwen2"), Quantization::kQ8_0);
  EXPECT_EQ(quantized.layers[0].dense.down.type, WeightType::kQ8_0);
  ExpectClose(AllValues(quantized), AllValues(Load(ModelFixture("qwen2"))), 0.005F);
  EXPECT_EQ(Load(ModelFixture("llama")).embedding.type, WeightType::kBF16);
  EXPECT_EQ(Load(ModelFixture("qwen3.gguf"), Quantization::kQ8_0).embedding.type, WeightType::kF16);
}

TEST_F(LoadedWeights, LieInTheOrderThatAPassReadsThem) {
  const Weights weights = Load(ModelFixture("llama"));
  std::vector<const std::byte*> starts;
  for (const LayerWeights& l : weights.layers) {
    starts.insert(starts.end(), {l.query.data, l.key.data, l.value.data, l.attention_output.data,
                                 l.dense.gate.data, l.dense.up.data, l.dense.down.data});
  }
  starts.push_back(weights.output.data);
  EXPECT_TRUE(std::ranges::is_sorted(starts));
}

TEST_F(LoadedWeights, HoldATiedMatrixOnceHoweverItWasSaved) {
  const std::string output = R"("lm_head.weight":
      {"dtype": "F32", "shape": [3, 2], "data_offsets": [0, 24]})";
  for (const std::string& patch :
       {std::string(), output, output + R"(, "model.embed_tokens.weight": null)"}) {
    const Weights weights = Load(WriteFolder("{" + patch + "}"));
    EXPECT_EQ(weights.output.data, weights.embedding.data);
    EXPECT_EQ(weights.config.vocab_size, 3);
  }
  EXPECT_TRUE(Refused(Copy("qwen2", R"({"tie_word_embeddings": false})"), Code::kBadModel,
                      "'lm_head.weight' is missing"));
}

TEST_F(LoadedWeights, ReadRopeSettingsInTheOlderSpelling) {
  const auto rope = [&](const std::string& scaling) {
    const auto patch = R"({"rope_parameters": null, "rope_theta": 500, "rope_scaling": )" + scaling;
    return Load(Copy("llama", patch + "}")).config.rope_frequencies;
  };
  EXPECT_EQ(rope(R"({"rope_type": "llama3", "factor": 8, "low_freq_factor": 1,
                     "high_freq_factor": 4, "original_max_position_embeddings": 64})"),
            Load(ModelFixture("llama")).config.rope_frequencies);
  EXPECT_FLOAT_EQ(rope("null")[4], 1 / std::sqrt(500.0F));
  EXPECT_FLOAT_EQ(rope(R"({"type": "linear", "factor": 4})")[4], 0.25F / std::sqrt(500.0F));
  EXPECT_EQ(rope(R"({"type": "dynamic", "factor": 4})"), rope("null"));
}

TEST_F(LoadedWeights, AllowAWindowThatNoLayerUses) {
  for (const char* patch : {
           R"({"sliding_window": 32, "layer_types": null, "max_window_layers": 1})",
           R"({"sliding_window": 32, "layer_types": null, "use_sliding_window": true})",
           R"({"sliding_window": 4096, "layer_types": ["sliding_attention", "full_attention"]})",
       }) {
    EXPECT_EQ(Load(Copy("qwen2", patch)).layers.size(), 2) << patch;
  }
}

TEST_F(LoadedWeights, RefuseAConfigThatWouldGiveWrongAnswers) {
  const std::map<std::string, std::string> cases = {
      {R"({"model_type": "gemma3"})", "'gemma3' is not supported. These work: llama, qwen2, qwen3"},
      {R"({"model_type": "\u001b[2J"})", "'?[2J'"},
      {R"({"model_type": "phi3"})", "ollama:"},
      {R"({"rope_scaling": {"type": "longrope", "factor": 4}})", "'longrope' rope scaling"},
      {R"({"rope_parameters": {"rope_type": "longrope"}})", "'longrope' rope scaling"},
      {R"({"partial_rotary_factor": 0.5})", "partial rotary"},
      {R"({"rope_parameters": {"partial_rotary_factor": 0.5}})", "partial rotary"},
      {R"({"hidden_act": "gelu"})", "activation 'gelu'"},
      {R"({"mlp_bias": true})", "mlp_bias"},
      {R"({"sliding_window": 32, "layer_types": ["full_attention", "sliding_attention"]})",
       "sliding-window"},
      {R"({"sliding_window": 32, "layer_types": null, "use_sliding_window": true,
           "max_window_layers": 1})",
       "sliding-window"},
      {R"({"quantization_config": {"quant_method": "awq"}})", "quantized with awq"},
      {R"({"quantization": {"bits": 4}})", "quantized with another tool"},
      {R"({"num_hidden_layers": 1})", "'model.layers.1.input_layernorm.weight'"},
  };
  for (const auto& [patch, message] : cases) {
    EXPECT_TRUE(Refused(Copy("qwen2", patch), Code::kUnsupported, message)) << patch;
  }
}

TEST_F(LoadedWeights, NameTheFaultOfAConfig) {
  const std::map<std::string, std::string> cases = {
      {R"({"model_type": null})", "no 'model_type'"},
      {R"({"hidden_size": null})", "'hidden_size' is missing"},
      {R"({"hidden_size": "40"})", "'hidden_size' has the wrong type"},
      {R"({"hidden_size": 48})", "has the shape [40], but the model's settings call for [48]"},
      {R"({"num_attention_heads": 0})", "'num_attention_heads' is 0"},
      {R"({"num_hidden_layers": 4294967298})", "'num_hidden_layers' is 4294967298"},
      {R"({"num_hidden_layers": 3})", "'model.layers.2.input_layernorm.weight' is missing"},
      {R"({"num_key_value_heads": 3})", "cannot share 3"},
      {R"({"head_dim": 5})", "must be even"},
      {R"({"rms_norm_eps": -1})", "'rms_norm_eps' is -1"},
      {R"({"rope_parameters": {"rope_theta": 1e-30}})", "rope settings give a frequency"},
      {R"({"rope_scaling": {"type": "linear"}})", "'factor' is missing"},
      {R"({"model_type": "qwen3", "head_dim": 10})", "q_norm.weight' is missing"},
  };
  for (const auto& [patch, message] : cases) {
    EXPECT_TRUE(Refused(Copy("qwen2", patch), Code::kBadModel, message)) << patch;
  }
}

TEST_F(LoadedWeights, RefuseGgufKeysThatAreWrongOrWouldGiveWrongAnswers) {
  const auto refused = [&](const char* key, const std::string& value, Code code, const char* text) {
    GgufSketch sketch;
    sketch.keys[key] = value;
    return Refused(Write(sketch), code, text);
  };
  EXPECT_TRUE(refused("general.architecture", GgufText("gpt2"), Code::kUnsupported, "ollama:"));
  EXPECT_TRUE(refused("general.type", GgufText("adapter"), Code::kUnsupported, "LoRA"));
  EXPECT_TRUE(
      refused("llama.rope.scaling.type", GgufText("longrope"), Code::kUnsupported, "longrope"));
  EXPECT_TRUE(refused("llama.rope.dimension_count", GgufInteger(1), Code::kUnsupported, "partial"));
  EXPECT_TRUE(refused("llama.expert_gating_func", GgufInteger(2), Code::kUnsupported, "softmax"));
  EXPECT_TRUE(
      refused("llama.attention.sliding_window", GgufInteger(8), Code::kUnsupported, "sliding"));
  EXPECT_TRUE(refused("llama.attention.value_length", GgufInteger(4), Code::kUnsupported, "sizes"));
  EXPECT_TRUE(refused("llama.block_count", GgufText("1"), Code::kBadModel,
                      "'llama.block_count' has the wrong type"));
  EXPECT_TRUE(refused("llama.embedding_length", GgufInteger(0), Code::kBadModel, "is 0"));
  EXPECT_TRUE(refused("llama.rope.freq_base", GgufFloat(NAN), Code::kBadModel, "finite"));
}

TEST_F(LoadedWeights, RefuseATensorThatTheyWouldLeaveOut) {
  GgufSketch sketch;
  sketch.tensors["blk.0.ffn_up.bias"].shape = {2};
  EXPECT_TRUE(Refused(Write(sketch), Code::kUnsupported, "'blk.0.ffn_up.bias'"));
  const fs::path with_rope_table = WriteFolder(R"({"model.layers.0.self_attn.rotary_emb.inv_freq":
      {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}})");
  EXPECT_EQ(Load(with_rope_table).layers.size(), 1);
}

TEST_F(LoadedWeights, RefuseANormThatIsNotFiniteOrIsQuantized) {
  for (const float value : {NAN, INFINITY}) {
    GgufSketch sketch;
    sketch.data.replace(0, sizeof value, RawBytes(value));
    EXPECT_TRUE(Refused(Write(sketch), Code::kBadModel, "attn_norm.weight' holds a number that"));
  }
  GgufSketch sketch(32);
  sketch.tensors["output_norm.weight"].type_id = FormatOf(WeightType::kQ8_0).gguf_id.value();
  EXPECT_TRUE(Refused(Write(sketch), Code::kUnsupported, "must be F32, F16 or BF16"));
}

TEST_F(LoadedWeights, RefuseAModelLargerThanMemoryBeforePackingIt) {
  // Each layer reads the same 64 MB, which is a hole in the file.
  constexpr uint32_t kHidden = 1 << 10;
  constexpr uint32_t kFfn = 1 << 14;
  constexpr uint64_t kMatrixBytes = sizeof(float) * kHidden * kFfn;
  constexpr uint32_t kLayers = 1024;
  const auto scale = static_cast<uint32_t>(MemoryLimitBytes() / (3 * kMatrixBytes * kLayers) + 1);
  GgufSketch sketch(kHidden * scale);
  sketch.keys["llama.block_count"] = GgufInteger(kLayers);
  sketch.keys["llama.feed_forward_length"] = GgufInteger(kFfn);
  sketch.tensors["blk.0.ffn_gate.weight"].shape[0] = kFfn;
  sketch.tensors["blk.0.ffn_up.weight"].shape[0] = kFfn;
  sketch.tensors["blk.0.ffn_down.weight"].shape[1] = kFfn;
  for (const auto& [name, tensor] : std::map(sketch.tensors)) {
    for (uint32_t layer = 1; layer < kLayers && name.starts_with("blk.0."); ++layer) {
      sketch.tensors[fmt::format("blk.{}.{}", layer, name.substr(6))] = tensor;
    }
  }
  const fs::path path = Write(sketch);
  fs::resize_file(path, fs::file_size(path) + kMatrixBytes * scale);
  EXPECT_TRUE(Refused(
      path, Code::kOutOfMemory,
      "B of memory for its weights, and this machine allows " + FormatBytes(MemoryLimitBytes())));
  EXPECT_TRUE(progress.steps.empty());
}

}  // namespace
}  // namespace caret
