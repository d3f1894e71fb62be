// What a model's files say about its use, beyond its architecture.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace caret {

// A text of config.json's `caret` object, which caret-train writes. Empty if there is none.
std::string TrainersNote(const std::filesystem::path& folder, const std::string& key);

// Clues to its format for Tab. A file keeps the name within it when it is renamed, or stored by
// its hash.
std::vector<std::string> NamesOfModel(const std::string& name, const std::filesystem::path& path);

// Where caret-train keeps its runs, and the model of each name that has won.
std::filesystem::path TrainingFolder();
std::filesystem::path TrainedModelPath(std::string_view name);
bool HasTrainedModel(std::string_view name);

}  // namespace caret
