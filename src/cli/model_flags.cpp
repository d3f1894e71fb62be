#include "cli/model_flags.h"

#include <unistd.h>

#include "base/environment.h"
#include "base/interrupt.h"
#include "cli/terminal.h"
#include "cli/terminal_progress.h"
#include "kernels/isa.h"
#include "models/model_choice.h"
#include "models/prompt/chat_format.h"
#include "models/prompt/tab_format.h"
#include "models/remote/remote_model.h"
#include "serve/daemon/launch.h"
#include "serve/daemon/model_daemon.h"

namespace caret {
namespace {

// A command's own status line may be on the screen.
class RetryNotes : public Progress {
 public:
  void Note(std::string_view message) override {
    WriteToStandardError((CanRedraw(STDERR_FILENO) ? "\r\x1b[K" : "") + StripControls(message) +
                         '\n');
  }
};

const Role& RoleNamed(std::string_view name) {
  const Role* const role = FindRole(name);
  CHECK(role != nullptr);
  return *role;
}

Device DeviceOf(const ModelFlags& flags) {
  const std::string name =
      flags.device.empty() ? GetEnv("CARET_DEVICE").value_or("cpu") : flags.device;
  if (name == "cpu") return Device::kCpu;
  if (name == "cuda") return Device::kCuda;
  throw Error(Code::kBadInput, "CARET_DEVICE is '{}'; it must be cpu or cuda", name);
}

enum class Host : uint8_t { kThisProcess, kDaemonIfWanted };

std::unique_ptr<Model> Load(const std::optional<ModelSpec>& asked, const Role& role,
                            const ModelFlags& flags, Host host, Progress& progress) {
  ChosenIsa();  // A bad CARET_ISA should not wait until after a download.
  const Device device = DeviceOf(flags);
  const bool by_daemon = host == Host::kDaemonIfWanted && DaemonsWanted();

  const ChosenModel chosen = ChooseModel(asked, role, HubSettings::FromEnvironment(), progress);
  const LocalModelOptions options = {
      .quantization = flags.quant == "none"    ? Quantization::kNone
                      : flags.quant == "mxfp8" ? Quantization::kMXFP8
                                               : Quantization::kQ8_0,
      .engine = {.threads = flags.threads,
                 .kv_type = flags.kv == "f32"    ? KvType::kF32
                            : flags.kv == "q8_0" ? KvType::kQ8_0
                                                 : KvType::kF16,
                 .kv_budget_bytes = static_cast<uint64_t>(flags.kv_budget_mb) * 1'000'000,
                 .context_length = flags.context_length,
                 .device = device},
      .chat_format = flags.chat_format,
      .tab_format = flags.tab_format,
      .yarn_factor = flags.yarn_factor};
  try {
    if (by_daemon) {
      return ModelByDaemon(ModelDaemonAddress(), chosen.name, chosen.path, options, progress,
                           InterruptToken());
    }
    return std::make_unique<LocalModel>(chosen.name, chosen.path, options, progress);
  } catch (const Error& error) {
    if (error.code() != Code::kBadModel || !chosen.from_hub) throw;
    throw Error(Code::kBadModel, "{}\nTo check and repair its files, run: caret models pull hf:{}",
                error.what(), chosen.name);
  }
}

std::unique_ptr<Model> Open(const std::optional<ModelSpec>& asked, const Role& role,
                            const ModelFlags& flags, Host host, Progress& progress) {
  if (asked && std::holds_alternative<NoModel>(*asked)) return nullptr;
  const auto* const remote = asked ? std::get_if<RemoteSpec>(&*asked) : nullptr;
  if (remote == nullptr) return Load(asked, role, flags, host, progress);
  RemoteSpec spec = *remote;
  if (flags.context_length > 0) spec.provider.context_length = flags.context_length;
  if (!flags.tab_format.empty()) spec.provider.tab_format = flags.tab_format;
  return std::make_unique<RemoteModel>(std::move(spec), std::make_unique<RetryNotes>());
}

std::unique_ptr<Model> Open(const std::optional<ModelSpec>& asked, const Role& role,
                            const ModelFlags& flags, Host host) {
  TerminalProgress progress;
  return Open(asked, role, flags, host, progress);
}

}  // namespace

void DeclareModelFlags(Command command, ModelFlags& flags) {
  command.Text("--model", "SPEC", flags.model,
               "A GGUF file, a model folder, hf:ORG/NAME[/FILE], openai:NAME, anthropic:NAME, "
               "responses:NAME, ollama:NAME, llamacpp:NAME or PROVIDER:NAME; else config.toml or "
               "the default");
  command.Choice("--quant", {"q8_0", "mxfp8", "none"}, flags.quant, "How safetensors are loaded");
  command.Choice("--kv", {"f16", "f32", "q8_0"}, flags.kv, "How the attention cache is kept");
  command.Choice("--device", {"cpu", "cuda"}, flags.device,
                 "Where the model runs; default: CARET_DEVICE, or else cpu");
  command.Number("--yarn", 0, 64, flags.yarn_factor,
                 "Stretch the model's context to this many times its own, with YaRN");
  command.Text("--chat-format", "NAME", flags.chat_format,
               "For a template that is not recognised: " + ChatFormatNames());
  std::vector<std::string> tab_formats;
  for (const TabFormat& format : TabFormats()) tab_formats.emplace_back(format.name);
  command.Choice("--tab-format", tab_formats, flags.tab_format,
                 "How Tab asks a model whose name does not tell");
  command.Number("--threads", 0, 1024, flags.threads, "Default: one for each performance core");
  command.Number("--context", 0, 1 << 24, flags.context_length,
                 "The most tokens in a prompt and its answer; default: the model's own");
  command.Number("--kv-budget", 0, 1 << 24, flags.kv_budget_mb,
                 "Megabytes for the attention cache; default: by the machine's memory");
}

std::unique_ptr<Model> OpenModel(const ModelFlags& flags, std::string_view role_name) {
  const Role& role = RoleNamed(role_name);
  return Open(AskedModel(flags.model, role), role, flags, Host::kDaemonIfWanted);
}

std::unique_ptr<Model> OpenOwnModel(const ModelFlags& flags, std::string_view role_name) {
  const Role& role = RoleNamed(role_name);
  return Open(AskedModel(flags.model, role), role, flags, Host::kThisProcess);
}

std::unique_ptr<Model> OpenModelSpec(const std::optional<ModelSpec>& spec, const ModelFlags& flags,
                                     std::string_view role_name, Progress& progress) {
  return Open(spec, RoleNamed(role_name), flags, Host::kDaemonIfWanted, progress);
}

bool IsRemoteModel(const ModelFlags& flags, std::string_view role_name) {
  if (!flags.model.empty() && ProviderNameIn(flags.model).empty()) return false;
  const std::optional<ModelSpec> asked = AskedModel(flags.model, RoleNamed(role_name));
  return asked && std::holds_alternative<RemoteSpec>(*asked);
}

std::unique_ptr<Model> OpenModelAtHand(const ModelFlags& flags, std::string_view role_name,
                                       std::string_view excuse) {
  const Role& role = RoleNamed(role_name);
  const std::optional<ModelSpec> spec = flags.model.empty()
                                            ? StatusOf(role, HubSettings::FromEnvironment()).at_hand
                                            : AskedModel(flags.model, role);
  if (!spec || std::holds_alternative<NoModel>(*spec)) return nullptr;
  WriteToStandardError(std::string(excuse) + '\n');
  return Open(spec, role, flags, Host::kDaemonIfWanted);
}

}  // namespace caret
