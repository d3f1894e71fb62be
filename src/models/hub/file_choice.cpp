#include "models/hub/file_choice.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <nlohmann/json.hpp>

#include "base/ascii.h"
#include "engine/files/json_file.h"

namespace caret {
namespace {

constexpr const char* kSentenceConfigFile = "config_sentence_transformers.json";
// Those that mark an embedding model come before the config, which is checked as it arrives.
constexpr std::array kDescriptionFiles = {kModulesFile,
                                          kSentenceConfigFile,
                                          "sentence_bert_config.json",
                                          "1_Pooling/config.json",
                                          kConfigFile,
                                          "generation_config.json",
                                          "tokenizer.json",
                                          "tokenizer_config.json",
                                          "chat_template.jinja",
                                          "chat_template.json"};
constexpr const char* kUnshardedFile = "model.safetensors";

// Most useful first. Q4_K_M is the usual balance of size and quality. Q4_0 and Q5_0 come late
// because such files often hold a few Q4_1 tensors, which we cannot run.
constexpr std::array<std::string_view, 16> kQuantizations = {
    "q4_k_m", "q5_k_m", "q4_k_s", "q5_k_s", "q4_k", "q5_k", "q6_k", "q8_0",
    "q4_0",   "q5_0",   "q5_1",   "f16",    "fp16", "bf16", "f32",  "fp32"};

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// "x-q4_0.gguf" has the tag "q4_0"; "x-iq4_0.gguf" and "x-q4_0_8_8.gguf" do not.
bool HasTag(std::string_view name, std::string_view tag) {
  for (size_t at = name.find(tag); at != std::string_view::npos; at = name.find(tag, at + 1)) {
    const bool starts = at == 0 || std::isalnum(static_cast<unsigned char>(name[at - 1])) == 0;
    const std::string_view rest = name.substr(at + tag.size());
    if (starts && (rest.starts_with('.') || rest.starts_with('-'))) return true;
  }
  return false;
}

// Like "q2_k" or "iq4_xs".
bool NamesAQuantization(std::string_view name) {
  for (size_t i = 0; i + 2 < name.size(); ++i) {
    if (name[i] == 'q' && IsDigit(name[i + 1]) && name[i + 2] == '_') return true;
  }
  return false;
}

// Lower is better. Nullopt for a file that we cannot run.
std::optional<size_t> Rank(std::string_view file) {
  const std::string name = AsciiLower(file);
  if (name.find("mmproj") != std::string::npos) return std::nullopt;  // A vision encoder.
  for (size_t rank = 0; rank < kQuantizations.size(); ++rank) {
    if (HasTag(name, kQuantizations[rank])) return rank;
  }
  if (NamesAQuantization(name) || name.ends_with("imatrix.gguf")) return std::nullopt;
  return kQuantizations.size();
}

std::string ListSome(const std::vector<std::string>& names) {
  constexpr size_t kMostShown = 12;
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMostShown); ++i) text += "\n  " + names[i];
  if (names.size() > kMostShown) text += fmt::format("\n  and {} more", names.size() - kMostShown);
  return text;
}

FileChoice ChooseNamedGguf(const HubModel& model, const std::set<std::string>& available) {
  FileChoice choice{.weights = GgufParts(model.file)};
  for (const std::string& part : choice.weights) {
    if (available.contains(part)) continue;
    const std::vector<std::string> others = WholeGgufs(available);
    throw HubRefusal(Code::kNotFound, "{} has no file {}{}", model.repository, part,
                     others.empty() ? "" : ". It has:" + ListSome(others));
  }
  return choice;
}

std::optional<std::string> BestGguf(const std::vector<std::string>& names) {
  std::optional<std::string> best;
  std::pair<size_t, size_t> best_key;
  for (const std::string& name : names) {
    const std::optional<size_t> rank = Rank(name);
    if (!rank) continue;
    const std::pair key(*rank, name.size());  // A longer name is a variant, or split.
    if (!best || key < best_key) {
      best = name;
      best_key = key;
    }
  }
  return best;
}

}  // namespace

FileChoice ChooseFiles(const HubModel& model, const std::set<std::string>& available) {
  if (!model.file.empty()) return ChooseNamedGguf(model, available);

  // sentence-transformers saves a static model with no config, and once did so in a folder.
  const std::string nested = "0_StaticEmbedding/";
  const std::string folder = available.contains(nested + kUnshardedFile) ? nested : "";
  const bool unsharded = available.contains(folder + kUnshardedFile);
  const bool described = available.contains(kConfigFile) || available.contains(kSentenceConfigFile);
  const char* const missing = !unsharded && !available.contains(kShardIndexFile) ? kUnshardedFile
                              : !described                                       ? kConfigFile
                              : !available.contains(folder + "tokenizer.json")   ? "tokenizer.json"
                                                                                 : nullptr;
  if (missing == nullptr) {
    FileChoice choice;
    for (const char* name : kDescriptionFiles) {
      if (available.contains(name)) choice.descriptions.emplace_back(name);
    }
    if (!folder.empty()) choice.descriptions.push_back(folder + "tokenizer.json");
    if (unsharded) {
      choice.weights.push_back(folder + kUnshardedFile);
    } else {
      choice.descriptions.emplace_back(kShardIndexFile);
    }
    return choice;
  }

  const std::vector<std::string> ggufs = WholeGgufs(available);
  if (const auto best = BestGguf(ggufs)) return {.weights = GgufParts(*best)};
  if (ggufs.empty()) {
    throw Error(Code::kUnsupported, "{} has no {} and no GGUF file, so Caret cannot run it",
                model.repository, missing);
  }
  throw Error(Code::kUnsupported,
              "{} has no quantization that Caret can run, such as Q4_K_M or Q8_0. It has:{}",
              model.repository, ListSome(ggufs));
}

std::vector<std::string> WeightFiles(const FileChoice& choice,
                                     const std::filesystem::path& snapshot,
                                     const std::set<std::string>& available) {
  if (!choice.weights.empty()) return choice.weights;
  const std::filesystem::path path = snapshot / kShardIndexFile;
  const nlohmann::json index = ReadJsonFile(path);
  const auto map = index.find("weight_map");
  if (map == index.end() || !map->is_object() || map->empty()) {
    throw Error(Code::kBadModel, "{} has no weight_map", path.native());
  }
  std::set<std::string> shards;
  for (const nlohmann::json& shard : *map) {
    if (!shard.is_string() || !available.contains(shard.get<std::string>())) {
      throw Error(Code::kBadModel, "{} names {:.200}, which is not in the repository",
                  path.native(), shard.dump());
    }
    shards.insert(shard.get<std::string>());
  }
  return {shards.begin(), shards.end()};
}

std::vector<std::string> WholeGgufs(const std::set<std::string>& available) {
  std::vector<std::string> names;
  for (const std::string& name : available) {
    if (!IsGguf(name)) continue;
    const std::vector<std::string> parts = GgufParts(name);
    const auto is_there = [&](const std::string& part) { return available.contains(part); };
    if (name == parts.front() && std::ranges::all_of(parts, is_there)) names.push_back(name);
  }
  return names;
}

std::vector<std::string> GgufParts(const std::string& name) {
  constexpr std::string_view kExample = "-00001-of-00003.gguf";
  constexpr uint64_t kMostParts = 1000;
  if (name.size() < kExample.size()) return {name};
  const std::string stem = name.substr(0, name.size() - kExample.size());
  const std::string suffix = name.substr(stem.size());
  const uint64_t count = ParseUnsigned(suffix.substr(10, 5)).value_or(0);
  const uint64_t number = ParseUnsigned(suffix.substr(1, 5)).value_or(0);
  const auto part_name = [&](uint64_t part) {
    return fmt::format("{}-{:05}-of-{:05}.gguf", stem, part, count);
  };
  if (number < 1 || number > count || count > kMostParts || part_name(number) != name)
    return {name};
  std::vector<std::string> parts;
  for (uint64_t part = 1; part <= count; ++part) parts.push_back(part_name(part));
  return parts;
}

}  // namespace caret
