// One repository in the cache that we share with huggingface_hub, in that library's layout:
//
//   models--ORG--NAME/blobs/ETAG              a file's bytes; ETAG.incomplete while they arrive
//   models--ORG--NAME/snapshots/COMMIT/FILE   a relative link to its blob
//   models--ORG--NAME/refs/main               COMMIT, with no newline
//   models--ORG--NAME/.no_exist/COMMIT/FILE   empty; says that the commit has no such file
//   .locks/models--ORG--NAME/ETAG.lock        flocked by whoever writes that blob
//
// Nothing here uses the network.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/file.h"
#include "models/hub/hub_model.h"

namespace caret {

inline constexpr const char* kPartialExtension = ".incomplete";

struct CachedModel {
  HubModel model;                            // Names the file, if it is GGUF.
  std::filesystem::path path;                // What to load.
  std::vector<std::filesystem::path> files;  // In a snapshot.
};

class CachedRepository {
 public:
  CachedRepository(std::filesystem::path cache_folder, std::string repository);

  // Every model repository in the cache, by name.
  static std::vector<CachedRepository> All(const std::filesystem::path& cache_folder);

  const std::string& name() const { return repository_; }
  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path Blob(const std::string& etag) const { return folder_ / "blobs" / etag; }
  std::filesystem::path Partial(const std::string& etag) const {
    return Blob(etag + kPartialExtension);
  }
  std::filesystem::path Snapshot(const std::string& commit) const {
    return folder_ / "snapshots" / commit;
  }
  std::filesystem::path AbsenceNote(const std::string& commit, const std::string& file) const {
    return folder_ / ".no_exist" / commit / file;
  }
  std::filesystem::path LockFolder() const { return cache_folder_ / ".locks" / folder_.filename(); }

  // The snapshot of main and then its earlier ones, newest first. None of another branch or tag.
  std::vector<std::filesystem::path> MainSnapshots() const;

  // The model, if all of it is in one of those. `file` is as in HubModel.
  std::optional<CachedModel> Find(const std::string& file) const;

  // Makes the folders that a download writes in.
  void Create() const;
  // Puts a blob in a snapshot.
  void Link(const std::string& etag, const std::string& commit, const std::string& file) const;
  void NoteAbsence(const std::string& commit, const std::string& file) const;
  void SetMain(const std::string& commit) const;

 private:
  std::filesystem::path cache_folder_;
  std::string repository_;
  std::filesystem::path folder_;
};

uint64_t SizeOrZero(const std::filesystem::path& path);

// The relative names of the files below `folder`. A link counts if it leads to a file.
std::set<std::string> FilesBelow(const std::filesystem::path& folder);

}  // namespace caret
