#include "index/grep/gram_index.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "index/grep/gram_query.h"
#include "workspace/ignore/walk.h"

namespace caret {
namespace {

// The files that ripgrep searches by default, less those that cannot match.
std::vector<std::string> ListedCandidates(const Coverage& coverage, const GramQuery& query) {
  std::vector<std::string> paths;
  if (query.IsOpen()) {
    // Binary ones too: ripgrep searches a first line of up to two bytes before it sees the NUL.
    ForEachFile(coverage.tree(), [&](const std::string& path, const FileNode& file) {
      if (file.standing != FileStanding::kSkipped) paths.push_back(path);
    });
    return paths;
  }
  for (const auto& covered : coverage.segments()) {
    const OrdinalBits contents = query.Run(*covered->segment);
    for (size_t word = 0; word < contents.size(); ++word) {
      for (uint64_t bits = contents[word]; bits != 0; bits &= bits - 1) {
        const std::vector<std::string>& here = covered->paths[word * 64 + std::countr_zero(bits)];
        paths.insert(paths.end(), here.begin(), here.end());
      }
    }
  }
  paths.insert(paths.end(), coverage.uncovered().begin(), coverage.uncovered().end());
  paths.insert(paths.end(), coverage.unread().begin(), coverage.unread().end());
  return paths;
}

bool IsLocked(const std::filesystem::path& folder) {
  return !Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) && errno == EACCES;
}

// Adds to the walk what the snapshot skipped beneath `folder`, if the filter may want it, and to
// `locked` the folders that a walk would fail to enter. `path` is the folder's, empty or with a
// slash at its end, and is left as it was.
void MeetSkipped(const FolderNode& folder, std::string& path, WalkRequest& walk,
                 std::vector<std::string>& locked) {
  const size_t length = path.size();
  const auto meet = [&](const std::string& name, EntryKind kind) {
    path += name;
    if (walk.filter.MayBringIn(path, kind)) walk.met.push_back(path);
    path.resize(length);
  };
  for (const FileNode& file : folder.files) {
    if (file.standing == FileStanding::kSkipped) meet(file.name, EntryKind::kFile);
  }
  for (const std::string& name : folder.skipped_folders) {
    if (!std::ranges::binary_search(folder.unread_folders, name)) {
      meet(name, EntryKind::kFolder);
    } else if (walk.filter.Admits(path + name, EntryKind::kFolder, Listed::kExcepted)) {
      (IsLocked(walk.root / (path + name)) ? locked : walk.met).push_back(path + name);
    }
  }
  for (const Snapshot& child : folder.folders) {
    path += child->name;
    if (walk.filter.Admits(path, EntryKind::kFolder, Listed::kExcepted)) {
      MeetSkipped(*child, path += '/', walk, locked);
    }
    path.resize(length);
  }
}

}  // namespace

const SegmentKind& GramSegmentKind() {
  static constexpr SegmentKind kKind = {
      .format = {"grams", 2}, .source_bytes = uint64_t{32} << 20, .make_builder = MakeGramBuilder};
  return kKind;
}

std::optional<std::vector<std::string>> FindCandidates(const std::filesystem::path& root,
                                                       const Coverage& coverage,
                                                       const RegexQuery& query,
                                                       const FileScope& scope) {
  const GramQuery grams(ParseRegex(query));
  WalkRequest walk{.root = root,
                   .filter = FileFilter({.folder = scope.folder,
                                         .globs = scope.globs,
                                         .types = scope.types,
                                         .unwanted_types = scope.unwanted_types,
                                         .hidden = scope.hidden})};
  const std::vector<std::string> starts =
      scope.under.empty() ? std::vector<std::string>(1) : scope.under;
  std::vector<std::string> named;  // Or locked: whoever opens the candidates then tells of them.
  for (const std::string& start : starts) {
    if (const FolderNode* folder = FindFolder(coverage.tree(), start)) {
      std::string path = start.empty() ? start : start + '/';
      if (walk.filter.widens() || folder->has_unread_folders) {
        MeetSkipped(*folder, path, walk, named);
      }
    } else if (FindFile(coverage.tree(), start) != nullptr) {
      named.push_back(start);
    } else {
      return std::nullopt;
    }
  }

  std::vector<std::string> paths = ListedCandidates(coverage, grams);
  std::erase_if(paths, [&](const std::string& path) {
    return std::ranges::none_of(
        starts, [&](const std::string& start) { return walk.filter.AdmitsListed(path, start); });
  });
  paths.insert(paths.end(), named.begin(), named.end());
  std::vector<WalkProblem> problems;
  if (!walk.met.empty()) std::ranges::move(ListFiles(walk, &problems), std::back_inserter(paths));
  if (std::ranges::count(problems, WalkProblem::Kind::kUnreadable, &WalkProblem::kind) > 0) {
    return std::nullopt;  // Only a walk of the caller's own can tell of it.
  }
  if (starts.size() > 1 || !named.empty()) {
    std::ranges::sort(paths);
    paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  }
  return paths;
}

}  // namespace caret
