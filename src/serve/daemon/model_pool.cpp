#include "serve/daemon/model_pool.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/hash.h"
#include "base/units.h"
#include "kernels/cuda/gpu.h"
#include "protocol/binary.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxModels = 8;  // Each has threads and a tokenizer, which the budget leaves out.

// A folder's files, or the parts of a split file, "NAME-00001-of-00003.gguf".
std::vector<fs::path> FilesOf(const fs::path& model) {
  std::error_code error;
  const bool is_folder = fs::is_directory(model, error);
  const std::string name = model.filename();
  const size_t count_at = name.rfind("-of-");
  if (!is_folder && count_at == std::string::npos) return {model};
  const std::string ending = is_folder ? "" : name.substr(count_at);
  std::vector<fs::path> files;
  for (fs::directory_iterator at(is_folder ? model : model.parent_path(), error), end; at != end;
       at.increment(error)) {
    if (at->path().native().ends_with(ending)) files.push_back(at->path());
  }
  std::ranges::sort(files);
  return files;
}

// For the weights, and a quarter as much again to work in. No, if the GPU has failed.
bool HasRoomOnGpu(uint64_t file_bytes) {
  try {
    return cuda::Gpu().FreeBytes() >= file_bytes + file_bytes / 4 + (uint64_t{1} << 30);
  } catch (const Error&) {
    return false;
  }
}

// The loader has no stop token, but it reports often.
class StoppableProgress : public Progress {
 public:
  StoppableProgress(Progress& inner, const std::stop_token& stop) : inner_(inner), stop_(stop) {}

  void Note(std::string_view message) override { inner_.Note(message); }
  void Advance(std::string_view task, uint64_t done_bytes, uint64_t total_bytes) override {
    if (stop_.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
    inner_.Advance(task, done_bytes, total_bytes);
  }

 private:
  Progress& inner_;
  const std::stop_token& stop_;
};

}  // namespace

ModelStamp StampOfModel(const fs::path& path) {
  ModelStamp stamp;
  std::string states;
  for (const fs::path& file : FilesOf(path)) {
    struct stat status{};
    if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    states += ToBinary(file.filename().native(), status.st_dev, status.st_ino, status.st_size,
                       status.st_mtim, status.st_ctim);
    stamp.file_bytes += status.st_size;
  }
  stamp.hash = ContentHash(states);
  return stamp;
}

ModelPool::Entries::iterator ModelPool::Find(const ModelOrder& order) {
  return std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.order.stamp == order.stamp &&
           ToBinary(entry.order.options) == ToBinary(order.options);
  });
}

void ModelPool::MakeRoom(Entries& closed) {
  uint64_t bytes = 0;
  uint64_t largest = 0;
  for (const Entry& entry : entries_) {
    bytes += entry.bytes();
    largest = std::max(largest, entry.bytes());
  }
  // Or else each keystroke would close the agent's model, and its conversation's cache with it.
  const uint64_t budget = std::max(budget_bytes_, largest + budget_bytes_ / 6);
  // The latest always stays: its user has chosen it.
  for (auto after = entries_.end(); bytes > budget || entries_.size() > kMaxModels;) {
    const auto entry = std::prev(after);
    if (entry == entries_.begin()) break;
    if (!entry->idle()) {
      after = entry;
      continue;
    }
    bytes -= std::min(bytes, entry->bytes());
    closed.splice(closed.end(), entries_, entry);
  }
}

// The GPU's memory is shared out as each model loads, so one that would find too little needs the
// idle ones gone first.
void ModelPool::MakeRoomOnGpu(const ModelOrder& order, Entries& closed) {
  const auto holds_gpu = [](const Entry& entry) {
    return entry.idle() && entry.order.options.engine.device == Device::kCuda;
  };
  if (order.options.engine.device != Device::kCuda) return;
  const auto first = std::ranges::find_if(entries_, holds_gpu);
  if (first == entries_.end() || HasRoomOnGpu(order.stamp.file_bytes)) return;
  for (auto next = first; next != entries_.end();) {
    if (const auto entry = next++; holds_gpu(*entry)) closed.splice(closed.end(), entries_, entry);
  }
}

std::shared_ptr<LocalModel> ModelPool::Get(const ModelOrder& order, Progress& progress,
                                           const std::stop_token& stop) {
  Entries closed;
  std::unique_lock lock(mutex_);
  ModelOrder current = order;
  if (Find(current) == entries_.end()) current.stamp = StampOfModel(order.path);
  auto entry = entries_.end();
  const auto settled = [&] { return (entry = Find(current)) == entries_.end() || entry->model; };
  if (!loaded_.wait(lock, stop, settled)) throw Error(Code::kInterrupted, "interrupted");
  if (entry != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, entry);
    entry->used_at = Clock::now();
    return entry->model;
  }

  entry = entries_.insert(entries_.begin(), {current});
  MakeRoom(closed);
  MakeRoomOnGpu(current, closed);
  lock.unlock();
  closed.clear();
  std::shared_ptr<LocalModel> model;
  std::exception_ptr failure;
  try {
    StoppableProgress stoppable(progress, stop);
    model = std::make_shared<LocalModel>(order.name, order.path, order.options, stoppable);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  loaded_.notify_all();
  if (failure) {
    entries_.erase(entry);
    std::rethrow_exception(failure);
  }
  entry->model = model;
  entry->used_at = Clock::now();
  return model;
}

void ModelPool::Trim(std::chrono::milliseconds idle_time) {
  Entries closed;
  const std::scoped_lock lock(mutex_);
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    if (!entry->idle()) {
      entry->used_at = Clock::now();
    } else if (Clock::now() - entry->used_at > idle_time ||
               StampOfModel(entry->order.path) != entry->order.stamp) {
      closed.splice(closed.end(), entries_, entry);
    }
  }
  MakeRoom(closed);
}

std::vector<std::string> ModelPool::Describe() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> lines;
  for (const Entry& entry : entries_) {
    lines.push_back(fmt::format("{} ({})", entry.order.name,
                                entry.model ? FormatBytes(entry.bytes()) : "loading"));
  }
  return lines;
}

}  // namespace caret
