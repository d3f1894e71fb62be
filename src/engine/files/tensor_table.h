// A model's tensors by name, whichever file format holds them.
//
// A tensor is checked as it is taken: its number format, its shape, and that it lies inside its
// file. What is left at the end is what the model has and the caller does not know about.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/weight_format.h"

namespace caret {

// In safetensors, an MXFP8 tensor is its codes, and a tensor of scales with this added to its name.
inline constexpr std::string_view kMxCodesFormat = "F8_E4M3";
inline constexpr std::string_view kMxScalesSuffix = "_scale";

// What a file says of a tensor.
struct ListedTensor {
  size_t file = 0;  // Indexes TensorTable::files().
  std::string format_name;
  const WeightFormat* format = nullptr;  // Null for one that we cannot read.
  std::vector<uint64_t> shape;           // Outermost first.
  std::span<const std::byte> room;       // Starts with the tensor, unless the file is cut short.
};

// A checked matrix in its file's format. Lives as long as its table.
struct TensorView {
  WeightType type = WeightType::kF32;
  int rows = 0;
  int columns = 0;
  std::span<const std::byte> bytes;
  std::span<const std::byte> scales;  // Of MXFP8, whose `bytes` are then only the codes.

  const std::byte* Row(int row) const { return bytes.data() + bytes.size() / rows * row; }
  TensorView Rows(int first, int count) const {
    const auto part = [&](std::span<const std::byte> all) {
      return all.subspan(all.size() / rows * first, all.size() / rows * count);
    };
    return {type, count, columns, part(bytes), part(scales)};
  }
};

// Failures throw kBadModel, or kUnsupported for a number format.
class TensorTable {
 public:
  // `mappings` keeps the files' bytes alive.
  TensorTable(std::vector<std::filesystem::path> files, std::shared_ptr<const void> mappings)
      : files_(std::move(files)), mappings_(std::move(mappings)) {}

  const std::vector<std::filesystem::path>& files() const { return files_; }

  void Add(const std::string& name, ListedTensor tensor);
  bool Has(const std::string& name) const { return tensors_.contains(name); }
  // The outermost size, which is at least 1 and at most `limit`.
  int RowCount(const std::string& name, int limit) const;

  TensorView TakeMatrix(const std::string& name, int rows, int columns) {
    return TakeStack(name, 1, rows, columns);
  }
  // `count` matrices, as one of count * rows rows.
  TensorView TakeStack(const std::string& name, int count, int rows, int columns);
  // The values are finite.
  std::vector<float> TakeVector(const std::string& name, int size);
  // The tensor need not exist.
  void Discard(const std::string& name) { tensors_.erase(name); }
  std::optional<std::string> AnyLeft() const;
  const std::map<std::string, ListedTensor>& left() const { return tensors_; }

  // For a tensor of a format that only the caller reads. It has no zero dimension, and nothing
  // else is checked.
  const ListedTensor& Find(const std::string& name) const;
  // How a message about it begins.
  std::string Describe(const std::string& name) const;

 private:
  // The start of a tensor's room, once its shape is as wanted and `row_bytes` a row are there.
  std::span<const std::byte> TakeBytes(const std::string& name, int count, int rows, int columns,
                                       size_t row_bytes);

  std::vector<std::filesystem::path> files_;
  std::shared_ptr<const void> mappings_;
  std::map<std::string, ListedTensor> tensors_;
};

}  // namespace caret
