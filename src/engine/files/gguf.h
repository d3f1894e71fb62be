// Reads GGUF files of versions 2 and 3, whole or split.
//
// A file is a header, typed key-value pairs, a list of tensors, and their bytes. The first part
// of a split model holds the keys, and each part lists its own tensors. Nothing is copied: every
// view points into the mapped files and lives as long as the Gguf. Immutable once opened.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/file.h"

namespace caret {

// As the file lists it. Its length depends on its number format, so it is not yet checked.
struct GgufTensor {
  std::string_view name;
  uint32_t type_id = 0;
  std::vector<uint64_t> shape;      // Outermost first: {rows, columns}.
  std::span<const std::byte> rest;  // From its first byte to the end of its file.
  size_t part = 0;                  // Indexes paths().
};

class Gguf {
 public:
  // `path` may be any part of a split model. Throws kBadModel, kUnsupported or kNotFound.
  explicit Gguf(const std::filesystem::path& path);

  // Every part, in order.
  const std::vector<std::filesystem::path>& paths() const { return paths_; }
  const std::vector<GgufTensor>& tensors() const { return tensors_; }

  // Each gives nullopt for a missing key, and throws kBadModel for one of another type.
  std::optional<bool> Bool(std::string_view key) const;
  std::optional<int64_t> Integer(std::string_view key) const;  // Of any width.
  std::optional<double> Number(std::string_view key) const;    // A float or an integer.
  std::optional<std::string_view> String(std::string_view key) const;
  std::optional<std::vector<int64_t>> Integers(std::string_view key) const;
  std::optional<std::vector<float>> Floats(std::string_view key) const;
  std::optional<std::vector<std::string_view>> Strings(std::string_view key) const;

 private:
  enum class Type : uint32_t;
  class Reader;

  struct Value {
    Type type;  // Of the elements, for an array.
    bool is_array = false;
    uint64_t count = 1;
    std::string_view bytes;  // Known to hold `count` elements.
  };

  void ReadPart(const std::filesystem::path& path);
  void ReadAllParts(const std::filesystem::path& any_part, int64_t count);
  const Value* Find(std::string_view key) const;
  void ExpectType(bool matches, std::string_view key, std::string_view wanted) const;

  std::vector<std::filesystem::path> paths_;
  std::vector<MappedFile> files_;
  std::unordered_map<std::string_view, Value> values_;
  std::vector<GgufTensor> tensors_;
};

}  // namespace caret
