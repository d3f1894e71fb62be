// Reads the JSON that comes with a model, within limits of size and nesting.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace caret {

// `text` must hold one object, in UTF-8, of at most 100 MB and 64 levels. `path` names it in
// errors. Python writes NaN and Infinity, which JSON lacks; they read as null. Throws kBadModel.
nlohmann::json ParseJsonObject(std::string_view text, const std::filesystem::path& path);

// The same for a whole file, which may also be UTF-16. Throws kNotFound if it is missing.
nlohmann::json ReadJsonFile(const std::filesystem::path& path);

// The same for a file that holds one array.
nlohmann::json ReadJsonListFile(const std::filesystem::path& path);

}  // namespace caret
