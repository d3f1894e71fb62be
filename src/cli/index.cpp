#include <nlohmann/json.hpp>

#include "base/interrupt.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/json_line.h"
#include "cli/open_index.h"
#include "cli/open_workspace.h"
#include "cli/terminal_progress.h"
#include "index/index_folder.h"
#include "index/team/team_index.h"
#include "models/model_choice.h"

namespace caret {
namespace {

struct IndexFlags {
  std::string model;
  std::string quant = "q8_0";
  bool status = false;
  bool json = false;
};

void PrintJson(const IndexStatus& status) {
  PrintJsonLine(
      {{"files", status.files},
       {"source_bytes", status.source_bytes},
       {"files_without_grams", status.files_without_grams},
       {"files_without_words", status.files_without_words},
       {"chunks", status.chunks},
       {"embedded_chunks", status.embedded_chunks},
       {"model", status.embedder.empty() ? nlohmann::json() : nlohmann::json(status.embedder)},
       {"paused_on_battery", status.paused_on_battery},
       {"watching", status.watching},
       {"gram_bytes", status.gram_bytes},
       {"word_bytes", status.word_bytes},
       {"vector_bytes", status.vector_bytes},
       {"problems", status.problems}});
}

std::string Readiness(uint64_t files_to_go) {
  return files_to_go == 0 ? "ready" : fmt::format("{} files to go", files_to_go);
}

std::string MeaningLine(const IndexStatus& status) {
  if (status.embedder.empty()) return "off: search goes by words alone";
  const std::string state =
      status.embedded_chunks == status.chunks
          ? "ready"
          : fmt::format("{} of {} chunks{}", status.embedded_chunks, status.chunks,
                        status.paused_on_battery ? ", paused on battery" : "");
  return fmt::format("{}, {}, by {}", state, FormatBytes(status.vector_bytes), status.embedder);
}

void Print(const IndexStatus& status) {
  WriteToStandardOutput(StripControls(fmt::format(
      "files    {} ({}), {}\ngrep     {}, {}\nsearch   {}, {}, {} chunks\nmeaning  {}\n",
      status.files, FormatBytes(status.source_bytes), status.watching ? "watched" : "not watched",
      Readiness(status.files_without_grams), FormatBytes(status.gram_bytes),
      Readiness(status.files_without_words), FormatBytes(status.word_bytes), status.chunks,
      MeaningLine(status))));
  for (const std::string& problem : status.problems) {
    WriteToStandardError(StripControls("caret: " + problem + '\n'));
  }
}

// A default that cannot be had is no reason to go without the rest of the index.
EmbedderChoice EmbedderToIndexWith(const IndexFlags& flags, Progress& progress) {
  try {
    return ChooseEmbedder(flags.model, progress);
  } catch (const Error& error) {
    const bool unreachable = error.code() == Code::kNetwork || error.code() == Code::kNotFound;
    if (!unreachable || AskedModel(flags.model, *FindRole("embed"))) throw;
    progress.Note(fmt::format("Indexing without embeddings: {}", error.what()));
    return {};
  }
}

IndexStatus Update(const Workspace& workspace, const IndexFlags& flags) {
  // An index that cannot be kept is not worth a download.
  ClaimIndexFolder(IndexFolderFor(workspace.root()), workspace.root());
  TerminalProgress progress;
  EmbedderChoice embedder = EmbedderToIndexWith(flags, progress);
  embedder.quantized = flags.quant != "none";
  const std::shared_ptr<Index> index = OpenIndex(workspace.root());
  const auto restore_choice = RememberEmbedder(workspace.root(), flags.model, embedder);
  const bool team_answers =
      FetchTeamVectors(workspace.root(), embedder, progress, InterruptToken());
  IndexStatus status;
  try {
    status = index->Update({embedder, FolderFromRoot(workspace)}, progress, InterruptToken());
  } catch (const Error& error) {
    // A mistyped model must not cost later searches the one that worked.
    if (error.code() != Code::kInterrupted) restore_choice();
    throw;
  }
  if (team_answers) PublishToTeam(workspace.root(), embedder, progress, InterruptToken());
  return status;
}

int RunIndex(const IndexFlags& flags) {
  const Workspace workspace = OpenWorkspace();
  const IndexStatus status =
      flags.status ? OpenIndex(workspace.root())
                         ->Status(EmbedderForQuery(workspace.root(), flags.model), InterruptToken())
                   : Update(workspace, flags);
  flags.json ? PrintJson(status) : Print(status);
  return kExitDone;
}

}  // namespace

void DeclareIndex(Command command) {
  const auto flags = std::make_shared<IndexFlags>();
  command.Text("--model", "SPEC", flags->model,
               "The embedding model, which later searches use too; none leaves embeddings out");
  command.Choice("--quant", {"q8_0", "none"}, flags->quant, "How its weights are loaded");
  command.Flag("--status", flags->status, "Show how far the index is, and do not wait for it");
  command.Flag("--json", flags->json, "Print one JSON object");
  command.OnRun([flags] { return RunIndex(*flags); });
}

}  // namespace caret
