#include "models/hub/hub.h"

#include "base/units.h"
#include "engine/embedding/folder.h"
#include "engine/embedding/word_piece.h"
#include "engine/weights/checkpoint.h"
#include "models/hub/download.h"
#include "models/hub/file_choice.h"

namespace caret {
namespace {

void RequireSpace(const CachedRepository& cache, uint64_t bytes) {
  std::error_code unknown;
  const uint64_t free_bytes = std::filesystem::space(cache.folder(), unknown).available;
  if (unknown || bytes <= free_bytes) return;
  throw Error(Code::kIo,
              "{} needs {} more on the disk of {}, which has {} free. Make room, or set HF_HOME to "
              "a folder on another disk",
              cache.name(), FormatBytes(bytes), cache.folder().parent_path().native(),
              FormatBytes(free_bytes));
}

// transformers fetches a BERT model without the files of sentence-transformers.
bool HasEmbeddingSettings(const CachedRepository& cache, const std::filesystem::path& snapshot) {
  try {
    std::error_code unreadable;
    return ReadEmbeddingFolder(snapshot, snapshot).is_static ||
           exists(snapshot / kModulesFile, unreadable) ||
           exists(cache.AbsenceNote(snapshot.filename(), kModulesFile), unreadable);
  } catch (const Error& error) {
    return error.code() != Code::kNotFound;  // A download would not mend the rest.
  }
}

}  // namespace

std::optional<CachedModel> FindCachedModel(const HubSettings& settings, const HubModel& model,
                                           ModelKind kind) {
  const CachedRepository cache(settings.cache_folder, model.repository);
  std::optional<CachedModel> cached = cache.Find(model.file);
  if (cached && kind == ModelKind::kEmbedding && !HasEmbeddingSettings(cache, cached->path)) {
    return std::nullopt;
  }
  return cached;
}

CachedModel PullModel(const HubSettings& settings, const HubModel& model, Progress& progress,
                      ModelKind kind) {
  if (settings.offline) {
    if (auto cached = FindCachedModel(settings, model, kind)) return *cached;
    throw Error(Code::kNetwork, "{} is not in {}, and HF_HUB_OFFLINE is set", model.name(),
                settings.cache_folder.native());
  }
  HubApi hub(settings, model.repository, progress);
  const HubRevision main = hub.ReadMain();
  const FileChoice choice = ChooseFiles(model, main.files);
  const CachedRepository cache(settings.cache_folder, model.repository);
  const std::filesystem::path snapshot = cache.Snapshot(main.commit);
  CachedModel pulled{.model = model, .path = choice.PathIn(snapshot)};
  if (choice.is_gguf()) pulled.model.file = choice.weights.front();

  const auto embeds = [&] {
    return kind == ModelKind::kEmbedding ||
           (kind == ModelKind::kAny && IsEmbeddingFolder(snapshot));
  };
  if (choice.is_gguf() && embeds()) RefuseAsEmbedder(model.spec(), "a GGUF model");

  // The weights come last, so a snapshot that has them has the rest.
  for (const std::string& name : choice.descriptions) {
    const HubFile file = hub.Describe(main.commit, name);
    cache.Create();
    RequireSpace(cache, MissingBytes(cache, {&file, 1}));
    DownloadFile(hub, cache, file, progress);
    pulled.files.push_back(snapshot / name);
    if (name == kConfigFile && !embeds()) RequireRunnableFolder(snapshot, model.spec());
  }
  if (embeds()) {
    ReadWordPiece(ReadEmbeddingFolder(snapshot, model.spec()).path);
    if (!main.files.contains(kModulesFile)) cache.NoteAbsence(main.commit, kModulesFile);
  }
  if (choice.is_gguf() && !main.gguf_architecture.empty()) {
    FindArchitecture(main.gguf_architecture, model.spec());
  }

  std::vector<HubFile> weights;
  for (const std::string& name : WeightFiles(choice, snapshot, main.files)) {
    weights.push_back(hub.Describe(main.commit, name));
    pulled.files.push_back(snapshot / name);
  }
  cache.Create();
  if (const uint64_t bytes = MissingBytes(cache, weights); bytes > 0) {
    RequireSpace(cache, bytes);
    progress.Note(fmt::format("Downloading {} ({} to go) into {}", pulled.model.name(),
                              FormatBytes(bytes), settings.cache_folder.native()));
  }
  for (const HubFile& file : weights) DownloadFile(hub, cache, file, progress);
  // Until here, an older snapshot stays the one in use.
  cache.SetMain(main.commit);
  return pulled;
}

}  // namespace caret
