#include "models/hub/cached_repository.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/folder.h"
#include "models/hub/file_choice.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFolderPrefix = "models--";

std::string FolderName(std::string repository) {
  return std::string(kFolderPrefix) + repository.replace(repository.find('/'), 1, "--");
}

std::string ReadRef(const fs::path& path) {
  try {
    return std::string(TrimAscii(ReadFile(path, 1024)));
  } catch (const Error&) {
    return "";  // The next download writes it anew.
  }
}

void Replace(const fs::path& path, std::string_view content) {
  AtomicFile file(path);
  file.Write(content);
  file.Commit();
}

CachedModel ModelIn(const fs::path& snapshot, HubModel model) {
  const std::set<std::string> available = FilesBelow(snapshot);
  const FileChoice choice = ChooseFiles(model, available);
  if (choice.is_gguf()) model.file = choice.weights.front();
  CachedModel cached{.model = std::move(model), .path = choice.PathIn(snapshot)};
  for (const auto& names : {choice.descriptions, WeightFiles(choice, snapshot, available)}) {
    for (const std::string& name : names) cached.files.push_back(snapshot / name);
  }
  return cached;
}

}  // namespace

CachedRepository::CachedRepository(fs::path cache_folder, std::string repository)
    : cache_folder_(std::move(cache_folder)),
      repository_(std::move(repository)),
      folder_(cache_folder_ / FolderName(repository_)) {}

std::vector<CachedRepository> CachedRepository::All(const fs::path& cache_folder) {
  std::vector<CachedRepository> repositories;
  for (const fs::path& entry : ListFolder(cache_folder)) {
    std::string name = entry.filename();
    const size_t joint = name.find("--", kFolderPrefix.size());
    if (!name.starts_with(kFolderPrefix) || joint == std::string::npos) continue;
    repositories.emplace_back(cache_folder,
                              name.replace(joint, 2, "/").substr(kFolderPrefix.size()));
  }
  return repositories;
}

std::vector<fs::path> CachedRepository::MainSnapshots() const {
  const std::string main = ReadRef(folder_ / "refs/main");
  std::set<std::string> named;
  for (const std::string& ref : FilesBelow(folder_ / "refs")) {
    named.insert(ReadRef(folder_ / "refs" / ref));
  }
  std::vector<std::pair<fs::file_time_type, fs::path>> dated;
  for (const fs::path& snapshot : ListFolder(folder_ / "snapshots")) {
    std::error_code vanished;
    if (snapshot.filename() == main) {
      dated.emplace_back(fs::file_time_type::max(), snapshot);
    } else if (!named.contains(snapshot.filename())) {
      dated.emplace_back(fs::last_write_time(snapshot, vanished), snapshot);
    }
  }
  std::ranges::sort(dated, std::greater());
  std::vector<fs::path> snapshots;
  snapshots.reserve(dated.size());
  for (auto& [time, snapshot] : dated) snapshots.push_back(std::move(snapshot));
  return snapshots;
}

std::optional<CachedModel> CachedRepository::Find(const std::string& file) const {
  for (const fs::path& snapshot : MainSnapshots()) {
    try {
      return ModelIn(snapshot, {repository_, file});
    } catch (const Error&) {
      continue;  // A file is missing from this one.
    }
  }
  return std::nullopt;
}

void CachedRepository::Create() const {
  for (const char* name : {"blobs", "refs", "snapshots"}) CreateFolders(folder_ / name);
  CreateFolders(LockFolder());
  const fs::path tag = cache_folder_ / "CACHEDIR.TAG";
  if (!fs::exists(tag)) {
    Replace(tag, "Signature: 8a477f597d28d172789f06886806bc55\n# Backups may skip this folder.\n");
  }
}

void CachedRepository::Link(const std::string& etag, const std::string& commit,
                            const std::string& file) const {
  const fs::path link = Snapshot(commit) / file;
  CreateFolders(link.parent_path());
  std::error_code error;
  fs::remove(link, error);
  fs::create_symlink(Blob(etag).lexically_relative(link.parent_path()), link, error);
  // On a file system without links, huggingface_hub too keeps the file in the snapshot.
  if (error == std::errc::operation_not_permitted || error == std::errc::operation_not_supported) {
    fs::rename(Blob(etag), link, error);
  }
  if (error) throw Error(Code::kIo, "cannot create {}: {}", link.native(), error.message());
}

void CachedRepository::NoteAbsence(const std::string& commit, const std::string& file) const {
  CreateFolders(AbsenceNote(commit, file).parent_path());
  Replace(AbsenceNote(commit, file), "");
}

void CachedRepository::SetMain(const std::string& commit) const {
  if (ReadRef(folder_ / "refs/main") != commit) Replace(folder_ / "refs/main", commit);
}

uint64_t SizeOrZero(const fs::path& path) {
  std::error_code missing;
  const uint64_t bytes = fs::file_size(path, missing);
  return missing ? 0 : bytes;
}

std::set<std::string> FilesBelow(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code dangling;
    if (entry->is_regular_file(dangling)) names.insert(entry->path().lexically_relative(folder));
  }
  return names;
}

}  // namespace caret
