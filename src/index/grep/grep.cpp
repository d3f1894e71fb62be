#include "index/grep/grep.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <future>
#include <mutex>

#include "base/error.h"
#include "index/grep/file_scanner.h"
#include "kernels/isa.h"
#include "workspace/ignore/privacy.h"

namespace caret {
namespace {

constexpr size_t kFilesPerThread = 4;   // Fewer are not worth starting one for.
constexpr size_t kMaxMappedFiles = 10;  // ripgrep maps so many named files, and reads any more.

bool IsChar(const RegexNode& node) { return node.kind == RegexNode::Kind::kChar; }

// A choice among single characters counts as a class, as it does for ripgrep.
bool SpellsNul(const RegexNode& node) {
  if (node.kind == RegexNode::Kind::kChoice && std::ranges::all_of(node.children, IsChar)) {
    return std::ranges::all_of(node.children, SpellsNul);
  }
  return node.set == CharSet(0, 0) || std::ranges::any_of(node.children, SpellsNul);
}

RegexNode RegexOf(const GrepRequest& request) {
  RegexNode regex = ParseRegex(request.query);
  if (!request.options.binary_as_text && SpellsNul(regex)) {
    throw Error(Code::kBadInput,
                "the pattern holds a NUL, which marks a file as binary and so cannot match; add -a "
                "to search binary files as text");
  }
  return request.options.whole_lines ? WholeLineRegex(std::move(regex)) : std::move(regex);
}

std::optional<struct stat> RegularStatus(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status;
}

// The rest of `path`, if it lies beneath `folder`.
std::optional<std::string_view> Below(std::string_view path, std::string_view folder) {
  if (folder.empty()) return path;
  if (!path.starts_with(folder) || !path.substr(folder.size()).starts_with('/')) return {};
  return path.substr(folder.size() + 1);
}

class Search {
 public:
  Search(const GrepRequest& request, const std::function<GrepSink&()>& sink_for)
      : request_(request),
        sink_for_(sink_for),
        output_(RegularStatus(request.output)),
        regex_(RegexOf(request), ByteScanFor(ChosenIsa())),
        paths_(request.paths.empty() ? std::vector<std::string>(1) : request.paths),
        walk_{.root = request.root,
              .filter = FileFilter(request.filter),
              .threads = request.threads,
              .stop = ended_.get_token()},
        scanners_(WalkThreads(walk_)) {}

  GrepReport Run(const IndexOpener& open_index) {
    const std::stop_callback on_stop(request_.stop, [&] { ended_.request_stop(); });
    std::vector<size_t> folders;
    std::vector<size_t> streams;
    size_t files = 0;
    for (size_t start = 0; start < paths_.size(); ++start) {
      struct stat status{};
      const bool exists = stat((request_.root / paths_[start]).c_str(), &status) == 0;
      if (exists && S_ISDIR(status.st_mode) && !paths_[start].starts_with('/')) {
        folders.push_back(start);
      } else if (paths_[start] == kStandardInputPath ||
                 (exists && !S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))) {
        streams.push_back(start);
      } else {
        walked_.push_back(start);
        files += exists && S_ISREG(status.st_mode) ? 1 : 0;
      }
    }
    if (files == paths_.size() && files <= kMaxMappedFiles) named_rule_ = NulRule::kNotice;
    for (const size_t start : streams) ScanStream(start);
    if (const auto candidates = AskIndex(open_index, folders)) {
      report_.used_index = true;
      ScanCandidates(*candidates, folders);
    } else {
      walked_.insert(walked_.end(), folders.begin(), folders.end());
    }
    if (!walked_.empty()) Walk();
    if (request_.stop.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
    report_.searched_files = searched_files_;
    return std::move(report_);
  }

 private:
  std::optional<std::vector<std::string>> AskIndex(const IndexOpener& open_index,
                                                   std::span<const size_t> folders) const {
    const FilterOptions& filter = request_.filter;
    if (!open_index || folders.empty() || filter.no_ignore || !filter.caseless_globs.empty() ||
        request_.options.binary_as_text) {
      return std::nullopt;
    }
    FileScope scope = {.folder = filter.folder,
                       .globs = filter.globs,
                       .types = filter.types,
                       .unwanted_types = filter.unwanted_types,
                       .hidden = filter.hidden};
    for (const size_t start : folders) scope.under.push_back(paths_[start]);
    try {
      const std::shared_ptr<Index> index = open_index();
      if (!index) return std::nullopt;
      return index->Candidates(
          request_.options.invert ? RegexQuery{.patterns = {""}} : request_.query, scope,
          walk_.stop);
    } catch (const Error&) {
      return std::nullopt;  // The walk gives the same answer.
    }
  }

  void ScanCandidates(std::span<const std::string> candidates, std::span<const size_t> folders) {
    std::vector<GrepFile> files;
    for (const size_t start : folders) {
      for (const std::string& path : candidates) {
        const std::optional<std::string_view> below = Below(path, paths_[start]);
        // One start may lie in a folder that a glob keeps from another.
        if (below && (folders.size() == 1 || walk_.filter.AdmitsListed(path, paths_[start]))) {
          files.push_back({path, start, *below});
        }
      }
    }
    const Descriptor root = OpenFile(request_.root, O_RDONLY | O_DIRECTORY);
    std::atomic<size_t> next = 0;
    const auto work = [&](int thread) {
      for (size_t i = next++; i < files.size() && !ended_.stop_requested(); i = next++) {
        constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
        Scan(thread, Descriptor(openat(root.get(), files[i].path.data(), kFlags)), files[i]);
      }
    };
    std::vector<std::future<void>> helpers;
    for (size_t i = 1; i < std::min(scanners_.size(), files.size() / kFilesPerThread); ++i) {
      helpers.push_back(std::async(std::launch::async, work, static_cast<int>(i)));
    }
    work(0);
    for (std::future<void>& helper : helpers) helper.get();
  }

  void Walk() {
    for (const size_t start : walked_) walk_.starts.push_back(paths_[start]);
    try {
      const std::vector<WalkProblem> problems = WalkFiles(walk_, [&](const WalkedFile& file) {
        Scan(file.thread, file.Open(), {file.path, walked_[file.start], file.below});
      });
      report_.problems.insert(report_.problems.end(), problems.begin(), problems.end());
    } catch (const Error& error) {
      if (error.code() != Code::kInterrupted) throw;
    }
  }

  // A pipe or a device, which a walk would pass over.
  void ScanStream(size_t start) {
    const std::string& path = paths_[start];
    if (PrivateFiles(request_.root).Contains(path)) {
      report_.problems.push_back({WalkProblem::Kind::kPrivate, path + " is private, and left out"});
      return;
    }
    Scan(0,
         Descriptor(path == kStandardInputPath
                        ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open((request_.root / path).c_str(), O_RDONLY | O_CLOEXEC)),
         {.path = path, .start = start, .is_stream = true});
  }

  bool IsOutput(const Descriptor& opened) const {
    if (!output_) return false;
    const std::optional<struct stat> status = RegularStatus(opened.get());
    return status && status->st_ino == output_->st_ino && status->st_dev == output_->st_dev;
  }

  // If `opened` is empty, errno says why.
  void Scan(int thread, const Descriptor& opened, const GrepFile& file) {
    const bool is_named = file.below.empty();
    try {
      if (!opened && !is_named && (errno == ENOENT || errno == ELOOP)) return;  // It has just gone.
      if (!opened) throw SystemError("open", file.path);
      if (IsOutput(opened)) {
        if (!is_named || output_->st_size == 0) return;
        throw Error(Code::kIo, "cannot search {}: it is also the output", file.path);
      }
      std::unique_ptr<FileScanner>& scanner = scanners_[thread];
      if (!scanner) {
        const std::scoped_lock lock(mutex_);
        scanner = std::make_unique<FileScanner>(regex_, request_.options, sink_for_(), walk_.stop);
      }
      searched_files_.fetch_add(1, std::memory_order_relaxed);
      if (!scanner->Scan(opened.get(), file, is_named ? named_rule_ : NulRule::kStop)) {
        ended_.request_stop();
      }
    } catch (const Error& error) {
      if (error.code() != Code::kIo && error.code() != Code::kNotFound) throw;
      const std::scoped_lock lock(mutex_);
      report_.problems.push_back({WalkProblem::Kind::kUnreadable, error.what()});
    }
  }

  const GrepRequest& request_;
  const std::function<GrepSink&()>& sink_for_;
  const std::optional<struct stat> output_;  // As it was at the start.
  const PreparedRegex regex_;
  const std::vector<std::string> paths_;
  std::stop_source ended_;
  WalkRequest walk_;
  std::vector<size_t> walked_;  // For each start of the walk, its place in paths_.
  NulRule named_rule_ = NulRule::kEndLine;
  std::vector<std::unique_ptr<FileScanner>> scanners_;  // By thread.
  std::atomic<uint64_t> searched_files_ = 0;
  std::mutex mutex_;
  GrepReport report_;
};

// Any number of threads may share it.
class Collector final : public GrepSink {
 public:
  explicit Collector(size_t max_lines) : max_lines_(max_lines) {}

  bool Line(const GrepFile& file, const GrepLine& line) override {
    if (line.in_binary) return false;
    const std::scoped_lock lock(mutex_);
    found_.is_cut_short = found_.lines.size() == max_lines_;
    if (found_.is_cut_short) return false;
    found_.lines.push_back(
        {std::string(file.path), line.number, std::string(line.text), line.is_selected});
    return true;
  }

  bool End(const GrepFile& /*file*/, const GrepFileEnd& /*end*/) override {
    const std::scoped_lock lock(mutex_);
    return !found_.is_cut_short;
  }

  FoundLines& found() { return found_; }

 private:
  size_t max_lines_;
  std::mutex mutex_;
  FoundLines found_;
};

}  // namespace

GrepReport Grep(const GrepRequest& request, const IndexOpener& open_index,
                const std::function<GrepSink&()>& sink_for) {
  return Search(request, sink_for).Run(open_index);
}

FoundLines GrepLines(const GrepRequest& request, const std::shared_ptr<Index>& index,
                     size_t max_lines) {
  Collector collector(max_lines);
  FoundLines& found = collector.found();
  found.report = Grep(request, [&] { return index; }, [&]() -> GrepSink& { return collector; });
  std::ranges::sort(found.lines);
  return std::move(found);
}

}  // namespace caret
