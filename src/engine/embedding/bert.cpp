// BERT's forward pass, on one thread.
//
// The tokens of several texts lie end to end, with no padding. Only attention knows where a text
// ends. All else goes a tile of 64 tokens at a time, whose activations stay in the cache while the
// weights stream by.

#include <cmath>

#include "base/error.h"
#include "engine/embedding/bert_weights.h"
#include "engine/embedding/encoder.h"
#include "engine/linear.h"
#include "kernels/isa.h"

namespace caret {
namespace {

using Texts = std::span<const std::vector<Token>>;

// Texts share a pass up to this many tokens. More would only push the rows out of the cache.
constexpr int kPassTokens = 512;
constexpr int kRowsAhead = 8;
constexpr int kCacheLineFloats = 16;

int PageCount(int positions) { return (positions + kPagePositions - 1) / kPagePositions; }

// The memory of one caller.
class BertPass {
 public:
  BertPass(const BertWeights& weights, const Kernels& kernels, int max_rows)
      : weights_(weights),
        kernels_(kernels),
        head_size_(weights.hidden_size / weights.heads),
        padded_head_(PadToStrip(head_size_)),
        hidden_(max_rows, weights.hidden_size),
        queries_(max_rows, weights.hidden_size),
        keys_(max_rows, weights.hidden_size),
        values_(max_rows, weights.hidden_size),
        wide_(kTileTokens, weights.ffn_size),
        tile_(kTileTokens * sizeof(float) * std::max(hidden_.stride(), wide_.stride())),
        pages_(PageCount(max_rows), 2 * kPagePositions * padded_head_),
        head_queries_(kMaxAttentionRows, head_size_),
        head_results_(kMaxAttentionRows, head_size_) {
    // The kernels read the padding too.
    std::fill_n(pages_[0], PageCount(max_rows) * pages_.stride(), 0);
    std::fill_n(head_queries_[0], kMaxAttentionRows * padded_head_, 0);
    for (int page = 0; page < PageCount(max_rows); ++page) {
      page_table_.push_back(reinterpret_cast<const std::byte*>(pages_[page]));
    }
  }

  void Run(Texts texts, Pooling pooling, float* vectors, const std::stop_token& stop) {
    const int rows = LookUp(texts);
    for (const BertWeights::Layer& layer : weights_.layers) {
      if (stop.stop_requested()) throw Error(Code::kInterrupted, "the embedding was stopped");
      for (int row = 0; row < rows; row += kTileTokens) {
        Project(layer, row, std::min(kTileTokens, rows - row));
      }
      int first = 0;
      for (const std::vector<Token>& text : texts) {
        const int count = static_cast<int>(text.size());
        for (int head = 0; head < weights_.heads; ++head) Attend(first, count, head * head_size_);
        first += count;
      }
      for (int row = 0; row < rows; row += kTileTokens) {
        FeedForward(layer, row, std::min(kTileTokens, rows - row));
      }
    }
    Pool(texts, pooling, vectors);
  }

 private:
  // Returns the number of rows.
  int LookUp(Texts texts) {
    const size_t size = weights_.hidden_size;
    std::vector<float> segment(size);
    std::vector<float> position(size);
    WidenFloats(weights_.segments.type, weights_.segments.Row(0), segment);
    int row = 0;
    for (const std::vector<Token>& text : texts) {
      for (int at = 0; at < std::ssize(text); ++at) {
        float* values = hidden_[row++];
        WidenFloats(weights_.words.type, weights_.words.Row(text[at]), {values, size});
        WidenFloats(weights_.positions.type, weights_.positions.Row(at), position);
        AddBias(values, segment);
        AddBias(values, position);
        std::fill(values + size, values + hidden_.stride(), 0);
        Normalize(values, weights_.embedding_norm);
      }
    }
    return row;
  }

  void Normalize(float* values, const BertWeights::Norm& norm) const {
    kernels_.layer_norm(values, norm.weights.data(), norm.biases.data(), weights_.hidden_size,
                        weights_.epsilon);
  }

  // Makes `count` rows the input of the products that follow. All matrices take one format.
  void FillTile(const FloatRows& input, int first, int count) const {
    const auto format = ActivationFormatFor(weights_.layers.front().query.matrix.type);
    for (int token = 0; token < count; ++token) {
      kernels_.quantize[static_cast<int>(format)](
          {input[first + token], static_cast<int>(input.stride()), tile_.data(), token, count});
    }
  }

  void Multiply(const BertWeights::Dense& dense, Combine combine, const FloatRows& out, int first,
                int count) const {
    const PackedMatrix& matrix = dense.matrix;
    const size_t strip_bytes = StripBytes(matrix.type, matrix.columns);
    for (int strip = 0; strip * kStripRows < matrix.rows; ++strip) {
      kernels_.multiply[static_cast<int>(matrix.type)]({.strip = matrix.data + strip * strip_bytes,
                                                        .columns = PadToStrip(matrix.columns),
                                                        .tile = tile_.data(),
                                                        .tokens = count,
                                                        .out = out[first] + strip * kStripRows,
                                                        .out_stride = out.stride(),
                                                        .combine = combine});
    }
    for (int row = first; row < first + count; ++row) AddBias(out[row], dense.bias);
  }

  void Project(const BertWeights::Layer& layer, int first, int count) const {
    FillTile(hidden_, first, count);
    Multiply(layer.query, Combine::kStore, queries_, first, count);
    Multiply(layer.key, Combine::kStore, keys_, first, count);
    Multiply(layer.value, Combine::kStore, values_, first, count);
  }

  // A head's rows lie too far apart for the processor to see them coming.
  [[gnu::always_inline]] void PrefetchHead(int row, int column) const {
    for (int at = column; at < column + head_size_; at += kCacheLineFloats) {
      __builtin_prefetch(keys_[row] + at);
      __builtin_prefetch(values_[row] + at);
      __builtin_prefetch(queries_[row] + at, 0, 2);
    }
  }

  // One head of one text, laid out as the KV cache is.
  void FillPages(int first, int count, int column) const {
    for (int position = 0; position < count; ++position) {
      PrefetchHead(first + std::min(position + kRowsAhead, count - 1), column);
      float* keys = pages_[position / kPagePositions] + position % kPagePositions;
      const float* key = keys_[first + position] + column;
      for (int at = 0; at < head_size_; ++at) keys[at * kPagePositions] = key[at];

      float* values =
          pages_[position / kPagePositions] + (padded_head_ + position % kPagePositions) * 32;
      const float* value = values_[first + position] + column;
      for (int at = 0; at < head_size_; at += 32) {
        std::copy_n(value + at, std::min(32, head_size_ - at), values + at * kPagePositions);
      }
    }
  }

  // Every token sees the whole text. The head's results take the place of its queries.
  void Attend(int first, int count, int column) const {
    FillPages(first, count, column);
    std::array<int, kMaxAttentionRows> lengths;
    lengths.fill(count);
    const float scale = 1 / std::sqrt(static_cast<float>(head_size_));
    for (int start = first; start < first + count; start += kMaxAttentionRows) {
      const int rows = std::min(kMaxAttentionRows, first + count - start);
      for (int row = 0; row < rows; ++row) {
        const float* query = queries_[start + row] + column;
        for (int at = 0; at < head_size_; ++at) head_queries_[row][at] = query[at] * scale;
      }
      kernels_.attend({.queries = head_queries_[0],
                       .lengths = lengths.data(),
                       .rows = rows,
                       .head_size = padded_head_,
                       .kv_type = WeightType::kF32,
                       .pages = page_table_.data(),
                       .head_offset = 0,
                       .out = head_results_[0]});
      for (int row = 0; row < rows; ++row) {
        std::copy_n(head_results_[row], head_size_, queries_[start + row] + column);
      }
    }
  }

  // All of a layer that follows attention.
  void FeedForward(const BertWeights::Layer& layer, int first, int count) const {
    FillTile(queries_, first, count);
    Multiply(layer.attention_output, Combine::kAdd, hidden_, first, count);
    for (int row = first; row < first + count; ++row) Normalize(hidden_[row], layer.attention_norm);
    FillTile(hidden_, first, count);
    Multiply(layer.up, Combine::kStore, wide_, 0, count);
    kernels_.gelu(wide_[0], count * static_cast<int>(wide_.stride()));
    FillTile(wide_, 0, count);
    Multiply(layer.down, Combine::kAdd, hidden_, first, count);
    for (int row = first; row < first + count; ++row) Normalize(hidden_[row], layer.output_norm);
  }

  void Pool(Texts texts, Pooling pooling, float* vectors) const {
    const size_t size = weights_.hidden_size;
    int first = 0;
    for (const std::vector<Token>& text : texts) {
      const int count = static_cast<int>(text.size());
      const int pooled = pooling == Pooling::kMean ? count : std::min(count, 1);
      std::fill_n(vectors, size, 0);
      for (int row = first; row < first + pooled; ++row) AddBias(vectors, {hidden_[row], size});
      first += count;
      vectors += size;
    }
  }

  const BertWeights& weights_;
  const Kernels& kernels_;
  int head_size_;
  int padded_head_;
  FloatRows hidden_, queries_, keys_, values_;
  FloatRows wide_;
  AlignedArray<std::byte> tile_;
  FloatRows pages_;
  std::vector<const std::byte*> page_table_;
  FloatRows head_queries_, head_results_;
};

class Bert : public TokenEncoder {
 public:
  Bert(const EmbeddingFolder& folder, TensorTable tensors, Quantization quantization,
       Progress& progress)
      : kernels_(KernelsFor(ChosenIsa())),
        tensors_(std::move(tensors)),
        weights_(LoadBertWeights(folder.path, tensors_, quantization, progress)),
        pooling_(folder.pooling) {}

  int dimensions() const override { return weights_.hidden_size; }
  int vocabulary_size() const override { return weights_.words.rows; }
  std::string settings() const override {
    return fmt::format("bert {} {} {} {}", weights_.heads, weights_.epsilon,
                       static_cast<int>(pooling_),
                       FormatOf(weights_.layers.front().query.matrix.type).name);
  }

  void Encode(Texts texts, float* vectors, const std::stop_token& stop) const override {
    size_t total = 0;
    size_t longest = 0;
    for (const std::vector<Token>& text : texts) {
      total += text.size();
      longest = std::max(longest, text.size());
    }
    const size_t max_rows = std::max(longest, std::min<size_t>(total, kPassTokens));
    BertPass pass(weights_, kernels_, static_cast<int>(max_rows));
    while (!texts.empty()) {
      size_t count = 0;
      for (size_t rows = 0; count < texts.size() && rows + texts[count].size() <= max_rows;) {
        rows += texts[count++].size();
      }
      pass.Run(texts.first(count), pooling_, vectors, stop);
      texts = texts.subspan(count);
      vectors += count * dimensions();
    }
  }

 private:
  const Kernels& kernels_;
  TensorTable tensors_;
  BertWeights weights_;
  Pooling pooling_;
};

}  // namespace

std::unique_ptr<TokenEncoder> LoadBert(const EmbeddingFolder& folder, TensorTable tensors,
                                       Quantization quantization, Progress& progress) {
  return std::make_unique<Bert>(folder, std::move(tensors), quantization, progress);
}

}  // namespace caret
