#include "index/segment_layer.h"

#include <algorithm>
#include <map>

#include "base/os/machine.h"
#include "index/store/compaction.h"

namespace caret {
namespace {

// Less than this is not worth a segment and a thread of its own.
constexpr uint64_t kLeastBatchBytes = 256 << 10;

int BuilderCount() {
  constexpr uint64_t kBytesForEach = uint64_t{700} << 20;
  static const int kCount = static_cast<int>(std::clamp<uint64_t>(
      std::min<uint64_t>(DefaultThreadCount(), MemoryLimitBytes() / kBytesForEach), 1, 8));
  return kCount;
}

uint64_t SizeOf(const Snapshot& tree, const std::string& path) {
  return FindFile(tree, path)->stamp.size_bytes;
}

}  // namespace

SegmentLayer::SegmentLayer(std::filesystem::path root, SegmentStore& store,
                           std::function<Snapshot()> latest, std::string task)
    : root_(std::move(root)), store_(store), latest_(std::move(latest)), task_(std::move(task)) {}

void SegmentLayer::Advance() {
  const std::lock_guard turn(advance_mutex_);
  const Snapshot tree = latest_();
  const Segments segments = store_.List();
  if (coverage_.IsAt(tree, segments)) return;
  const std::lock_guard lock(mutex_);
  coverage_.Advance(tree, segments);
}

uint64_t SegmentLayer::MissingBytes() {
  return Read([](const Coverage& coverage) {
    uint64_t bytes = 0;
    // An empty file is missing too.
    for (const std::string& path : coverage.uncovered()) bytes += SizeOf(coverage.tree(), path) + 1;
    return bytes;
  });
}

void SegmentLayer::Fill(const Effort& effort, uint64_t max_bytes, const Wanted& wanted) {
  auto [tree, paths] = Read([&](const Coverage& coverage) {
    std::vector<std::string> missing;
    for (const std::string& path : coverage.uncovered()) {
      if (!wanted || wanted(path, *FindFile(coverage.tree(), path))) missing.push_back(path);
    }
    return std::pair(coverage.tree(), std::move(missing));
  });
  Build(tree, std::move(paths), effort, max_bytes);
}

void SegmentLayer::Build(const Snapshot& tree, std::vector<std::string> paths, const Effort& effort,
                         uint64_t max_bytes) {
  std::ranges::sort(paths,
                    [&](auto& one, auto& other) { return IsNearer(one, other, effort.near); });
  uint64_t bytes = 0;
  size_t count = 0;
  while (count < paths.size() && bytes < max_bytes) bytes += SizeOf(tree, paths[count++]);
  paths.resize(count);

  const int threads = bytes > kLeastBatchBytes ? BuilderCount() : 1;
  const uint64_t batch_bytes = std::clamp(bytes / threads + bytes / 64, kLeastBatchBytes,
                                          std::max(kLeastBatchBytes, store_.kind().source_bytes));
  const auto batches = SplitIntoBatches(tree, std::move(paths), batch_bytes);
  Tally tally(effort.progress, task_, bytes);
  effort.Run(batches.size(), threads, [&](size_t index) {
    store_.Build(root_, tree, batches[index], effort.stop, [&](uint64_t done) { tally.Add(done); });
  });
  tally.Finish();
}

void SegmentLayer::Verify() {
  for (const auto& segment : store_.List()) {
    try {
      segment->Verify();
    } catch (const DamagedSegment& damage) {
      store_.Drop(damage.path());
    }
  }
}

// The newest segment that has a content covers it, so what is built here takes over.
void SegmentLayer::Rescue(const Segments& doomed, const Effort& effort) {
  auto [tree, paths] = Read([&](const Coverage& coverage) {
    std::vector<std::string> living;
    for (const auto& covered : coverage.segments()) {
      if (std::ranges::count(doomed, covered->segment) == 0) continue;
      for (const std::vector<std::string>& copies : covered->paths) {
        if (!copies.empty()) living.push_back(copies.front());
      }
    }
    return std::pair(coverage.tree(), std::move(living));
  });
  Build(tree, std::move(paths), effort, UINT64_MAX);
}

void SegmentLayer::Tidy(std::span<SegmentLayer* const> layers, Tidying tidying,
                        const Effort& effort) {
  if (layers.empty()) return;
  std::map<std::shared_ptr<const Segment>, std::vector<bool>> liveness;
  for (SegmentLayer* const layer : layers) {
    layer->Read([&](const Coverage& coverage) {
      for (const auto& covered : coverage.segments()) {
        std::vector<bool>& live = liveness[covered->segment];
        live.resize(covered->paths.size());
        for (size_t i = 0; i < live.size(); ++i) live[i] = live[i] || !covered->paths[i].empty();
      }
    });
  }
  Segments segments;
  std::vector<SegmentUse> uses;
  for (const auto& [segment, live] : liveness) {
    segments.push_back(segment);
    SegmentUse& use = uses.emplace_back();
    for (size_t i = 0; i < live.size(); ++i) {
      use.total_bytes += segment->contents()[i].size_bytes;
      if (live[i]) use.live_bytes += segment->contents()[i].size_bytes;
    }
  }

  SegmentStore& store = layers.front()->store_;
  Segments doomed;
  if (tidying == Tidying::kRoutine) {
    for (const size_t i : ChooseToRebuild(uses, store.kind().source_bytes)) {
      doomed.push_back(segments[i]);
    }
  } else {
    for (size_t i = 0; i < uses.size(); ++i) {
      if (uses[i].live_bytes < uses[i].total_bytes) doomed.push_back(segments[i]);
    }
  }
  if (doomed.empty()) return;
  for (SegmentLayer* const layer : layers) layer->Rescue(doomed, effort);
  for (const auto& segment : doomed) store.Drop(segment->path());
}

}  // namespace caret
