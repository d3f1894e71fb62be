#include "models/model_notes.h"

#include <nlohmann/json.hpp>

#include "base/environment.h"
#include "base/path_exists.h"
#include "engine/files/gguf.h"
#include "engine/files/json_file.h"

namespace caret {

std::string TrainersNote(const std::filesystem::path& folder, const std::string& key) {
  if (!PathExists(folder / "config.json")) return "";
  nlohmann::json notes = ReadJsonFile(folder / "config.json")["caret"];
  return notes.is_object() && notes[key].is_string() ? notes[key].get<std::string>() : "";
}

std::vector<std::string> NamesOfModel(const std::string& name, const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) {
    return {TrainersNote(path, "tab_model"), name, path.filename()};
  }
  std::vector<std::string> names = {name, path.filename()};
  const Gguf file(path);
  for (const char* const key : {"general.name", "general.basename"}) {
    names.emplace_back(file.String(key).value_or(""));
  }
  return names;
}

std::filesystem::path TrainingFolder() { return StateFolder() / "training"; }

std::filesystem::path TrainedModelPath(std::string_view name) {
  return TrainingFolder() / "models" / name;
}

bool HasTrainedModel(std::string_view name) {
  return PathExists(TrainedModelPath(name) / "config.json");
}

}  // namespace caret
