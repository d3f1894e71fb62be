#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <sstream>

#include "base/ascii.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/http_client.h"
#include "cli/commands.h"
#include "cli/model_flags.h"
#include "cli/serve_team.h"
#include "cli/serving.h"
#include "cli/terminal.h"
#include "cli/terminal_progress.h"
#include "models/embedder_choice.h"
#include "models/model_spec.h"
#include "serve/api/api.h"
#include "serve/http/server.h"
#include "serve/jobs/front.h"
#include "serve/team/team_api.h"

namespace caret {
namespace {

constexpr uint64_t kMegabyte = 1'000'000;

struct ServeFlags {
  ModelFlags model;
  std::string embed_model;
  std::string host = "127.0.0.1";
  int port = 8080;
  std::string api_key;
  std::string admin_key;
  std::string allowed_hosts;
  std::string tls_certificates;
  std::string tls_key;
  bool team = false;
  int rate = FrontParts().requests_a_minute;
  bool index = false;
  std::string index_dir;
  int index_quota_mb = static_cast<int>(TeamLimits().member_bytes / kMegabyte);

  std::string folder() const {
    return index_dir.empty() ? DefaultServerFolder().native() : index_dir;
  }
  TeamLimits index_limits() const { return {.member_bytes = index_quota_mb * kMegabyte}; }
  bool runs_models() const { return !index || names_language_model() || !embed_model.empty(); }
  bool names_language_model() const { return !model.model.empty() && model.model != "none"; }
};

std::string MachineName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

AccessRules ChooseAccess(const ServeFlags& flags, const Listener& listener) {
  AccessRules rules{.api_key = ChooseKey(flags.api_key, "CARET_API_KEY", "API"),
                    .host_names = {flags.host},
                    .any_ip_address = !listener.is_loopback()};
  std::istringstream names(flags.allowed_hosts);
  for (std::string name; std::getline(names, name, ',');) {
    rules.host_names.emplace_back(TrimAscii(name));
  }
  if (listener.is_loopback()) return rules;
  if (rules.api_key.empty() && flags.runs_models() && !flags.team) {
    throw Error(Code::kBadInput,
                "--host {} would let other machines use the model; set a key with CARET_API_KEY "
                "or --api-key",
                flags.host);
  }
  if (!listener.tls()) {
    WriteToStandardError(
        "Other machines can connect. Keys and code travel unencrypted; see --tls-cert.\n");
  }
  rules.host_names.push_back(MachineName());
  return rules;
}

std::optional<TlsIdentity> ChooseTls(const ServeFlags& flags) {
  if (flags.tls_certificates.empty() != flags.tls_key.empty()) {
    throw Error(Code::kBadInput, "--tls-cert and --tls-key go together");
  }
  if (flags.tls_key.empty()) return std::nullopt;
  return TlsIdentity(flags.tls_certificates, flags.tls_key);
}

// Null without --index.
std::unique_ptr<HttpHandler> OpenTeamIndex(const ServeFlags& flags, const AccessRules& access,
                                           Api& api) {
  if (!flags.index) {
    if (!flags.index_dir.empty())
      throw Error(Code::kBadInput, "--index-dir needs --index or --team");
    return nullptr;
  }
  const std::string folder = flags.folder();
  auto team = std::make_unique<TeamApi>(folder, access, flags.index_limits(),
                                        flags.runs_models() ? &api : nullptr);
  WriteToStandardError(StripControls(
      fmt::format("The team index is in {}. 'caret keys add' lets a member in.\n", folder)));
  return team;
}

std::unique_ptr<Backend> BackendFor(std::unique_ptr<Model> model) {
  if (dynamic_cast<LocalModel*>(model.get()) != nullptr) {
    return LocalBackend(std::unique_ptr<LocalModel>(static_cast<LocalModel*>(model.release())));
  }
  WriteToStandardError(StripControls(fmt::format(
      "Chats are relayed to {}, at your cost. Other routes need a local model.\n", model->name())));
  return RemoteBackend(std::move(model));
}

// Null for `none`.
std::unique_ptr<EmbeddingService> OpenEmbeddings(const std::string& spec, const ModelFlags& flags) {
  TerminalProgress progress;
  const EmbedderChoice choice = ChooseEmbedder(spec, progress);
  if (choice.name.empty()) return nullptr;
  if (choice.path.empty()) {
    throw Error(Code::kUnsupported,
                "--embed-model takes a local model. {} has a /v1/embeddings of its own, at {}",
                choice.name, UrlHost(choice.url));
  }
  const auto embedder = std::make_shared<LocalEmbedder>(
      choice.name, choice.path, flags.quant == "none" ? Quantization::kNone : Quantization::kQ8_0,
      progress);
  return std::make_unique<EmbeddingService>(embedder, spec, flags.threads);
}

void OpenModels(const ServeFlags& flags, Api& api) {
  TerminalProgress progress;
  const bool only_embeds = NamesEmbeddingModel(flags.model.model, progress);
  if (only_embeds && !flags.embed_model.empty()) {
    throw Error(Code::kBadInput,
                "{} is an embedding model; with --embed-model, --model takes a language model",
                flags.model.model);
  }
  const std::string& embed_spec = only_embeds ? flags.model.model : flags.embed_model;
  auto embeddings = embed_spec.empty() ? nullptr : OpenEmbeddings(embed_spec, flags.model);
  const bool generates = !only_embeds && (!flags.index || flags.names_language_model());
  std::unique_ptr<Model> model = generates ? OpenOwnModel(flags.model, "edit") : nullptr;
  if (!model && !embeddings) throw ModelNeeded();

  std::string ready;
  if (model) {
    ready += fmt::format("{} is ready, with a context of {} tokens. ", model->name(),
                         model->context_length());
  }
  if (embeddings) {
    ready += fmt::format("{} is ready to embed texts of up to {} tokens. ", embeddings->name(),
                         embeddings->max_tokens());
  }
  if (const auto* local = dynamic_cast<LocalModel*>(model.get())) {
    api.SetWeightsLoader([sibling = local->SiblingLoader()](const WeightsOrder& order) {
      TerminalProgress loading;
      return LocalBackend(sibling(order.model, order.adapter, loading), order.version);
    });
  }
  api.SetBackend(model ? BackendFor(std::move(model)) : nullptr, std::move(embeddings));
  WriteToStandardError(StripControls(ready) + "Ctrl-C stops.\n");
}

int Serve(const ServeFlags& flags) {
  // The port comes first, since the model may take minutes.
  const Listener listener(flags.host, flags.port, ChooseTls(flags));
  const AccessRules access = ChooseAccess(flags, listener);
  if (flags.team) {
    if (!flags.api_key.empty()) {
      throw Error(Code::kBadInput,
                  "with --team, each user has a key from 'caret keys add'; leave out --api-key");
    }
    if (!flags.admin_key.empty()) {
      throw Error(Code::kBadInput, "a team's models cannot be replaced; leave out --admin-key");
    }
    ServeTeam(
        listener,
        {flags.folder(), flags.tls_key.empty() ? "" : std::filesystem::absolute(flags.tls_key),
         access, flags.index_limits(), flags.rate, flags.model, flags.embed_model, BackendFor,
         [&](const std::string& spec) { return OpenEmbeddings(spec, flags.model); }});
    return kExitDone;
  }
  const std::string admin_key = ChooseKey(flags.admin_key, "CARET_ADMIN_KEY", "admin");
  if (!admin_key.empty() && admin_key == access.api_key) {
    throw Error(Code::kBadInput,
                "the admin key must differ from the API key, which all clients have");
  }
  Api api({.access = access, .model_alias = flags.model.model, .admin_key = admin_key});
  const std::unique_ptr<HttpHandler> team = OpenTeamIndex(flags, access, api);
  const HttpServer server(listener, team ? *team : api);
  fmt::print("Listening on {}\n", listener.url());
  std::fflush(stdout);

  if (flags.runs_models()) OpenModels(flags, api);
  WaitForInterrupt();
  return kExitDone;
}

}  // namespace

void DeclareServe(Command command) {
  const auto flags = std::make_shared<ServeFlags>();
  DeclareModelFlags(command, flags->model);
  command.Text("--embed-model", "SPEC", flags->embed_model,
               "An embedding model for /v1/embeddings, beside the language model");
  command.Text("--host", "ADDRESS", flags->host, "Where to listen; beyond loopback needs a key");
  command.Number("--port", 0, 65535, flags->port, "The port; 0 takes a free one");
  command.Text("--api-key", "KEY", flags->api_key,
               "The key that clients must send; CARET_API_KEY keeps it out of ps");
  command.Text("--admin-key", "KEY", flags->admin_key,
               "Lets its holder replace the weights; default: CARET_ADMIN_KEY");
  command.Text("--allow-host", "NAMES", flags->allowed_hosts,
               "More names that clients may call this server, between commas");
  command.Text("--tls-cert", "FILE", flags->tls_certificates,
               "Speak HTTPS, with this certificate chain (PEM)");
  command.Text("--tls-key", "FILE", flags->tls_key, "The certificate's private key (PEM)");
  command.Flag("--index", flags->index, "Serve a team index, and only the models that are named");
  command.Flag(
      "--team", flags->team,
      "Serve a team: models by role, the index, jobs and the dashboard, with a key for each user");
  command.Number("--rate", 1, 1'000'000, flags->rate, "With --team, one user's requests a minute");
  command.Text("--dir,--index-dir", "DIR", flags->index_dir,
               "Where keys, the team index and jobs are kept");
  command.Number("--index-quota-mb", 1, 1'000'000'000, flags->index_quota_mb,
                 "What one member may add to one repository");
  command.OnRun([flags] { return Serve(*flags); });
}

}  // namespace caret
