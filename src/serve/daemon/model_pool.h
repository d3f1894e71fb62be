// The models that a daemon keeps warm, under one memory budget.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "models/local_model.h"

namespace caret {

// Changes when any file of the model does. It takes a stat() for each.
struct ModelStamp {
  std::string hash;
  uint64_t file_bytes = 0;

  bool operator==(const ModelStamp&) const = default;
};

ModelStamp StampOfModel(const std::filesystem::path& path);

struct ModelOrder {
  std::string name;
  std::string path;  // Absolute.
  ModelStamp stamp;  // When the client opened it.
  LocalModelOptions options;
};

// Any thread may call any method.
class ModelPool {
 public:
  explicit ModelPool(uint64_t budget_bytes) : budget_bytes_(budget_bytes) {}

  // The model with those files and options, which stays open while it is held. It is loaded once,
  // however many ask at a time; if its files have changed, as they are now. To make room, idle
  // models are closed, the least recently used first. Those in use may exceed the budget, and so
  // may one large model with a sixth of the budget beside it.
  std::shared_ptr<LocalModel> Get(const ModelOrder& order, Progress& progress,
                                  const std::stop_token& stop);

  // Closes idle models that are over the budget, unused for `idle_time`, or whose files changed.
  void Trim(std::chrono::milliseconds idle_time);

  // "NAME (SIZE)", the most recently used first.
  std::vector<std::string> Describe() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    ModelOrder order;
    std::shared_ptr<LocalModel> model;  // Null while it loads.
    Clock::time_point used_at;

    bool idle() const { return model.use_count() == 1; }
    uint64_t bytes() const { return model ? model->memory_bytes() : order.stamp.file_bytes; }
  };
  using Entries = std::list<Entry>;

  Entries::iterator Find(const ModelOrder& order);
  // Moves entries to `closed`, which the caller destroys once it has let go of the lock.
  void MakeRoom(Entries& closed);
  void MakeRoomOnGpu(const ModelOrder& order, Entries& closed);

  const uint64_t budget_bytes_;
  mutable std::mutex mutex_;
  std::condition_variable_any loaded_;
  Entries entries_;  // The most recently used first.
};

}  // namespace caret
