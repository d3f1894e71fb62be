#include "index/effort.h"

#include <algorithm>

#include "base/os/background.h"
#include "base/task_pile.h"

namespace caret {
namespace {

// How many leading parts, folders or the file's name, the two paths have in common.
size_t SharedParts(std::string_view path, std::string_view near) {
  const auto [in_path, in_near] = std::ranges::mismatch(path, near);
  const bool ends_a_part = in_near == near.end() && (in_path == path.end() || *in_path == '/');
  return std::count(path.begin(), in_path, '/') + (ends_a_part ? 1 : 0);
}

}  // namespace

void Effort::Run(size_t count, int threads, const std::function<void(size_t index)>& task) const {
  if (count == 0) return;
  const auto run = [&] {
    TaskPile pile(threads);
    for (size_t index = count; index-- > 0;) pile.Add([&task, index](int) { task(index); });
    pile.Run();
  };
  if (urgency == Urgency::kIdle) {
    RunAtIdlePriority(run);
  } else {
    run();
  }
}

bool IsNearer(std::string_view one, std::string_view other, std::string_view near) {
  const size_t shared = SharedParts(one, near);
  const size_t other_shared = SharedParts(other, near);
  return shared != other_shared ? shared > other_shared : one < other;
}

void Tally::Add(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  done_bytes_ += bytes;
  if (done_bytes_ < total_bytes_) progress_.Advance(task_, done_bytes_, total_bytes_);
}

void Tally::Finish() {
  if (total_bytes_ > 0) progress_.Advance(task_, total_bytes_, total_bytes_);
}

}  // namespace caret
