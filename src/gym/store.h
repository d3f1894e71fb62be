// The tasks of one workspace, and the snapshots that they start from, in SQLite.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/sqlite.h"
#include "gym/task.h"

namespace caret {

struct StoredFile {
  std::string hash;
  bool executable = false;
};

using StoredTree = std::map<std::string, StoredFile>;  // By path.

// Any thread, and any number of processes. Throws as Database does.
class GymStore {
 public:
  static std::filesystem::path PathFor(const std::filesystem::path& root);
  explicit GymStore(const std::filesystem::path& root);

  // Gives the hash by which Bytes() finds them.
  std::string AddBytes(std::string_view bytes);
  std::string Bytes(const std::string& hash);

  // Stores what `take` gives, and all that it adds, or nothing. Gives the snapshot's id.
  std::string AddSnapshot(const std::function<StoredTree()>& take);
  StoredTree FilesOf(const std::string& id);

  // A spare is never listed, and serves only as a control.
  enum class Use : uint8_t { kSpare, kOffered };
  void AddTask(const GymTask& task, Use use);
  std::optional<GymTask> FindTask(const std::string& id);
  // In the order in which they were made.
  std::vector<std::string> TaskIds();
  // A few mutations of the same snapshot that are known to fail the same tests.
  std::vector<GymTask> ControlsFor(const GymTask& task);

 private:
  void AddFiles(const std::string& owner, const StoredTree& files);

  std::recursive_mutex mutex_;
  Database database_;
};

}  // namespace caret
