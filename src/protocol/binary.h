// Plain values as bytes, for attachments between two processes of one executable.
//
// Strings are carried exactly, whatever they hold. A struct is its fields in order, which are found
// by the compiler: one that is added is never forgotten. So this is no format for a file, nor for
// another machine or version, unless the struct is frozen.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "base/error.h"

namespace caret::binary {

template <class Value, template <class...> class Template>
constexpr bool kIsA = false;
template <template <class...> class Template, class... Parts>
constexpr bool kIsA<Template<Parts...>, Template> = true;

struct AnyField {
  template <class Field>
  operator Field() const;
};

// A struct has as many fields as the most values that can initialize it.
template <class Struct, class... Known>
constexpr int FieldCount() {
  if constexpr (kIsA<Struct, std::pair>) {
    return 2;
  } else if constexpr (requires { Struct{Known()..., AnyField()}; }) {
    return FieldCount<Struct, Known..., AnyField>();
  } else {
    return sizeof...(Known);
  }
}

template <class Struct>
auto FieldsOf(Struct& value) {
  constexpr int kCount = FieldCount<std::remove_const_t<Struct>>();
  // clang-format off
#define CARET_FIELDS(count, ...) \
  if constexpr (kCount == (count)) { auto& [__VA_ARGS__] = value; return std::tie(__VA_ARGS__); }
  CARET_FIELDS(1, a)
  CARET_FIELDS(2, a, b)
  CARET_FIELDS(3, a, b, c)
  CARET_FIELDS(4, a, b, c, d)
  CARET_FIELDS(5, a, b, c, d, e)
  CARET_FIELDS(6, a, b, c, d, e, f)
  CARET_FIELDS(7, a, b, c, d, e, f, g)
  CARET_FIELDS(8, a, b, c, d, e, f, g, h)
  CARET_FIELDS(9, a, b, c, d, e, f, g, h, i)
  CARET_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  CARET_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  CARET_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  CARET_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  CARET_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  CARET_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  CARET_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  CARET_FIELDS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  CARET_FIELDS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  CARET_FIELDS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  CARET_FIELDS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  CARET_FIELDS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  CARET_FIELDS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  CARET_FIELDS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
  CARET_FIELDS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
#undef CARET_FIELDS
  // clang-format on
}

template <class Value>
void Put(std::string& bytes, const Value& value) {
  if constexpr (std::is_scalar_v<Value>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    Put(bytes, static_cast<uint32_t>(value.size()));
    bytes.append(value);
  } else if constexpr (kIsA<Value, std::vector>) {
    Put(bytes, static_cast<uint32_t>(value.size()));
    for (const auto& item : value) Put(bytes, item);
  } else if constexpr (kIsA<Value, std::optional>) {
    Put(bytes, value.has_value());
    if (value) Put(bytes, *value);
  } else if constexpr (kIsA<Value, std::variant>) {
    Put(bytes, static_cast<uint8_t>(value.index()));
    std::visit([&](const auto& held) { Put(bytes, held); }, value);
  } else {
    std::apply([&](const auto&... fields) { (Put(bytes, fields), ...); }, FieldsOf(value));
  }
}

inline void Require(bool sound) {
  if (!sound) throw Error(Code::kBadInput, "a message's attachment is cut short or damaged");
}

template <class Number>
Number TakeNumber(std::string_view& bytes) {
  Number number;
  Require(bytes.size() >= sizeof number);
  std::memcpy(&number, bytes.data(), sizeof number);
  bytes.remove_prefix(sizeof number);
  return number;
}

// Every item takes a byte at least, so a false count is seen before memory is taken for it.
inline size_t TakeCount(std::string_view& bytes) {
  const size_t count = TakeNumber<uint32_t>(bytes);
  Require(count <= bytes.size());
  return count;
}

template <class Value>
void Take(std::string_view& bytes, Value& value) {
  if constexpr (std::is_same_v<Value, bool>) {
    value = TakeNumber<uint8_t>(bytes) != 0;
  } else if constexpr (std::is_scalar_v<Value>) {
    value = TakeNumber<Value>(bytes);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    const size_t size = TakeCount(bytes);
    value.assign(bytes.data(), size);
    bytes.remove_prefix(size);
  } else if constexpr (kIsA<Value, std::vector>) {
    value.resize(TakeCount(bytes));
    for (auto& item : value) Take(bytes, item);
  } else if constexpr (kIsA<Value, std::optional>) {
    value.reset();
    if (TakeNumber<uint8_t>(bytes) != 0) Take(bytes, value.emplace());
  } else if constexpr (kIsA<Value, std::variant>) {
    const size_t index = TakeNumber<uint8_t>(bytes);
    Require(index < std::variant_size_v<Value>);
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      ((index == kIndex ? Take(bytes, value.template emplace<kIndex>()) : void()), ...);
    }(std::make_index_sequence<std::variant_size_v<Value>>());
  } else {
    std::apply([&](auto&... fields) { (Take(bytes, fields), ...); }, FieldsOf(value));
  }
}

}  // namespace caret::binary

namespace caret {

// Numbers, enums and strings, and vectors, optionals, variants, pairs and structs of them.
template <class... Values>
std::string ToBinary(const Values&... values) {
  std::string bytes;
  (binary::Put(bytes, values), ...);
  return bytes;
}

// Throws kBadInput unless `bytes` are just such values.
template <class... Values>
std::tuple<Values...> AllFromBinary(std::string_view bytes) {
  std::tuple<Values...> values;
  std::apply([&](auto&... each) { (binary::Take(bytes, each), ...); }, values);
  binary::Require(bytes.empty());
  return values;
}

template <class Value>
Value FromBinary(std::string_view bytes) {
  return std::get<0>(AllFromBinary<Value>(bytes));
}

}  // namespace caret
