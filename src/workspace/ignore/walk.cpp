#include "workspace/ignore/walk.h"

#include <fcntl.h>

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/task_pile.h"
#include "workspace/ignore/rule_book.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

// So that all threads share a folder of many files.
constexpr size_t kFilesPerTask = 32;

std::string AsFolder(std::string path) {
  if (!path.empty() && !path.ends_with('/')) path += '/';
  return path;
}

class FolderWalk {
 public:
  FolderWalk(const WalkRequest& request, const std::function<void(const WalkedFile&)>& visit)
      : request_(request), visit_(visit), book_(request.root), pile_(request.threads) {}

  std::vector<WalkProblem> Run() {
    // The pile runs the last first.
    for (size_t start = request_.starts.size() + request_.met.size(); start-- > 0;) {
      pile_.Add([this, start](int thread) { Begin(start, thread); });
    }
    pile_.Run();
    Report(book_.TakeLog());
    return std::move(problems_);
  }

 private:
  struct Place {
    size_t start;
    std::string real;     // Absolute, with no links. Both end with a slash, unless empty.
    std::string spelled;  // As the request would.
    size_t start_bytes;   // Of `spelled`.
    bool through_link;
    SharedRules outer_rules;
  };

  struct OpenFolder {
    Place place;
    FolderListing listing;
    std::vector<std::string> files = {};
  };

  void Begin(size_t start, int thread) {
    if (request_.stop.stop_requested()) return;
    const bool met = start >= request_.starts.size();
    const std::string& spelled =
        met ? request_.met[start - request_.starts.size()] : request_.starts[start];
    const fs::path whole = request_.root / spelled;
    if (book_.LeadsToPrivate(spelled)) {
      if (met) return;
      return Report(WalkProblem::Kind::kPrivate,
                    fmt::format("{} is left out: it has a secret's name, or is listed in "
                                ".caretignore or .cursorignore",
                                Shown(spelled)));
    }
    std::error_code error;
    const fs::path real = fs::canonical(whole, error);
    fs::file_status status;
    if (!error) status = fs::symlink_status(met ? whole : real, error);
    const bool is_folder = fs::is_directory(status);
    if (!is_folder && !fs::is_regular_file(status)) {
      if (met) return;
      return Report(WalkProblem::Kind::kUnreadable,
                    fmt::format("{}: {}", Shown(spelled),
                                error ? error.message() : "not a regular file or a folder"));
    }
    const SharedRules rules = book_.Around(real.native());
    const EntryKind kind = is_folder ? EntryKind::kFolder : EntryKind::kFile;
    if (met && !request_.filter.Admits(spelled, kind, rules->Ignores(real.native(), kind))) return;
    if (!is_folder) return visit_({spelled, {}, start, thread, AT_FDCWD, real.c_str()});
    const std::string folder = AsFolder(spelled);
    const bool through_link = AsFolder(real) != AsFolder(whole.lexically_normal());
    List({start, AsFolder(real), folder, folder.size(), through_link, rules}, thread);
  }

  void List(const Place& place, int thread) {
    if (request_.stop.stop_requested()) return;
    std::shared_ptr<OpenFolder> folder;
    std::vector<FolderEntry> entries;
    try {
      folder = std::make_shared<OpenFolder>(OpenFolder{place, FolderListing(place.real)});
      entries = folder->listing.Read();
    } catch (const Error& error) {
      if (error.code() != Code::kNotFound) Report(WalkProblem::Kind::kUnreadable, error.what());
      return;
    }
    RuleLog log;
    const SharedRules rules = place.outer_rules->Enter(place.real, entries, log);
    Report(std::move(log));

    std::string real = place.real;
    std::string spelled = place.spelled;
    for (FolderEntry& entry : entries) {
      if (entry.type == FolderEntry::Type::kOther) continue;
      const bool is_folder = entry.type == FolderEntry::Type::kFolder;
      const EntryKind kind = is_folder ? EntryKind::kFolder : EntryKind::kFile;
      real.replace(place.real.size(), std::string::npos, entry.name);
      spelled.replace(place.spelled.size(), std::string::npos, entry.name);
      if (!request_.filter.Admits(spelled, kind, rules->Ignores(real, kind)) ||
          rules->IsPrivate(real, kind) || (place.through_link && book_.LeadsToPrivate(spelled))) {
        continue;
      }
      if (is_folder) {
        pile_.Add(
            [this, inner = Place{place.start, real + '/', spelled + '/', place.start_bytes,
                                 place.through_link, rules}](int next) { List(inner, next); });
      } else {
        folder->files.push_back(std::move(entry.name));
      }
    }
    // These go on top of the folders, so few folders are open at once.
    for (size_t first = kFilesPerTask; first < folder->files.size(); first += kFilesPerTask) {
      pile_.Add([this, folder, first](int next) { Visit(*folder, first, next); });
    }
    Visit(*folder, 0, thread);
  }

  void Visit(const OpenFolder& folder, size_t first, int thread) const {
    const Place& place = folder.place;
    std::string path = place.spelled;
    for (size_t i = first; i < std::min(first + kFilesPerTask, folder.files.size()); ++i) {
      if (request_.stop.stop_requested()) return;
      path.replace(place.spelled.size(), std::string::npos, folder.files[i]);
      visit_({path, std::string_view(path).substr(place.start_bytes), place.start, thread,
              folder.listing.descriptor(), folder.files[i].c_str()});
    }
  }

  std::string Shown(const std::string& spelled) const {
    return spelled.empty() ? request_.root.native() : spelled;
  }

  void Report(WalkProblem::Kind kind, std::string message) {
    const std::lock_guard lock(mutex_);
    problems_.push_back({kind, std::move(message)});
  }

  void Report(RuleLog log) {
    for (std::string& text : log.problems) Report(WalkProblem::Kind::kBadRule, std::move(text));
  }

  const WalkRequest& request_;
  const std::function<void(const WalkedFile&)>& visit_;
  RuleBook book_;
  TaskPile pile_;
  std::mutex mutex_;
  std::vector<WalkProblem> problems_;
};

}  // namespace

Descriptor WalkedFile::Open() const {
  return Descriptor(openat(folder, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
}

int WalkThreads(const WalkRequest& request) {
  return request.threads > 0 ? request.threads : TaskPile::DefaultThreads();
}

std::vector<WalkProblem> WalkFiles(const WalkRequest& request,
                                   const std::function<void(const WalkedFile&)>& visit) {
  std::vector<WalkProblem> problems = FolderWalk(request, visit).Run();
  // An ignore file may be read both for a start beneath it and by the walk.
  std::ranges::sort(problems, {}, &WalkProblem::message);
  const auto repeats = std::ranges::unique(problems, {}, &WalkProblem::message);
  problems.erase(repeats.begin(), repeats.end());
  return problems;
}

std::vector<std::string> ListFiles(const WalkRequest& request, std::vector<WalkProblem>* problems) {
  std::mutex mutex;
  std::vector<std::string> paths;
  std::vector<WalkProblem> met = WalkFiles(request, [&](const WalkedFile& file) {
    std::string path(file.path);
    const std::lock_guard lock(mutex);
    paths.push_back(std::move(path));
  });
  if (problems != nullptr) *problems = std::move(met);
  std::ranges::sort(paths);
  return paths;
}

}  // namespace caret
