// Settings from one object of a model's JSON files. Slow to compile: for .cpp files only.
#pragma once

#include <nlohmann/json.hpp>

#include "engine/files/excerpt.h"
#include "engine/files/json_file.h"
#include "engine/weights/settings.h"

namespace caret {

// A null counts as missing.
class JsonSettings : public Settings {
  using Json = nlohmann::json;

 public:
  JsonSettings(std::filesystem::path path, Json object)
      : Settings(std::move(path)), object_(std::move(object)) {}

  static JsonSettings Read(const std::filesystem::path& file) { return {file, ReadJsonFile(file)}; }
  // A missing file sets nothing.
  static JsonSettings ReadIfPresent(const std::filesystem::path& file) {
    std::error_code error;
    return exists(file, error) || error ? Read(file) : JsonSettings(file, Json::object());
  }

  std::optional<int64_t> Integer(std::string_view key) const override {
    return Get<int64_t>(key, &Json::is_number_integer, "an integer");
  }
  std::optional<double> Number(std::string_view key) const override {
    return Get<double>(key, &Json::is_number, "a number");
  }
  std::optional<std::string> String(std::string_view key) const {
    return Get<std::string>(key, &Json::is_string, "a string");
  }
  std::optional<bool> Flag(std::string_view key) const {
    return Get<bool>(key, &Json::is_boolean, "true or false");
  }
  bool IsSet(std::string_view key) const { return Flag(key).value_or(false); }
  std::optional<Json> List(std::string_view key) const {
    return Get<Json>(key, &Json::is_array, "a list");
  }
  std::optional<JsonSettings> Section(std::string_view key) const {
    std::optional<Json> section = Get<Json>(key, &Json::is_object, "an object");
    if (!section || section->empty()) return std::nullopt;
    return JsonSettings(file(), std::move(*section));
  }
  // The objects in a list, or none if it is missing.
  std::vector<JsonSettings> Sections(std::string_view key) const {
    std::vector<JsonSettings> sections;
    for (Json& item : List(key).value_or(Json::array())) {
      if (!item.is_object()) throw WrongType(key, "a list of objects");
      sections.emplace_back(file(), std::move(item));
    }
    return sections;
  }
  const Json& object() const { return object_; }

 private:
  template <class T>
  std::optional<T> Get(std::string_view key, bool (Json::*has_type)() const,
                       std::string_view wanted) const {
    const auto found = object_.find(std::string(key));
    if (found == object_.end() || found->is_null()) return std::nullopt;
    if (((*found).*has_type)()) return std::make_optional<T>(found->get<T>());
    throw WrongType(key, wanted);
  }
  Error WrongType(std::string_view key, std::string_view wanted) const {
    return {Code::kBadModel, "{}: key '{}' has the wrong type; it should be {}.", file().native(),
            Excerpt(key), wanted};
  }

  Json object_;
};

}  // namespace caret
