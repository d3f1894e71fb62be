// models/setup/: what this machine offers, and which model should take each role.
//
// Invariant: the only request is for the list of an Ollama's models, and no key is read out. Held
// by test_keys_are_found_and_neither_shown_nor_used in tests/e2e/test_setup.py.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/hub/hub_settings.h"

namespace caret {

struct FoundKey {
  std::string provider;
  std::string setting;  // Where the key is: "OPENAI_API_KEY".
  std::string url;      // For a provider that config.toml lacks. Else empty, and this is set:
  std::string host;
};

struct ModelOffer {
  std::string spec;    // As --model takes it.
  std::string name;    // For people.
  std::string source;  // "Ollama", "LM Studio", ... Empty for one that is yet to be downloaded.
  uint64_t bytes = 0;  // On disk.
  uint64_t weight_bytes = 0;  // In memory.
  double billions = 0;        // Of parameters.
  bool is_served = false;     // By Ollama, so perhaps on a GPU. Else our engine runs it.
  // Apart by spaces. Empty for a model that Caret cannot use, and then `problem` says why.
  std::string roles;
  std::string problem = {};
  double active_share = 1;  // Of its weights, that one token uses.
};

struct OllamaSurvey {
  std::string host;
  std::string problem;  // Empty if it answered.
  std::vector<ModelOffer> models;
};

// Runs no key_command. Throws for a mistake in config.toml.
std::vector<FoundKey> FindKeys();

// Waits for a few seconds at most. Models that run on another machine get no role.
OllamaSurvey SurveyOllama();

// In the Hugging Face cache and the usual folders of LM Studio, llama.cpp and Ollama. Reads each
// model's header, and a chat model's tokenizer.
std::vector<ModelOffer> FindModelsOnDisk(const HubSettings& settings);

}  // namespace caret
