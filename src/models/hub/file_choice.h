// Decides which of a repository's files make up a model.
//
// The same choice runs on the hub's list of files and on a snapshot in the cache, so a model counts
// as cached exactly when a download would have left it there.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "models/hub/hub_model.h"

namespace caret {

inline constexpr const char* kConfigFile = "config.json";
inline constexpr const char* kModulesFile = "modules.json";
inline constexpr const char* kShardIndexFile = "model.safetensors.index.json";

struct FileChoice {
  std::vector<std::string> descriptions;  // Config, tokenizer, templates, index. None for GGUF.
  std::vector<std::string> weights;       // Empty if the index names them.

  bool is_gguf() const { return descriptions.empty(); }
  // What to load, once the files are in `snapshot`.
  std::filesystem::path PathIn(const std::filesystem::path& snapshot) const {
    return is_gguf() ? snapshot / weights.front() : snapshot;
  }
};

// With no file named: the safetensors, or else the GGUF file of the most useful quantization that
// we can run. Throws HubRefusal or kUnsupported, and says what the repository has instead.
FileChoice ChooseFiles(const HubModel& model, const std::set<std::string>& available);

// `choice.weights`, or the shards that the index in `snapshot` names. Throws kBadModel for a shard
// that is not available.
std::vector<std::string> WeightFiles(const FileChoice& choice,
                                     const std::filesystem::path& snapshot,
                                     const std::set<std::string>& available);

// The GGUF models with no part missing, each by the name of its first part.
std::vector<std::string> WholeGgufs(const std::set<std::string>& available);

// The names of all the parts of a GGUF model, given any one.
std::vector<std::string> GgufParts(const std::string& name);

}  // namespace caret
