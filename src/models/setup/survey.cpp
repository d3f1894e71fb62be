#include "models/setup/survey.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/environment.h"
#include "base/http_client.h"
#include "base/interrupt.h"
#include "edit/words.h"
#include "engine/embedding/folder.h"
#include "engine/files/json_file.h"
#include "engine/weights/checkpoint.h"
#include "models/config_file.h"
#include "models/hub/cached_repository.h"
#include "models/hub/file_choice.h"
#include "models/hub/inventory.h"
#include "models/prompt/chat_format.h"
#include "models/prompt/tab_format.h"
#include "models/remote/api.h"
#include "models/remote/endpoint.h"
#include "models/remote/guesses.h"
#include "models/remote/json_fields.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr size_t kMaxListBytes = 4'000'000;
constexpr std::chrono::seconds kOllamaStallLimit(3);
constexpr double kBytesOfABillion = 0.6e9;  // At the usual four or five bits a weight.

struct KnownService {
  const char* name;
  const char* variable;
  const char* url;
};

// Each speaks Chat Completions.
constexpr auto kKnownServices = std::to_array<KnownService>({
    {"openrouter", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1"},
    {"gemini", "GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta/openai"},
    {"deepseek", "DEEPSEEK_API_KEY", "https://api.deepseek.com"},
    {"mistral", "MISTRAL_API_KEY", "https://api.mistral.ai/v1"},
    {"groq", "GROQ_API_KEY", "https://api.groq.com/openai/v1"},
    {"xai", "XAI_API_KEY", "https://api.x.ai/v1"},
});

Provider ProviderNamed(const std::string& name) {
  return std::get<RemoteSpec>(ParseModelSpec(name + ":any", {}, ConfiguredProviders())).provider;
}

bool NameHas(const ModelOffer& offer, std::initializer_list<std::string_view> clues) {
  const std::string name = AsciiLower(offer.name);
  return std::ranges::any_of(clues, [&](auto clue) { return name.find(clue) < name.size(); });
}

// A base model may have a chat template too, so names decide.
bool SoundsLikeChat(const ModelOffer& offer) {
  if (NameHas(offer, {"base", "-text", "starcoder"}) || RecognizeTabFormat(offer.name) != nullptr) {
    return NameHas(offer, {"instruct"}) ||
           (offer.source.starts_with("Ollama") && NameHas(offer, {"qwen", "codellama"}) &&
            !NameHas(offer, {"base"}));
  }
  return offer.source.starts_with("Ollama") || NameHas(offer, {"instruct", "chat", "qwen3"});
}

std::string RolesOf(const ModelOffer& offer) {
  if (!SoundsLikeChat(offer)) return "tab";
  return RecognizeTabFormat(offer.name) != nullptr ? "edit agent plan tab" : "edit agent plan";
}

void GuessSize(ModelOffer& offer, std::string_view stated = "") {
  if (offer.weight_bytes == 0) offer.weight_bytes = offer.bytes;
  offer.billions = BillionsOfParameters(offer.name);
  if (offer.billions == 0) offer.billions = BillionsOfParameters(stated);
  if (offer.billions == 0)
    offer.billions = static_cast<double>(offer.weight_bytes) / kBytesOfABillion;
}

// Roughly: it leaves out the output, and takes every layer to have experts.
double ActiveShare(const ModelConfig& config) {
  const ExpertConfig& experts = config.experts;
  const double always =
      2.0 * (config.heads + config.kv_heads) * config.head_size + 3.0 * experts.shared_ffn_size;
  return (always + 3.0 * experts.active * experts.ffn_size) /
         (always + 3.0 * experts.count * experts.ffn_size);
}

ModelOffer Examine(ModelOffer offer, const fs::path& path) {
  try {
    const bool is_folder = fs::is_directory(path);
    if (is_folder && IsEmbeddingFolder(path)) {
      offer.roles = "embed";
    } else {
      const Checkpoint checkpoint = OpenCheckpoint(path);
      offer.active_share = ActiveShare(checkpoint.config);
      offer.bytes = 0;
      for (const fs::path& file : checkpoint.tensors.files()) offer.bytes += SizeOrZero(file);
      if (checkpoint.may_quantize) offer.weight_bytes = offer.bytes * 17 / 32;  // 16 bits to Q8_0.
      if (NameHas(offer, {"embed", "rerank"})) throw Error(Code::kUnsupported, "it writes no text");
      if (SoundsLikeChat(offer)) {
        ChatFormat(*Tokenizer::Load(path), "").Encode({.messages = {{"user", "Hello"}}});
      }
      offer.roles = RolesOf(offer);
    }
  } catch (const Error& error) {
    if (error.code() == Code::kInterrupted) throw;
    offer.problem = error.what();
  }
  GuessSize(offer);
  return offer;
}

void FindGgufs(const fs::path& folder, const char* source, std::vector<ModelOffer>& offers) {
  for (const std::string& name : WholeGgufs(FilesBelow(folder))) {
    const fs::path path = fs::absolute(folder / name);
    if (path.filename().native().find("mmproj") != std::string::npos) continue;  // A model's eyes.
    offers.push_back(Examine({path, path.stem(), source, SizeOrZero(path)}, path));
  }
}

// manifests/REGISTRY/OWNER/NAME/TAG lists layers, of which one is a GGUF file in blobs/.
void FindOllamaBlobs(const fs::path& folder, std::vector<ModelOffer>& offers) {
  for (const fs::path manifest : FilesBelow(folder / "manifests")) {
    Json listed;
    try {
      listed = ReadJsonFile(folder / "manifests" / manifest);
    } catch (const Error&) {
      continue;  // Not Ollama's.
    }
    for (const Json& layer : Member(listed, "layers")) {
      const std::string_view digest = TextOf(layer, "digest");
      if (TextOf(layer, "mediaType") != "application/vnd.ollama.image.model" ||
          !digest.starts_with("sha256:") || !IsHex(digest.substr(7), 64)) {
        continue;
      }
      const fs::path path =
          fs::absolute(folder / "blobs" / fmt::format("sha256-{}", digest.substr(7)));
      const std::string name =
          manifest.parent_path().filename().native() + ':' + manifest.filename().native();
      offers.push_back(Examine({path, name, "Ollama's folder", SizeOrZero(path)}, path));
    }
  }
}

ModelOffer ServedModel(const Json& entry, bool is_local) {
  const Json& details = Member(entry, "details");
  const Json& size = Member(entry, "size");
  const Json& abilities = Member(entry, "capabilities");  // Older servers give none.
  const auto can = [&](const char* ability) {
    return std::find(abilities.begin(), abilities.end(), ability) != abilities.end();
  };
  const std::string name(TextOf(entry, "name"));
  ModelOffer offer = {"ollama:" + name, name, "Ollama",
                      size.is_number_unsigned() ? size.get<uint64_t>() : 0};
  offer.is_served = true;
  GuessSize(offer, TextOf(details, "parameter_size"));
  if (!is_local || !TextOf(entry, "remote_host").empty() || name.ends_with("cloud")) {
    offer.problem = "it runs on another machine, so it is used only if you name it";
  } else if (can("embedding") || NameHas(offer, {"embed"}) ||
             TextOf(details, "family").ends_with("bert")) {
    offer.roles = "embed";
  } else if (abilities.is_array() && !can("tools") && SoundsLikeChat(offer)) {
    offer.roles = can("insert") ? "edit tab" : "edit";
  } else {
    offer.roles = RolesOf(offer);
  }
  return offer;
}

}  // namespace

std::vector<FoundKey> FindKeys() {
  std::vector<Provider> providers = ConfiguredProviders();
  const auto is_listed = [&](std::string_view name) {
    return std::ranges::count(providers, name, &Provider::name) > 0;
  };
  for (const char* const name : {"anthropic", "openai"}) {
    if (!is_listed(name)) providers.push_back(ProviderNamed(name));
  }
  std::vector<FoundKey> keys;
  for (const Provider& provider : providers) {
    try {
      const RemoteEndpoint endpoint(provider);
      if (endpoint.has_key())
        keys.push_back({provider.name, endpoint.key_setting(), "", endpoint.host()});
    } catch (const Error&) {
      // It has no key that can be used. `caret doctor` says why.
    }
  }
  for (const KnownService& service : kKnownServices) {
    if (GetEnv(service.variable) && !is_listed(service.name) &&
        std::ranges::count(keys, service.variable, &FoundKey::setting) == 0) {
      keys.push_back({service.name, service.variable, service.url, ""});
    }
  }
  return keys;
}

OllamaSurvey SurveyOllama() {
  OllamaSurvey survey;
  try {
    const RemoteEndpoint endpoint(ProviderNamed("ollama"));
    survey.host = endpoint.host();
    const bool is_local = IsLoopbackUrl(endpoint.url());
    std::string text;
    const auto keep = [&](const ClientResponse& /*response*/, std::string_view bytes) {
      if ((text += bytes).size() > kMaxListBytes)
        throw Error(Code::kUnsupported, "its list has no end");
    };
    const ClientRequest request = {.url = endpoint.UrlOf("/api/tags"),
                                   .stall_limit = kOllamaStallLimit};
    const ClientResponse response = HttpClient().Get(request, keep, InterruptToken());
    if (!response.ok()) throw Error(Code::kNetwork, "it answered {}", response.status);
    const Json list = ParseJsonObject(text, "its list of models");
    for (const Json& entry : Member(list, "models")) {
      if (!TextOf(entry, "name").empty()) survey.models.push_back(ServedModel(entry, is_local));
    }
  } catch (const ConnectError&) {
    survey.problem = "not running";
  } catch (const Error& error) {
    if (error.code() == Code::kInterrupted) throw;
    survey.problem = error.what();
  }
  return survey;
}

std::vector<ModelOffer> FindModelsOnDisk(const HubSettings& settings) {
  std::vector<ModelOffer> offers;
  for (const InventoryEntry& entry : ListCache(settings.cache_folder)) {
    if (entry.partial) continue;
    const HubModel& model = entry.model;
    offers.push_back(
        Examine({model.spec(), model.name(), "Hugging Face cache", entry.bytes}, entry.path));
  }
  const fs::path home = HomeFolder();
  const fs::path caches = GetEnv("XDG_CACHE_HOME").value_or(home / ".cache");
  FindGgufs(home / ".lmstudio/models", "LM Studio", offers);
  FindGgufs(caches / "lm-studio/models", "LM Studio", offers);
  FindGgufs(GetEnv("LLAMA_CACHE").value_or(caches / "llama.cpp"), "llama.cpp", offers);
  if (const auto folder = GetEnv("OLLAMA_MODELS")) {
    FindOllamaBlobs(*folder, offers);
  } else {
    FindOllamaBlobs(home / ".ollama/models", offers);
    FindOllamaBlobs("/usr/share/ollama/.ollama/models", offers);  // The system service's.
  }
  return offers;
}

}  // namespace caret
