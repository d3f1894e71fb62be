#include "engine/files/tensor_table.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "engine/files/excerpt.h"

namespace caret {
namespace {

// Writers differ on whether they keep outer dimensions of 1.
std::vector<uint64_t> Squeeze(std::vector<uint64_t> shape) {
  while (shape.size() > 1 && shape.front() == 1) shape.erase(shape.begin());
  return shape;
}

std::string FormatShape(const std::vector<uint64_t>& shape) {
  std::string text;
  for (const uint64_t size : shape) text += fmt::format("{}{}", text.empty() ? "" : " x ", size);
  return "[" + text + "]";
}

std::string SupportedFormats() {
  std::string names;
  for (const WeightFormat& format : WeightFormats()) {
    names.append(names.empty() ? "" : ", ").append(format.name);
  }
  return names;
}

}  // namespace

void TensorTable::Add(const std::string& name, ListedTensor tensor) {
  if (tensors_.emplace(name, std::move(tensor)).second) return;
  throw Error(Code::kBadModel, "{} is listed twice.", Describe(name));
}

int TensorTable::RowCount(const std::string& name, int limit) const {
  const std::vector<uint64_t>& shape = Find(name).shape;
  if (shape.empty() || shape.front() > static_cast<uint64_t>(limit)) {
    throw Error(Code::kBadModel, "{} has the shape {}, and the limit is {} rows.", Describe(name),
                FormatShape(shape), limit);
  }
  return static_cast<int>(shape.front());
}

std::span<const std::byte> TensorTable::TakeBytes(const std::string& name, int count, int rows,
                                                  int columns, size_t row_bytes) {
  const ListedTensor& tensor = Find(name);
  const auto wanted = Squeeze(
      {static_cast<uint64_t>(count), static_cast<uint64_t>(rows), static_cast<uint64_t>(columns)});
  if (Squeeze(tensor.shape) != wanted) {
    throw Error(Code::kBadModel, "{} has the shape {}, but the model's settings call for {}.",
                Describe(name), FormatShape(tensor.shape), FormatShape(wanted));
  }
  if (tensor.room.size() / count / rows < row_bytes) {
    throw Error(Code::kBadModel,
                "{} runs past the end of the file. The download may be incomplete; fetch it again.",
                Describe(name));
  }
  const std::span<const std::byte> bytes = tensor.room.first(row_bytes * rows * count);
  tensors_.erase(name);
  return bytes;
}

TensorView TensorTable::TakeStack(const std::string& name, int count, int rows, int columns) {
  const ListedTensor& tensor = Find(name);
  const std::string scales = name + std::string(kMxScalesSuffix);
  const bool is_mx = tensor.format_name == kMxCodesFormat && Has(scales) &&
                     (Find(scales).format_name == "U8" || Find(scales).format_name == "F8_E8M0");
  if (tensor.format == nullptr && !is_mx) {
    throw Error(Code::kUnsupported,
                "{} is stored as {}, which is not supported. These formats work: {}. Choose a "
                "Q4_K_M, Q5_K_M, Q6_K or Q8_0 GGUF file of this model.",
                Describe(name), Excerpt(tensor.format_name), SupportedFormats());
  }
  const WeightFormat& format = is_mx ? FormatOf(WeightType::kMXFP8) : *tensor.format;
  if (columns % format.block_weights != 0 && !tensor.shape.empty() &&
      tensor.shape.back() == static_cast<uint64_t>(columns)) {
    throw Error(Code::kBadModel, "{} has rows of {} weights, but {} comes in blocks of {}.",
                Describe(name), columns, format.name, format.block_weights);
  }
  const int blocks = columns / format.block_weights;
  const size_t row_bytes = is_mx ? columns : static_cast<size_t>(blocks) * format.block_bytes;
  TensorView view{format.type, count * rows, columns,
                  TakeBytes(name, count, rows, columns, row_bytes)};
  if (is_mx) view.scales = TakeBytes(scales, count, rows, blocks, blocks);
  return view;
}

std::vector<float> TensorTable::TakeVector(const std::string& name, int size) {
  const std::string subject = Describe(name);
  const TensorView view = TakeMatrix(name, 1, size);
  if (FormatOf(view.type).quantized()) {
    throw Error(Code::kUnsupported,
                "{} is stored as {}; norms and biases must be F32, F16 or BF16.", subject,
                FormatOf(view.type).name);
  }
  std::vector<float> values(size);
  WidenFloats(view.type, view.bytes.data(), values);
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    throw Error(Code::kBadModel, "{} holds a number that is not finite. The file is damaged.",
                subject);
  }
  return values;
}

std::optional<std::string> TensorTable::AnyLeft() const {
  if (tensors_.empty()) return std::nullopt;
  return tensors_.begin()->first;
}

const ListedTensor& TensorTable::Find(const std::string& name) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) throw Error(Code::kBadModel, "{} is missing.", Describe(name));
  const std::vector<uint64_t>& shape = found->second.shape;
  if (std::ranges::count(shape, 0) > 0) {
    throw Error(Code::kBadModel, "{} has a zero dimension: {}.", Describe(name),
                FormatShape(shape));
  }
  return found->second;
}

std::string TensorTable::Describe(const std::string& name) const {
  const size_t file = Has(name) ? tensors_.at(name).file : 0;
  return fmt::format("{}: tensor '{}'", files_[file].native(), Excerpt(name));
}

}  // namespace caret
