// caret gym export: the workspace's own source code, for a trainer. docs/training-data.md has the
// format.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "agent/shadow/project_tests.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "base/utf8.h"
#include "cli/gym/gym_flags.h"
#include "cli/json_line.h"
#include "cli/open_workspace.h"
#include "gym/sources.h"
#include "index/search/embedding_text.h"
#include "syntax/mutations.h"
#include "workspace/ignore/walk.h"
#include "workspace/text_file.h"

namespace caret {
namespace {

struct GymExportFlags {
  bool mutations = false;
};

nlohmann::json FunctionsJson(const Quarry::File& file) {
  nlohmann::json functions = nlohmann::json::array();
  for (const Definition& function : FunctionsIn(file)) {
    const std::string_view doc = function.doc.In(file.text);
    std::string code(function.whole.In(file.text));
    if (const size_t at = code.find(doc); at != code.npos) code.erase(at, doc.size());
    functions.push_back(
        {{"name", function.name},
         {"begin", function.whole.begin_byte},
         {"end", function.whole.end_byte},
         {"words", EmbeddingText(ChunkRole::kFunction, function.scope, function.name, code)},
         {"summary", doc.empty() ? "" : QuestionFromDoc(doc)}});
  }
  return functions;
}

std::optional<Quarry::File> ReadOwnSource(const Workspace& workspace, const std::string& path) {
  if (!IsOwnSourcePath(path) || !IsValidUtf8(path) || IsInNestedRepository(workspace.root(), path))
    return std::nullopt;
  try {
    const TextFile file(path, ReadFile(workspace.root() / path, kMaxTextFileBytes));
    const Language* language = LanguageOfOwnSource(path, file.text());
    if (language != nullptr) return Quarry::File{file.text(), language};
  } catch (const Error&) {
    return std::nullopt;  // It is not text, or has just gone.
  }
  return std::nullopt;
}

int ExportSources(const GymExportFlags& flags) {
  const Workspace workspace = OpenWorkspace();
  std::vector<std::string> paths = ListFiles({.root = workspace.root(), .starts = {""}});
  std::ranges::sort(paths);
  for (const std::string& path : paths) {
    ThrowIfInterrupted();
    const std::optional<Quarry::File> file = ReadOwnSource(workspace, path);
    if (!file) continue;
    nlohmann::json line = {{"path", path},
                           {"split", IsHeldOut(path) ? "held-out" : "train"},
                           {"is_test", IsTestPath(path)},
                           {"text", file->text},
                           {"functions", FunctionsJson(*file)},
                           {"mutations", nlohmann::json::array()}};
    if (flags.mutations) {
      for (const Mutation& each : MutationsOf(*file->language, file->text)) {
        line["mutations"].push_back({each.begin_byte, each.end_byte, each.text});
      }
    }
    PrintJsonLine(line);
  }
  return kExitDone;
}

}  // namespace

void DeclareGymExport(Command command) {
  const auto flags = std::make_shared<GymExportFlags>();
  command.Flag("--mutations", flags->mutations, "With each mistake that could be made in it");
  command.OnRun([flags] { return ExportSources(*flags); });
}

}  // namespace caret
