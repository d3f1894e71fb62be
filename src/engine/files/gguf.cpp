#include "engine/files/gguf.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <string>

#include "base/error.h"
#include "engine/files/impostor.h"

namespace caret {

static_assert(std::endian::native == std::endian::little, "model files are read in place");

// In the order of the file format's codes.
enum class Gguf::Type : uint32_t {
  kU8,
  kI8,
  kU16,
  kI16,
  kU32,
  kI32,
  kF32,
  kBool,
  kString,
  kArray,
  kU64,
  kI64,
  kF64,
};

namespace {

constexpr uint64_t kMaxKeys = 1 << 16;
constexpr uint64_t kMaxTensors = 1 << 18;
constexpr uint64_t kMaxArrayLength = 1 << 24;
constexpr uint32_t kMaxDimensions = 4;
constexpr int kMaxArrayDepth = 8;
constexpr int64_t kMaxParts = 99999;
constexpr int64_t kDefaultAlignment = 32;

template <class T>
T Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class T>
int64_t LoadInteger(const char* bytes) {
  return static_cast<int64_t>(Load<T>(bytes));
}

struct TypeInfo {
  size_t bytes;                          // 0 where the length varies.
  int64_t (*load_integer)(const char*);  // Null for all but integers.
};

// Indexed by Gguf::Type.
constexpr std::array<TypeInfo, 13> kTypes = {{
    {1, LoadInteger<uint8_t>},
    {1, LoadInteger<int8_t>},
    {2, LoadInteger<uint16_t>},
    {2, LoadInteger<int16_t>},
    {4, LoadInteger<uint32_t>},
    {4, LoadInteger<int32_t>},
    {4, nullptr},
    {1, nullptr},
    {0, nullptr},
    {0, nullptr},
    {8, LoadInteger<uint64_t>},
    {8, LoadInteger<int64_t>},
    {8, nullptr},
}};

const TypeInfo& InfoOf(auto type) { return kTypes[static_cast<size_t>(type)]; }

std::string PartSuffix(int64_t number, int64_t count) {
  return fmt::format("-{:05}-of-{:05}.gguf", number, count);
}

}  // namespace

// Walks a header, and throws rather than leave the file.
class Gguf::Reader {
 public:
  Reader(const std::filesystem::path& path, std::string_view bytes) : path_(path), rest_(bytes) {}

  size_t remaining() const { return rest_.size(); }

  template <class T>
  T Read() {
    return Load<T>(Take(sizeof(T)).data());
  }

  std::string_view ReadString() { return Take(Read<uint64_t>()); }

  template <class T>
  T ReadCount(T limit, std::string_view what) {
    const T count = Read<T>();
    if (count <= limit) return count;
    throw Error(Code::kBadModel, "{} is damaged: it claims {} {}, and the limit is {}.",
                path_.native(), count, what, limit);
  }

  void ReadMagicAndVersion() {
    RefuseImpostor(path_, rest_);
    if (Take(4) != "GGUF") {
      throw Error(Code::kBadModel,
                  "{} is not a GGUF file. A model is a GGUF file, or a folder with config.json "
                  "and safetensors files.",
                  path_.native());
    }
    const auto version = Read<uint32_t>();
    if (version == 2 || version == 3) return;
    if (version == 2 << 24 || version == 3 << 24) {
      throw Error(Code::kUnsupported, "{} is a big-endian GGUF file; only little-endian ones work.",
                  path_.native());
    }
    throw Error(Code::kUnsupported, "{} is of GGUF version {}; versions 2 and 3 work.",
                path_.native(), version);
  }

  Value ReadValue() { return ReadValueOf(ReadType(), 0); }

 private:
  std::string_view Take(uint64_t count) {
    if (count > rest_.size()) ThrowCutShort();
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  [[noreturn]] void ThrowCutShort() const {
    throw Error(Code::kBadModel,
                "{} is cut short inside its header. The download may be incomplete; fetch it "
                "again.",
                path_.native());
  }

  Type ReadType() {
    const auto code = Read<uint32_t>();
    if (code < kTypes.size()) return static_cast<Type>(code);
    throw Error(Code::kBadModel, "{} is damaged: a key has the unknown type {}.", path_.native(),
                code);
  }

  Value ReadValueOf(Type type, int depth) {
    if (depth > kMaxArrayDepth) {
      throw Error(Code::kBadModel, "{} is damaged: arrays are nested more than {} deep.",
                  path_.native(), kMaxArrayDepth);
    }
    Value value{.type = type};
    if (type == Type::kArray) {
      value = {ReadType(), true, ReadCount(kMaxArrayLength, "elements in an array")};
    }
    const std::string_view start = rest_;
    if (value.type == Type::kString) {
      for (uint64_t i = 0; i < value.count; ++i) ReadString();
    } else if (value.type == Type::kArray) {
      for (uint64_t i = 0; i < value.count; ++i) ReadValueOf(Type::kArray, depth + 1);
    } else {
      Take(value.count * InfoOf(value.type).bytes);
    }
    value.bytes = start.substr(0, start.size() - rest_.size());
    return value;
  }

  const std::filesystem::path& path_;
  std::string_view rest_;
};

Gguf::Gguf(const std::filesystem::path& path) {
  ReadPart(path);
  const int64_t count = Integer("split.count").value_or(1);
  if (count > 1) ReadAllParts(path, count);
}

// A key of an earlier part hides the same key in a later one.
void Gguf::ReadPart(const std::filesystem::path& path) {
  const MappedFile& file = files_.emplace_back(path);
  paths_.push_back(path);
  Reader reader(path, file.text());
  reader.ReadMagicAndVersion();
  const uint64_t tensor_count = reader.ReadCount(kMaxTensors - tensors_.size(), "tensors");
  const uint64_t key_count = reader.ReadCount(kMaxKeys, "keys");

  decltype(values_) earlier = std::exchange(values_, {});
  for (uint64_t i = 0; i < key_count; ++i) {
    const std::string_view key = reader.ReadString();
    values_.emplace(key, reader.ReadValue());
  }
  const int64_t alignment = Integer("general.alignment").value_or(kDefaultAlignment);
  if (alignment <= 0 || alignment > std::numeric_limits<int32_t>::max()) {
    throw Error(Code::kBadModel, "{} is damaged: its alignment is {}.", path.native(), alignment);
  }
  const auto index = static_cast<int64_t>(paths_.size()) - 1;
  if (index > 0 && Integer("split.no") != index) {
    throw Error(Code::kBadModel, "{} is not part {} of this model. Download it again.",
                path.native(), index + 1);
  }
  earlier.merge(values_);
  values_ = std::move(earlier);

  std::vector<uint64_t> offsets;
  for (uint64_t i = 0; i < tensor_count; ++i) {
    GgufTensor tensor{.name = reader.ReadString(), .part = paths_.size() - 1};
    tensor.shape.resize(reader.ReadCount(kMaxDimensions, "dimensions in a tensor"));
    for (uint64_t& size : tensor.shape) size = reader.Read<uint64_t>();
    std::ranges::reverse(tensor.shape);
    tensor.type_id = reader.Read<uint32_t>();
    offsets.push_back(reader.Read<uint64_t>());
    tensors_.push_back(std::move(tensor));
  }

  const auto from = [](std::span<const std::byte> bytes, uint64_t offset) {
    return bytes.subspan(std::min<uint64_t>(offset, bytes.size()));
  };
  const size_t header_bytes = file.bytes().size() - reader.remaining();
  const auto data = from(file.bytes(), (header_bytes + alignment - 1) / alignment * alignment);
  const auto added = std::span(tensors_).last(tensor_count);
  for (size_t i = 0; i < added.size(); ++i) added[i].rest = from(data, offsets[i]);
}

void Gguf::ReadAllParts(const std::filesystem::path& any_part, int64_t count) {
  const int64_t index = Integer("split.no").value_or(0);
  const bool numbered = count <= kMaxParts && index >= 0 && index < count;
  if (!numbered || !any_part.native().ends_with(PartSuffix(index + 1, count))) {
    throw Error(Code::kBadModel,
                "{} is one of {} parts, but its name does not say which. The parts must keep "
                "their names, which end like {}.",
                any_part.native(), count, PartSuffix(1, count));
  }
  std::string stem = any_part.native();
  stem.resize(stem.size() - PartSuffix(1, count).size());

  values_.clear();
  tensors_.clear();
  files_.clear();
  paths_.clear();
  for (int64_t number = 1; number <= count; ++number) {
    const std::filesystem::path part = stem + PartSuffix(number, count);
    if (std::error_code error; !std::filesystem::exists(part, error)) {
      throw Error(Code::kNotFound, "{} is missing. Put all {} parts of the model in one folder.",
                  part.native(), count);
    }
    ReadPart(part);
  }
}

const Gguf::Value* Gguf::Find(std::string_view key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? nullptr : &found->second;
}

void Gguf::ExpectType(bool matches, std::string_view key, std::string_view wanted) const {
  if (matches) return;
  throw Error(Code::kBadModel, "{}: key '{}' has the wrong type; it should be {}.",
              paths_.front().native(), key, wanted);
}

std::optional<bool> Gguf::Bool(std::string_view key) const {
  const Value* value = Find(key);
  if (value == nullptr) return std::nullopt;
  ExpectType(!value->is_array && value->type == Type::kBool, key, "true or false");
  return value->bytes.front() != 0;
}

std::optional<int64_t> Gguf::Integer(std::string_view key) const {
  const Value* value = Find(key);
  if (value == nullptr) return std::nullopt;
  const auto load = InfoOf(value->type).load_integer;
  ExpectType(!value->is_array && load != nullptr, key, "an integer");
  return load(value->bytes.data());
}

std::optional<double> Gguf::Number(std::string_view key) const {
  const Value* value = Find(key);
  if (value == nullptr) return std::nullopt;
  ExpectType(!value->is_array, key, "a number");
  if (value->type == Type::kF32) return Load<float>(value->bytes.data());
  if (value->type == Type::kF64) return Load<double>(value->bytes.data());
  const auto load = InfoOf(value->type).load_integer;
  ExpectType(load != nullptr, key, "a number");
  return static_cast<double>(load(value->bytes.data()));
}

std::optional<std::string_view> Gguf::String(std::string_view key) const {
  const Value* value = Find(key);
  if (value == nullptr) return std::nullopt;
  ExpectType(!value->is_array && value->type == Type::kString, key, "a string");
  return value->bytes.substr(sizeof(uint64_t));
}

std::optional<std::vector<int64_t>> Gguf::Integers(std::string_view key) const {
  const Value* value = Find(key);
  if (value == nullptr) return std::nullopt;
  const TypeInfo& info = InfoOf(value->type);
  ExpectType(value->is_array && info.load_integer != nullptr, key, "an array of integers");
  std::vector<int64_t> integers(value->count);
  for (size_t i = 0; i < integers.size(); ++i) {
    integers[i] = info.load_integer(&value->bytes[i * info.bytes]);
  }
  return integers;
}

std::optional<std::vector<float>> Gguf::Floats(std::string_view key) const {
  const Value* value = Find(key);
  if (value == nullptr) return std::nullopt;
  ExpectType(value->is_array && value->type == Type::kF32, key, "an array of floats");
  std::vector<float> floats(value->count);
  value->bytes.copy(reinterpret_cast<char*>(floats.data()), floats.size() * sizeof(float));
  return floats;
}

std::optional<std::vector<std::string_view>> Gguf::Strings(std::string_view key) const {
  const Value* value = Find(key);
  if (value == nullptr) return std::nullopt;
  ExpectType(value->is_array && value->type == Type::kString, key, "an array of strings");
  Reader reader(paths_.front(), value->bytes);
  std::vector<std::string_view> strings(value->count);
  for (std::string_view& text : strings) text = reader.ReadString();
  return strings;
}

}  // namespace caret
