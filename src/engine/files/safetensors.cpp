#include "engine/files/safetensors.h"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/path_exists.h"
#include "engine/files/excerpt.h"
#include "engine/files/impostor.h"
#include "engine/files/json_file.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::string_view kWholeName = "model.safetensors";
constexpr std::string_view kIndexName = "model.safetensors.index.json";
constexpr size_t kMaxDimensions = 8;

// A shard may be a link to anywhere, as in the Hugging Face cache; but its name must stay inside.
fs::path ShardPath(const fs::path& index, const std::string& name) {
  const fs::path relative(name);
  if (name.empty() || name.find('\0') != std::string::npos || relative.is_absolute() ||
      std::ranges::count(relative, "..") > 0) {
    throw Error(Code::kBadModel, "{} names the shard '{}', which is not inside its folder.",
                index.native(), Excerpt(name));
  }
  fs::path path = index.parent_path() / relative;
  if (!PathExists(path)) {
    throw Error(Code::kNotFound,
                "{} names the shard '{}', which is missing. The download may be incomplete; fetch "
                "it again.",
                index.native(), Excerpt(name));
  }
  return path;
}

std::vector<fs::path> ReadIndex(const fs::path& index) {
  const json shard_of = ReadJsonFile(index).value("weight_map", json());
  if (!shard_of.is_object() || shard_of.empty() ||
      !std::ranges::all_of(shard_of, &json::is_string)) {
    throw Error(Code::kBadModel, "{}: 'weight_map' should give a file name for each tensor.",
                index.native());
  }
  std::set<std::string> names;
  for (const json& name : shard_of) names.insert(name.get<std::string>());
  std::vector<fs::path> shards;
  shards.reserve(names.size());
  for (const std::string& name : names) shards.push_back(ShardPath(index, name));
  return shards;
}

std::vector<fs::path> FindWeightFiles(const fs::path& folder) {
  if (PathExists(folder / kWholeName)) return {folder / kWholeName};
  if (PathExists(folder / kIndexName)) return ReadIndex(folder / kIndexName);
  if (PathExists(folder / "pytorch_model.bin") ||
      PathExists(folder / "pytorch_model.bin.index.json")) {
    throw Error(Code::kUnsupported,
                "{} has its weights only as pytorch_model.bin, a Python pickle. Get the model as "
                "safetensors or GGUF, or load it in transformers and call save_pretrained().",
                folder.native());
  }
  throw Error(Code::kNotFound, "{} has neither {} nor {}. The download may be incomplete.",
              folder.native(), kWholeName, kIndexName);
}

std::string_view HeaderOf(const fs::path& path, std::string_view content) {
  RefuseImpostor(path, content);
  uint64_t length = 0;
  if (content.size() > sizeof length) {
    std::memcpy(&length, content.data(), sizeof length);
    content.remove_prefix(sizeof length);
    if (content.front() != '{') {
      throw Error(Code::kBadModel, "{} is not a safetensors file.", path.native());
    }
    if (length <= content.size()) return content.substr(0, length);
  }
  throw Error(Code::kBadModel,
              "{} is cut short inside its header. The download may be incomplete; fetch it again.",
              path.native());
}

std::optional<std::vector<uint64_t>> Sizes(const json& entry, const char* key) {
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array() || list->size() > kMaxDimensions ||
      !std::ranges::all_of(*list, &json::is_number_unsigned)) {
    return std::nullopt;
  }
  return list->get<std::vector<uint64_t>>();
}

const WeightFormat* FindFloatFormat(std::string_view name) {
  for (const WeightFormat& format : WeightFormats()) {
    if (format.name == name && !format.quantized()) return &format;
  }
  return nullptr;
}

bool FillsItsRoom(const ListedTensor& tensor) {
  uint64_t bytes = tensor.format->block_bytes;
  for (const uint64_t size : tensor.shape) {
    if (size == 0) return true;  // The table has a better message for this.
    if (__builtin_mul_overflow(bytes, size, &bytes)) return false;
  }
  return bytes == tensor.room.size();
}

ListedTensor ReadEntry(const json& entry, std::span<const std::byte> data,
                       const std::string& subject) {
  const auto shape = Sizes(entry, "shape");
  const auto range = Sizes(entry, "data_offsets");
  const auto type = entry.find("dtype");
  if (!shape || !range || range->size() != 2 || range->front() > range->back() ||
      type == entry.end() || !type->is_string()) {
    throw Error(Code::kBadModel, "{} lacks a valid dtype, shape or data_offsets.", subject);
  }
  if (range->back() > data.size()) {
    throw Error(Code::kBadModel,
                "{} runs past the end of the file. The download may be incomplete; fetch it again.",
                subject);
  }
  ListedTensor tensor{.format_name = type->get<std::string>(),
                      .shape = *shape,
                      .room = data.first(range->back()).subspan(range->front())};
  tensor.format = FindFloatFormat(tensor.format_name);
  if (tensor.format != nullptr && !FillsItsRoom(tensor)) {
    throw Error(Code::kBadModel, "{} has {} bytes, which does not fit its shape.", subject,
                tensor.room.size());
  }
  return tensor;
}

}  // namespace

TensorTable ListSafetensors(const fs::path& folder) {
  return ListSafetensorFiles(FindWeightFiles(folder));
}

TensorTable ListSafetensorFiles(std::vector<fs::path> files) {
  const auto mappings = std::make_shared<std::vector<MappedFile>>();
  TensorTable table(std::move(files), mappings);
  for (const fs::path& path : table.files()) {
    const MappedFile& file = mappings->emplace_back(path);
    const std::string_view header = HeaderOf(path, file.text());
    const auto data = file.bytes().subspan(sizeof(uint64_t) + header.size());
    const json entries = ParseJsonObject(header, path);
    for (const auto& [name, entry] : entries.get_ref<const json::object_t&>()) {
      if (name == "__metadata__") continue;
      ListedTensor tensor =
          ReadEntry(entry, data, fmt::format("{}: tensor '{}'", path.native(), Excerpt(name)));
      tensor.file = mappings->size() - 1;
      table.Add(name, std::move(tensor));
    }
  }
  return table;
}

}  // namespace caret
