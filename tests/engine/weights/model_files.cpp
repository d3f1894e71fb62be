#include "engine/weights/model_files.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/file.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr uint64_t kVocabulary = 3;

std::string Counted(std::string_view text) {
  return RawBytes<uint64_t>(text.size()) + std::string(text);
}

std::string CountingFloats(uint64_t count) {
  std::string bytes;
  for (uint64_t i = 1; i <= count; ++i) bytes += RawBytes(static_cast<float>(i));
  return bytes;
}

}  // namespace

fs::path ModelFixture(std::string_view name) { return fs::path("tests/fixtures/models") / name; }

std::string GgufInteger(uint32_t value) { return RawBytes<uint32_t>(4) + RawBytes(value); }
std::string GgufFloat(float value) { return RawBytes<uint32_t>(6) + RawBytes(value); }
std::string GgufText(std::string_view value) { return RawBytes<uint32_t>(8) + Counted(value); }

GgufSketch::GgufSketch(uint32_t hidden)
    : keys{{"general.architecture", GgufText("llama")},
           {"llama.block_count", GgufInteger(1)},
           {"llama.context_length", GgufInteger(64)},
           {"llama.embedding_length", GgufInteger(hidden)},
           {"llama.feed_forward_length", GgufInteger(2)},
           {"llama.attention.head_count", GgufInteger(1)},
           {"llama.attention.key_length", GgufInteger(2)},
           {"llama.attention.layer_norm_rms_epsilon", GgufFloat(1e-5F)}},
      tensors{{"token_embd.weight", {{kVocabulary, hidden}}}},
      data(CountingFloats(kVocabulary * hidden)) {
  for (const std::string name : {"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"}) {
    tensors[name + ".weight"].shape = {hidden};
  }
  for (const std::string name : {"attn_q", "attn_k", "attn_v", "ffn_gate", "ffn_up"}) {
    tensors["blk.0." + name + ".weight"].shape = {2, hidden};
  }
  for (const std::string name : {"attn_output", "ffn_down"}) {
    tensors["blk.0." + name + ".weight"].shape = {hidden, 2};
  }
}

std::string GgufSketch::Bytes() const {
  std::string bytes = "GGUF" + RawBytes(version) + RawBytes<uint64_t>(tensors.size()) +
                      RawBytes<uint64_t>(keys.size());
  for (const auto& [key, value] : keys) bytes += Counted(key) + value;
  for (const auto& [name, tensor] : tensors) {
    bytes += Counted(name) + RawBytes<uint32_t>(tensor.shape.size());
    for (size_t i = tensor.shape.size(); i > 0; --i) bytes += RawBytes(tensor.shape[i - 1]);
    bytes += RawBytes(tensor.type_id) + RawBytes(tensor.offset);
  }
  bytes.resize((bytes.size() + 31) / 32 * 32);
  return bytes + data;
}

std::vector<float> AllValues(const Weights& weights) {
  std::vector<float> values = weights.output_norm;
  std::vector<PackedMatrix> matrices = {weights.embedding, weights.output};
  for (const LayerWeights& l : weights.layers) {
    matrices.insert(matrices.end(),
                    {l.query, l.key, l.value, l.attention_output, l.router, l.shared_router});
    for (const FeedForward& block : l.experts.empty() ? std::vector{l.dense} : l.experts) {
      matrices.insert(matrices.end(), {block.gate, block.up, block.down});
    }
    for (const auto& part : {l.attention_norm, l.ffn_norm, l.query_bias, l.key_bias, l.value_bias,
                             l.attention_output_bias, l.query_norm, l.key_norm}) {
      values.insert(values.end(), part.begin(), part.end());
    }
  }
  for (const PackedMatrix& matrix : matrices) {
    for (int row = 0; row < matrix.rows; ++row) {
      values.resize(values.size() + matrix.columns);
      UnpackRow(matrix, row, &values[values.size() - matrix.columns]);
    }
  }
  return values;
}

Weights ModelTest::Load(const fs::path& model, Quantization quantization) {
  progress = {};
  return LoadWeights(model, quantization, progress);
}

testing::AssertionResult ModelTest::Refused(const fs::path& model, Code code,
                                            std::string_view in_message) {
  return Fails([&] { Load(model); }, code, in_message);
}

fs::path ModelTest::Copy(std::string_view fixture, std::string_view config_patch) const {
  fs::path copy = folder.path() / fixture;
  fs::remove_all(copy);
  fs::copy(ModelFixture(fixture), copy);
  if (!config_patch.empty()) {
    json config = json::parse(ReadFile(copy / "config.json"));
    config.merge_patch(json::parse(config_patch));
    folder.Write(fs::path(fixture) / "config.json", config.dump());
  }
  return copy;
}

fs::path ModelTest::Write(const GgufSketch& sketch) const {
  return folder.Write("sketch.gguf", sketch.Bytes());
}

fs::path ModelTest::WriteFolder(std::string_view header_patch) const {
  folder.Write("sketch/config.json", R"({"model_type": "llama", "num_hidden_layers": 1,
      "hidden_size": 2, "intermediate_size": 2, "num_attention_heads": 1, "rms_norm_eps": 1e-5,
      "max_position_embeddings": 64, "tie_word_embeddings": true})");
  json header;
  const auto add = [&](const std::string& name, const std::vector<uint64_t>& shape) {
    const uint64_t bytes = shape.front() * (shape.size() == 2 ? shape.back() : 1) * sizeof(float);
    header["model." + name + ".weight"] = {
        {"dtype", "F32"}, {"shape", shape}, {"data_offsets", {0, bytes}}};
  };
  add("embed_tokens", {kVocabulary, 2});
  add("norm", {2});
  add("layers.0.input_layernorm", {2});
  add("layers.0.post_attention_layernorm", {2});
  for (const std::string name : {"q", "k", "v", "o"}) {
    add("layers.0.self_attn." + name + "_proj", {2, 2});
  }
  for (const std::string name : {"gate", "up", "down"}) {
    add("layers.0.mlp." + name + "_proj", {2, 2});
  }
  header.merge_patch(json::parse(header_patch));
  folder.Write("sketch/model.safetensors",
               Counted(header.dump()) + CountingFloats(kVocabulary * 2));
  return folder.path() / "sketch";
}

void Overwrite(const fs::path& path, size_t offset, std::string_view bytes) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(static_cast<std::streamoff>(offset));
  file << bytes;
}

}  // namespace caret
