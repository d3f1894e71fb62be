#include "models/embedder_choice.h"

#include "base/interrupt.h"
#include "engine/embedding/folder.h"
#include "models/local_embedder.h"
#include "models/model_choice.h"
#include "models/model_notes.h"
#include "models/remote/api.h"
#include "models/remote/endpoint.h"
#include "models/remote/remote_embedder.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

const Role& EmbedRole() { return *FindRole("embed"); }

EmbedderChoice RemoteChoice(const RemoteSpec& spec) {
  const RemoteApi& api = *spec.provider.api;
  if (api.embeddings_path.empty()) {
    throw Error(Code::kUnsupported,
                "{} cannot embed: the {} API has no route for embeddings. Use a local model, "
                "openai:NAME or ollama:NAME",
                spec.spec(), api.name);
  }
  RemoteEndpoint endpoint(spec.provider);
  return {.name = spec.spec(),
          .url = endpoint.EmbeddingsUrl(),
          .remote_model = spec.model,
          .headers = endpoint.Headers(InterruptToken()),
          .authorities_file = endpoint.authorities_file()};
}

// The check takes no time, and the user hears of a wrong model from the command, not a daemon.
EmbedderChoice LocalChoice(const ChosenModel& chosen) {
  ReadEmbeddingFolder(chosen.path, chosen.from_hub ? fs::path("hf:" + chosen.name) : chosen.path);
  const fs::path path = fs::absolute(chosen.path).lexically_normal();
  // A trained model's name passes to a better one, which a running daemon must then load.
  const bool is_trained = path.native().starts_with(fs::absolute(TrainedModelPath("")).native());
  return {.name = chosen.name, .path = is_trained ? fs::canonical(path) : path};
}

EmbedderChoice Choose(const std::optional<ModelSpec>& asked, Progress& progress) {
  if (asked && std::holds_alternative<NoModel>(*asked)) return {};
  if (const auto* remote = asked ? std::get_if<RemoteSpec>(&*asked) : nullptr) {
    return RemoteChoice(*remote);
  }
  return LocalChoice(ChooseModel(asked, EmbedRole(), HubSettings::FromEnvironment(), progress));
}

}  // namespace

EmbedderChoice ChooseEmbedder(const std::string& flag, Progress& progress) {
  return Choose(AskedModel(flag, EmbedRole()), progress);
}

EmbedderChoice EmbedderAtHand() {
  const std::optional<ModelSpec> spec =
      StatusOf(EmbedRole(), HubSettings::FromEnvironment()).at_hand;
  Progress silent;
  return spec ? Choose(spec, silent) : EmbedderChoice();
}

bool NamesEmbeddingModel(const std::string& flag, Progress& progress) {
  if (flag.empty()) return false;
  const Role any{.kind = ModelKind::kAny};
  const ModelSpec spec = *AskedModel(flag, any);
  if (std::holds_alternative<NoModel>(spec) || std::holds_alternative<RemoteSpec>(spec))
    return false;
  return IsEmbeddingFolder(ChooseModel(spec, any, HubSettings::FromEnvironment(), progress).path);
}

std::shared_ptr<Embedder> OpenEmbedder(const EmbedderChoice& choice) {
  if (!choice.url.empty()) return std::make_shared<RemoteEmbedder>(choice);
  if (choice.path.empty()) return nullptr;
  Progress silent;
  return std::make_shared<LocalEmbedder>(
      choice.name, choice.path, choice.quantized ? Quantization::kQ8_0 : Quantization::kNone,
      silent);
}

}  // namespace caret
