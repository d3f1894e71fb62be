// The index itself, in this process: in a daemon, or in a command that has none.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "base/os/background.h"
#include "index/index.h"
#include "index/index_folder.h"
#include "index/store/coverage.h"
#include "index/vectors/vector_store.h"

namespace caret {

// What tests replace.
struct IndexSurroundings {
  std::function<std::shared_ptr<Embedder>(const EmbedderChoice&)> open_embedder = OpenEmbedder;
  std::function<bool()> on_battery = [] { return IsOnBattery(); };
};

// Holds what the worktrees of one repository share. Any thread may call any method.
class RepositoryIndex {
 public:
  enum class Lifetime : uint8_t {
    kOneCommand,  // It works only when it is asked something.
    kResident,    // It watches the files, and keeps up with them at idle priority.
  };

  RepositoryIndex(std::filesystem::path index_folder, Lifetime lifetime,
                  IndexSurroundings surroundings = {});
  // Stops the background work. Every Index that it gave out must have been let go.
  ~RepositoryIndex();

  // The same object for the same `root`, which has no links in it. Never waits for the files.
  // One whose folder is gone is forgotten.
  std::shared_ptr<Index> Worktree(const std::filesystem::path& root);

  // Brings the worktree's chunks up to date but embeds none, and lends them to `use` with the
  // vectors of that embedder.
  void WithChunks(const std::filesystem::path& root, std::string_view embedder_identity,
                  Progress& progress, const std::stop_token& stop,
                  const std::function<void(const Coverage& words, VectorStore& vectors)>& use);

  // Whether background work is under way, so that a daemon is not idle.
  bool busy() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// One worktree of a RepositoryIndex that lasts for as long as the result is held.
std::shared_ptr<Index> OneCommandIndex(const std::filesystem::path& index_folder,
                                       const std::filesystem::path& root);

}  // namespace caret
