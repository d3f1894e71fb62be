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

  const std::byte* Row(int row) const { return bytes.data() + bytes.size() / rows * row; }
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

  TensorView TakeMatrix(const std::string& name, int rows, int columns);
  // The values are finite.
  std::vector<float> TakeVector(const std::string& name, int size);
  // The tensor need not exist.
  void Discard(const std::string& name) { tensors_.erase(name); }
  std::optional<std::string> AnyLeft() const;

  // For a tensor of a format that only the caller reads. It has no zero dimension, and nothing
  // else is checked.
  const ListedTensor& Find(const std::string& name) const;
  // How a message about it begins.
  std::string Describe(const std::string& name) const;

 private:
  std::vector<std::filesystem::path> files_;
  std::shared_ptr<const void> mappings_;
  std::map<std::string, ListedTensor> tensors_;
};

}  // namespace caret
