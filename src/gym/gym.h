// A workspace's tasks, and what it takes to bring its files back to where each of them starts.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "edit/unified.h"
#include "gym/store.h"

namespace caret {

// By path. None removes the file.
using FileLayer = std::map<std::string, std::optional<FileVersion>>;

// A snapshot, beside the workspace as it is now.
struct Ground {
  StoredTree files;
  FileLayer drift;  // Laid over the workspace, it gives the snapshot.
};

// Any thread may call any method.
class Gym {
 public:
  explicit Gym(std::filesystem::path root) : root_(std::move(root)), store_(root_) {}

  const std::filesystem::path& root() const { return root_; }
  GymStore& store() { return store_; }

  // Of the files that are neither ignored, private nor very large. Gives its id. Throws kBadInput
  // if together they are too large.
  std::string TakeSnapshot();

  // The first call reads every file, and later ones give the same.
  std::shared_ptr<const Ground> GroundOf(const std::string& snapshot);
  // Reads them again after two seconds, or after 20 times as long as that takes if this is more.
  std::shared_ptr<const Ground> RecentGroundOf(const std::string& snapshot);

  // Throws kNotFound, also for a task in a file that has become private.
  GymTask Task(const std::string& id);
  // The ids of the others. `split` is "train", "held-out" or "all".
  std::vector<std::string> TaskIds(std::string_view split, std::optional<TaskSource> source = {});

  // A file of the task's snapshot. None if it has no such file.
  std::optional<FileVersion> Original(const GymTask& task, const std::string& path);
  std::string BugPatch(const GymTask& task);
  std::string FixPatch(const GymTask& task);

 private:
  std::shared_ptr<const Ground> Survey(const std::string& snapshot);
  std::vector<FileDiff> BugDiffs(const GymTask& task);

  const std::filesystem::path root_;
  GymStore store_;
  std::mutex mutex_;
  std::map<std::string, std::chrono::steady_clock::time_point> due_;
  std::map<std::string, std::shared_ptr<const Ground>> grounds_;
};

}  // namespace caret
