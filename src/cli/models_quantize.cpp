// caret models quantize

#include <memory>
#include <nlohmann/json.hpp>

#include "base/environment.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/json_line.h"
#include "cli/terminal.h"
#include "cli/terminal_progress.h"
#include "engine/weights/mxfp8_folder.h"
#include "models/model_choice.h"

namespace caret {
namespace {

struct QuantizeFlags {
  std::string model;
  std::string folder;
  std::string format = "mxfp8";
  bool json = false;
};

int QuantizeModel(const QuantizeFlags& flags) {
  const ModelSpec spec = ParseModelSpec(flags.model);
  if (std::holds_alternative<RemoteSpec>(spec) || std::holds_alternative<NoModel>(spec)) {
    throw Error(Code::kBadInput, "'{}' has no weights here. Name a model's folder, or hf:ORG/NAME",
                flags.model);
  }
  if (flags.folder.empty()) throw Error(Code::kBadInput, "the new folder needs a name");
  const std::filesystem::path target = ExpandHome(flags.folder);
  QuantizedFolder sizes;
  {
    TerminalProgress progress;
    const ChosenModel chosen =
        ChooseModel(spec, *FindRole("edit"), HubSettings::FromEnvironment(), progress);
    sizes = WriteMxFp8Folder(chosen.path, target, progress);
  }
  if (flags.json) {
    PrintJsonLine({{"path", target.native()},
                   {"format", flags.format},
                   {"bytes", sizes.bytes_after},
                   {"original_bytes", sizes.bytes_before}});
  } else {
    fmt::print("{}\n", StripControls(fmt::format("Wrote {0}: {1}, from {2}. To use it: --model {0}",
                                                 target.native(), FormatBytes(sizes.bytes_after),
                                                 FormatBytes(sizes.bytes_before))));
  }
  return kExitDone;
}

}  // namespace

void DeclareModelsQuantize(Command command) {
  const auto flags = std::make_shared<QuantizeFlags>();
  command.Argument("MODEL", flags->model, "A folder of safetensors, or hf:ORG/NAME");
  command.Argument("FOLDER", flags->folder, "The new model's folder");
  command.Choice("--format", {"mxfp8"}, flags->format, "The number format of its matrices");
  command.Flag("--json", flags->json, "Print one JSON object");
  command.OnRun([flags] { return QuantizeModel(*flags); });
}

}  // namespace caret
