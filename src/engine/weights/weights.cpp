#include "engine/weights/weights.h"

#include "base/error.h"
#include "base/os/machine.h"
#include "base/units.h"
#include "engine/files/excerpt.h"
#include "engine/weights/adapter.h"
#include "engine/weights/checkpoint.h"
#include "engine/weights/packed_cache.h"
#include "engine/weights/settings.h"
#include "kernels/mxfp8.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

// Takes each part of a model from its checkpoint. Vectors are copied at once. Matrices become
// jobs, in the order that a forward pass reads them, so that it walks through memory one way.
class Assembler {
 public:
  Assembler(Checkpoint& checkpoint, Quantization quantization, LoraAdapter* adapter = nullptr)
      : checkpoint_(checkpoint),
        tensors_(checkpoint.tensors),
        quantization_(quantization),
        adapter_(adapter) {}

  // `weights` must stay put until Place().
  void Take(Weights& weights) {
    const TensorNames& names = checkpoint_.names;
    ModelConfig& config = weights.config = checkpoint_.config;
    config.architecture = checkpoint_.architecture.name;
    config.vocab_size = tensors_.RowCount(Name(names.embedding, "weight"), kMaxVocabulary);
    weights.layers.resize(checkpoint_.layer_count);
    for (int i = 0; i < checkpoint_.layer_count; ++i) {
      prefix_ = fmt::format("{}{}.", names.layer, i);
      TakeAttention(weights.layers[i]);
      TakeFeedForward(weights.layers[i]);
    }
    prefix_.clear();
    weights.output_norm = Norm(names.output_norm, config.hidden_size);
    for (float& weight : weights.output_norm) weight *= checkpoint_.logit_scale;
    if (!checkpoint_.tied) {
      Matrix(weights.output, names.output, config.vocab_size, config.hidden_size);
    }
    Matrix(weights.embedding, names.embedding, config.vocab_size, config.hidden_size);
  }

  const std::vector<PackJob>& jobs() const { return jobs_; }

  // Points the matrices into the jobs' output.
  void Place(const std::byte* packed) const { PlacePacked(jobs_, targets_, packed); }

 private:
  void TakeAttention(LayerWeights& layer) {
    const TensorNames& names = checkpoint_.names;
    const ModelConfig& config = checkpoint_.config;
    const int hidden = config.hidden_size;
    const int queries = config.heads * config.head_size;
    const int keys = config.kv_heads * config.head_size;
    const int interleaved_rows = checkpoint_.interleaved ? config.head_size : 0;

    layer.attention_norm = Norm(names.attention_norm, hidden);
    Matrix(layer.query, names.query, queries, hidden, interleaved_rows);
    Matrix(layer.key, names.key, keys, hidden, interleaved_rows);
    Matrix(layer.value, names.value, keys, hidden);
    Matrix(layer.attention_output, names.attention_output, hidden, queries);
    if (checkpoint_.architecture.needs_qkv_bias || HasBias(names.query)) {
      layer.query_bias = Bias(names.query, queries, interleaved_rows);
      layer.key_bias = Bias(names.key, keys, interleaved_rows);
      layer.value_bias = Bias(names.value, keys);
    }
    if (HasBias(names.attention_output)) {
      layer.attention_output_bias = Bias(names.attention_output, hidden);
    }
    if (checkpoint_.architecture.head_norms) {
      layer.query_norm = Norm(names.query_norm, config.head_size);
      layer.key_norm = Norm(names.key_norm, config.head_size);
    }
  }

  void TakeFeedForward(LayerWeights& layer) {
    const TensorNames& names = checkpoint_.names;
    const ModelConfig& config = checkpoint_.config;
    layer.ffn_norm = Norm(names.ffn_norm, config.hidden_size);
    // Qwen lets some layers of a mixture be dense.
    if (config.experts.count > 0 && !tensors_.Has(Name(names.gate, "weight"))) {
      TakeMixture(layer);
      return;
    }
    Matrix(layer.dense.gate, names.gate, config.ffn_size, config.hidden_size);
    Matrix(layer.dense.up, names.up, config.ffn_size, config.hidden_size);
    Matrix(layer.dense.down, names.down, config.hidden_size, config.ffn_size);
  }

  // Routers keep their precision: they are small, and a small error in one changes a choice.
  void TakeMixture(LayerWeights& layer) {
    const TensorNames& names = checkpoint_.names;
    const ModelConfig& config = checkpoint_.config;
    const int hidden = config.hidden_size;
    const int shared = config.experts.shared_ffn_size;
    const ExpertNames& spelling = FindExpertNames(names.experts, prefix_, tensors_);
    Keep(layer.router,
         tensors_.TakeMatrix(prefix_ + std::string(spelling.router), config.experts.count, hidden));
    if (shared > 0) {
      Keep(layer.shared_router,
           tensors_.TakeMatrix(Name(names.shared_router, "weight"), 1, hidden));
    }
    layer.experts.resize(config.experts.count + (shared > 0 ? 1 : 0));
    FeedForward* expert = layer.experts.data();
    for (const ExpertViews& views : TakeExperts(spelling, prefix_, config, tensors_)) {
      Convert(expert->gate, views.gate);
      Convert(expert->up, views.up);
      Convert(expert->down, views.down);
      ++expert;
    }
    if (shared == 0) return;
    Matrix(expert->gate, names.shared_gate, shared, hidden);
    Matrix(expert->up, names.shared_up, shared, hidden);
    Matrix(expert->down, names.shared_down, hidden, shared);
  }

  std::string Name(std::string_view part, std::string_view kind) const {
    return fmt::format("{}{}.{}", prefix_, part, kind);
  }

  void Matrix(PackedMatrix& target, std::string_view part, int rows, int columns,
              int interleaved_rows = 0) {
    Convert(target, tensors_.TakeMatrix(Name(part, "weight"), rows, columns));
    PackJob& job = jobs_.back();
    job.interleaved_rows = interleaved_rows;
    if (adapter_ != nullptr)
      job.change = adapter_->Take(prefix_ + std::string(part), rows, columns);
    if (!job.change) return;
    if (!job.source.scales.empty()) {
      throw Error(Code::kUnsupported, "an adapter needs its base model's original safetensors");
    }
    // Sixteen bits would round away most of a small change.
    if (quantization_ == Quantization::kNone) job.type = WeightType::kF32;
  }

  void Keep(PackedMatrix& target, const TensorView& source) {
    jobs_.push_back({source, source.type});
    targets_.push_back(&target);
  }

  void Convert(PackedMatrix& target, const TensorView& source) {
    Keep(target, source);
    if (quantization_ == Quantization::kNone || FormatOf(source.type).quantized()) return;
    // Three bits of fraction are too few for the embedding and the output.
    const bool takes_mx = quantization_ == Quantization::kMXFP8 && !prefix_.empty() &&
                          source.columns % kMxBlockValues == 0;
    jobs_.back().type = takes_mx ? WeightType::kMXFP8 : WeightType::kQ8_0;
  }

  std::vector<float> Norm(std::string_view part, int size) {
    return tensors_.TakeVector(Name(part, "weight"), size);
  }

  bool HasBias(std::string_view part) const { return tensors_.Has(Name(part, "bias")); }

  std::vector<float> Bias(std::string_view part, int size, int interleaved_rows = 0) {
    std::vector<float> stored = tensors_.TakeVector(Name(part, "bias"), size);
    if (interleaved_rows == 0) return stored;
    std::vector<float> bias(size);
    for (int row = 0; row < size; ++row) bias[row] = stored[InterleavedRow(row, interleaved_rows)];
    return bias;
  }

  const Checkpoint& checkpoint_;
  TensorTable& tensors_;
  Quantization quantization_;
  LoraAdapter* adapter_;
  std::string prefix_;  // Of the layer being taken.
  std::vector<PackJob> jobs_;
  std::vector<PackedMatrix*> targets_;  // One a job.
};

void RefuseUnknownTensors(const fs::path& model, const Checkpoint& checkpoint) {
  const std::optional<std::string> name = checkpoint.tensors.AnyLeft();
  if (!name) return;
  throw Error(Code::kUnsupported,
              "{} has the tensor '{}', for which a {} model of {} layers has no place. Leaving it "
              "out could give wrong answers.",
              model.native(), Excerpt(*name), checkpoint.architecture.name, checkpoint.layer_count);
}

// Every token reads nearly all the weights, so a model that had to be paged would never answer.
void RefuseTooLarge(const fs::path& model, uint64_t packed_bytes) {
  const uint64_t limit = MemoryLimitBytes();
  if (packed_bytes <= limit) return;
  throw Error(Code::kOutOfMemory,
              "{} needs {} of memory for its weights, and this machine allows {}. Choose a smaller "
              "model, or a smaller quantization of it such as a Q4_K_M GGUF file.",
              model.native(), FormatBytes(packed_bytes), FormatBytes(limit));
}

Weights AssembleWeights(const fs::path& model, LoraAdapter* adapter, Quantization quantization,
                        Progress& progress) {
  Checkpoint checkpoint = OpenCheckpoint(model);
  if (adapter != nullptr && !checkpoint.may_quantize) {
    throw Error(Code::kUnsupported,
                "an adapter needs its base model's safetensors, and no GGUF file");
  }
  Weights weights;
  Assembler assembler(checkpoint, checkpoint.may_quantize ? quantization : Quantization::kNone,
                      adapter);
  assembler.Take(weights);
  RefuseUnknownTensors(model, checkpoint);
  if (adapter != nullptr) adapter->RequireAllTaken();
  weights.packed_bytes = PackedBytes(assembler.jobs());
  // Adapted weights have no file behind them, and the next adapter's are made beside them.
  RefuseTooLarge(model, weights.packed_bytes * (adapter != nullptr ? 2 : 1));

  const auto packed = adapter != nullptr
                          ? PackIntoMemory(assembler.jobs(), progress)
                          : PackOrReuse(checkpoint.tensors.files(), assembler.jobs(), progress);
  assembler.Place(packed.get());
  if (checkpoint.tied) weights.output = weights.embedding;
  weights.storage = packed;
  return weights;
}

}  // namespace

void RequireCompleteModel(const fs::path& model) {
  Checkpoint checkpoint = OpenCheckpoint(model);
  Weights weights;
  Assembler(checkpoint, Quantization::kNone).Take(weights);
  RefuseUnknownTensors(model, checkpoint);
}

Weights LoadWeights(const fs::path& model, Quantization quantization, Progress& progress) {
  return AssembleWeights(model, nullptr, quantization, progress);
}

Weights LoadAdaptedWeights(const fs::path& model, const fs::path& adapter,
                           Quantization quantization, Progress& progress) {
  LoraAdapter opened(adapter);
  return AssembleWeights(model, &opened, quantization, progress);
}

}  // namespace caret
