#include "engine/embedding/bert_weights.h"

#include "engine/weights/json_settings.h"
#include "engine/weights/packed_cache.h"

namespace caret {
namespace {

// Several times those of the largest published encoders.
constexpr int kMaxHiddenSize = 1 << 13;
constexpr int kMaxFfnSize = 1 << 15;
constexpr int kMaxHeads = 256;
constexpr std::string_view kWords = "embeddings.word_embeddings";

class BertAssembler {
 public:
  BertAssembler(TensorTable& tensors, BertWeights& weights, Quantization quantization)
      : tensors_(tensors), weights_(weights), quantization_(quantization) {
    // A model that was saved with a head keeps the encoder under this name.
    if (tensors.Has(fmt::format("bert.{}.weight", kWords))) root_ = "bert.";
  }

  void Take(int layer_count, int positions) {
    const int hidden = weights_.hidden_size;
    prefix_ = root_;
    weights_.words = Table(kWords);
    weights_.segments = Table("embeddings.token_type_embeddings");
    weights_.positions =
        tensors_.TakeMatrix(Name("embeddings.position_embeddings", "weight"), positions, hidden);
    weights_.embedding_norm = TakeNorm("embeddings.LayerNorm");
    weights_.layers.resize(layer_count);
    for (int i = 0; i < layer_count; ++i) {
      BertWeights::Layer& layer = weights_.layers[i];
      prefix_ = fmt::format("{}encoder.layer.{}.", root_, i);
      TakeDense(layer.query, "attention.self.query", hidden, hidden);
      TakeDense(layer.key, "attention.self.key", hidden, hidden);
      TakeDense(layer.value, "attention.self.value", hidden, hidden);
      TakeDense(layer.attention_output, "attention.output.dense", hidden, hidden);
      TakeDense(layer.up, "intermediate.dense", weights_.ffn_size, hidden);
      TakeDense(layer.down, "output.dense", hidden, weights_.ffn_size);
      layer.attention_norm = TakeNorm("attention.output.LayerNorm");
      layer.output_norm = TakeNorm("output.LayerNorm");
    }
  }

  // The heads that were used in training take no part in an embedding.
  void RefuseUnknownTensors() {
    while (const std::optional<std::string> name = tensors_.AnyLeft()) {
      if (!name->starts_with(root_ + "pooler.") && !name->starts_with("cls.") &&
          !name->ends_with("_ids")) {
        throw Error(Code::kUnsupported,
                    "{} has no place in a BERT model of {} layers. Leaving it out could give wrong "
                    "vectors.",
                    tensors_.Describe(*name), weights_.layers.size());
      }
      tensors_.Discard(*name);
    }
  }

  void Pack(Progress& progress) {
    const std::shared_ptr<const std::byte> packed = PackOrReuse(tensors_.files(), jobs_, progress);
    PlacePacked(jobs_, targets_, packed.get());
    weights_.storage = packed;
  }

 private:
  std::string Name(std::string_view part, std::string_view kind) const {
    return fmt::format("{}{}.{}", prefix_, part, kind);
  }

  TensorView Table(std::string_view part) {
    const std::string name = Name(part, "weight");
    return tensors_.TakeMatrix(name, tensors_.RowCount(name, kMaxVocabulary), weights_.hidden_size);
  }

  BertWeights::Norm TakeNorm(std::string_view part) {
    const bool is_old = tensors_.Has(Name(part, "gamma"));
    return {tensors_.TakeVector(Name(part, is_old ? "gamma" : "weight"), weights_.hidden_size),
            tensors_.TakeVector(Name(part, is_old ? "beta" : "bias"), weights_.hidden_size)};
  }

  void TakeDense(BertWeights::Dense& dense, std::string_view part, int rows, int columns) {
    const TensorView source = tensors_.TakeMatrix(Name(part, "weight"), rows, columns);
    jobs_.push_back(
        {source, quantization_ == Quantization::kQ8_0 ? WeightType::kQ8_0 : source.type});
    targets_.push_back(&dense.matrix);
    dense.bias = tensors_.TakeVector(Name(part, "bias"), rows);
    dense.bias.resize(PadToStrip(rows));
  }

  TensorTable& tensors_;
  BertWeights& weights_;
  Quantization quantization_;
  std::string root_;
  std::string prefix_;  // Of the part being taken.
  std::vector<PackJob> jobs_;
  std::vector<PackedMatrix*> targets_;  // One a job.
};

}  // namespace

BertWeights LoadBertWeights(const std::filesystem::path& folder, TensorTable& tensors,
                            Quantization quantization, Progress& progress) {
  const JsonSettings config = JsonSettings::Read(folder / "config.json");
  BertWeights weights{.hidden_size = config.Count("hidden_size", kMaxHiddenSize),
                      .ffn_size = config.Count("intermediate_size", kMaxFfnSize),
                      .heads = config.Count("num_attention_heads", kMaxHeads),
                      .epsilon = static_cast<float>(config.Positive("layer_norm_eps", 1e-12))};
  if (weights.hidden_size % weights.heads != 0) {
    throw Error(Code::kBadModel, "{}: {} attention heads cannot share a hidden size of {} evenly.",
                config.file().native(), weights.heads, weights.hidden_size);
  }
  BertAssembler assembler(tensors, weights, quantization);
  assembler.Take(config.Count("num_hidden_layers", kMaxLayers),
                 config.Count("max_position_embeddings", kMaxVocabulary));
  assembler.RefuseUnknownTensors();
  assembler.Pack(progress);
  return weights;
}

}  // namespace caret
