// A static model, as model2vec saves it: a text's vector is the mean of one row for each token.
//
// Beside the table there may be `weights`, a factor for each token, and `mapping`, the row of each
// token where tokens share rows.

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/error.h"
#include "engine/embedding/encoder.h"
#include "engine/files/excerpt.h"
#include "engine/weights/settings.h"
#include "kernels/isa.h"
#include "kernels/kernels.h"

namespace caret {
namespace {

constexpr uint64_t kMaxDimensions = 1 << 14;

// A format that TensorTable leaves to us.
struct PlainFormat {
  std::string_view name;
  size_t bytes;
  float (*read)(const std::byte* number);
};

template <class Number>
constexpr PlainFormat Plain(std::string_view name) {
  return {name, sizeof(Number), [](const std::byte* bytes) {
            Number number;
            std::memcpy(&number, bytes, sizeof number);
            return static_cast<float>(number);
          }};
}

constexpr std::array kPlainFormats = {
    Plain<double>("F64"),   Plain<int64_t>("I64"),  Plain<int32_t>("I32"),
    Plain<int16_t>("I16"),  Plain<int8_t>("I8"),    Plain<uint64_t>("U64"),
    Plain<uint32_t>("U32"), Plain<uint16_t>("U16"), Plain<uint8_t>("U8")};

// All the numbers of a tensor of any format. A float holds any row's index exactly.
std::vector<float> TakeNumbers(TensorTable& tensors, const std::string& name, int rows,
                               int columns) {
  const ListedTensor& tensor = tensors.Find(name);
  if (tensor.format != nullptr) return tensors.TakeVector(name, rows * columns);
  const auto* format = std::ranges::find(kPlainFormats, tensor.format_name, &PlainFormat::name);
  if (format == kPlainFormats.end()) {
    throw Error(Code::kUnsupported, "{} is stored as {}, which is not supported.",
                tensors.Describe(name), Excerpt(tensor.format_name));
  }
  if (tensor.room.size() != format->bytes * rows * columns) {
    throw Error(Code::kBadModel, "{} has {} bytes, which does not fit {} x {} numbers.",
                tensors.Describe(name), tensor.room.size(), rows, columns);
  }
  std::vector<float> numbers(tensor.room.size() / format->bytes);
  for (size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = format->read(&tensor.room[i * format->bytes]);
  }
  tensors.Discard(name);
  return numbers;
}

class StaticEncoder : public TokenEncoder {
 public:
  StaticEncoder(TensorTable tensors, Token unknown)
      : kernels_(KernelsFor(ChosenIsa())), tensors_(std::move(tensors)), unknown_(unknown) {
    TakeTable(tensors_.Has("embedding.weight") ? "embedding.weight" : "embeddings");
    TakeMapping("mapping");
    weights_ = tensors_.Has("weights") ? TakeNumbers(tensors_, "weights", 1, token_count())
                                       : std::vector<float>(rows_.size(), 1);
    if (const std::optional<std::string> name = tensors_.AnyLeft()) {
      throw Error(Code::kUnsupported,
                  "{} has no place in a static model. Leaving it out could give wrong vectors.",
                  tensors_.Describe(*name));
    }
  }

  int dimensions() const override { return table_.columns; }
  int vocabulary_size() const override { return token_count(); }
  std::string settings() const override { return "static"; }

  void Encode(std::span<const std::vector<Token>> texts, float* vectors,
              const std::stop_token& stop) const override {
    std::vector<int32_t> rows;
    std::vector<float> weights;
    for (const std::vector<Token>& text : texts) {
      if (stop.stop_requested()) throw Error(Code::kInterrupted, "the embedding was stopped");
      rows.clear();
      weights.clear();
      for (const Token token : text) {
        if (token == unknown_) continue;
        rows.push_back(rows_[token]);
        weights.push_back(weights_[token]);
      }
      kernels_.sum_rows({table_.bytes.data(), table_.type, table_.columns, rows.data(),
                         weights.data(), static_cast<int>(rows.size()), vectors});
      vectors += table_.columns;
    }
  }

 private:
  int token_count() const { return static_cast<int>(rows_.size()); }

  void TakeTable(const std::string& name) {
    const ListedTensor& tensor = tensors_.Find(name);
    if (tensor.shape.size() != 2 || tensor.shape[1] > kMaxDimensions) {
      throw Error(Code::kBadModel, "{} must be a matrix of at most {} columns.",
                  tensors_.Describe(name), kMaxDimensions);
    }
    const int rows = tensors_.RowCount(name, kMaxVocabulary);
    const auto columns = static_cast<int>(tensor.shape[1]);
    if (tensor.format != nullptr) {
      table_ = tensors_.TakeMatrix(name, rows, columns);
    } else {
      widened_ = TakeNumbers(tensors_, name, rows, columns);
      table_ = {WeightType::kF32, rows, columns, std::as_bytes(std::span(widened_))};
    }
  }

  void TakeMapping(const std::string& name) {
    if (!tensors_.Has(name)) {
      rows_.resize(table_.rows);
      return std::iota(rows_.begin(), rows_.end(), 0);
    }
    const std::string subject = tensors_.Describe(name);
    for (const float row :
         TakeNumbers(tensors_, name, 1, tensors_.RowCount(name, kMaxVocabulary))) {
      if (!(row >= 0 && row < static_cast<float>(table_.rows))) {
        throw Error(Code::kBadModel, "{} names row {}, and the table has {}.", subject, row,
                    table_.rows);
      }
      rows_.push_back(static_cast<int32_t>(row));
    }
  }

  const Kernels& kernels_;
  TensorTable tensors_;
  Token unknown_;
  TensorView table_;
  std::vector<float> widened_;  // The table, if the kernels cannot read its format.
  std::vector<int32_t> rows_;   // These two by token.
  std::vector<float> weights_;
};

}  // namespace

std::unique_ptr<TokenEncoder> LoadStaticEncoder(TensorTable tensors, Token unknown) {
  return std::make_unique<StaticEncoder>(std::move(tensors), unknown);
}

}  // namespace caret
