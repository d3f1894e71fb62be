#include "workspace/ignore/file_filter.h"

#include "base/error.h"
#include "edit/lines.h"
#include "workspace/ignore/file_types.h"

namespace caret {
namespace {

std::string_view LastPart(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// `sign` is what goes before each glob to make a line of it.
void AddType(PatternList& list, std::string_view name, const std::string& sign) {
  bool known = false;
  for (const NamedFileType& type : FileTypes()) {
    if (name != type.name && name != "all") continue;
    known = true;
    for (const std::string_view glob : SplitLines(type.globs, ' ')) {
      list.Add(sign + std::string(glob), {});
    }
  }
  if (!known) {
    throw Error(Code::kBadInput,
                "unrecognized file type: {}. The types are ripgrep's, such as c, py, rust and ts",
                name);
  }
}

}  // namespace

FileFilter::FileFilter(const FilterOptions& options)
    : folder_(options.folder), hidden_(options.hidden), no_ignore_(options.no_ignore) {
  if (!folder_.empty() && !folder_.ends_with('/')) folder_ += '/';
  for (const std::string& glob : options.globs) globs_.Add(glob, {});
  for (const std::string& glob : options.caseless_globs) globs_.Add(glob, {.ignore_case = true});
  for (const std::string& name : options.types) AddType(types_, name, "");
  for (const std::string& name : options.unwanted_types) AddType(types_, name, "!");
}

// Both finders answer kYes for "take it" and kExcepted for "leave it".
Listed FileFilter::FindGlob(std::string_view path, EntryKind kind) const {
  if (globs_.empty()) return Listed::kNo;
  while (path.starts_with("./")) path.remove_prefix(2);
  std::string climb;
  if (!path.starts_with('/')) {
    std::string_view shared = folder_;
    for (; !path.starts_with(shared); climb += "../") {
      shared.remove_suffix(1);
      shared = shared.substr(0, shared.rfind('/') + 1);
    }
    path.remove_prefix(shared.size());
    if (!climb.empty()) path = climb.append(path);
  }
  const Listed found = globs_.Find(path, kind);
  const bool unasked = found == Listed::kNo && kind == EntryKind::kFile && globs_.lists_any();
  return unasked ? Listed::kExcepted : found;
}

Listed FileFilter::FindType(std::string_view path) const {
  if (types_.empty()) return Listed::kNo;
  const Listed found = types_.Find(LastPart(path), EntryKind::kFile);
  return found == Listed::kNo && types_.lists_any() ? Listed::kExcepted : found;
}

bool FileFilter::Admits(std::string_view path, EntryKind kind, Listed ignored) const {
  if (const Listed glob = FindGlob(path, kind); glob != Listed::kNo) return glob == Listed::kYes;
  if (no_ignore_) ignored = Listed::kNo;
  if (ignored == Listed::kYes) return false;
  const Listed type = kind == EntryKind::kFile ? FindType(path) : Listed::kNo;
  if (type != Listed::kNo) return type == Listed::kYes;
  return hidden_ || ignored == Listed::kExcepted || !LastPart(path).starts_with('.');
}

bool FileFilter::AdmitsListed(std::string_view path, std::string_view start) const {
  if (start.ends_with('/')) start.remove_suffix(1);
  if (!start.empty()) {
    if (path == start) return true;
    if (!path.starts_with(start) || path[start.size()] != '/') return false;
  }
  if (!Admits(path, EntryKind::kFile, Listed::kExcepted)) return false;
  if (globs_.empty()) return true;
  for (size_t end = start.size(); (end = path.find('/', end + 1)) != std::string_view::npos;) {
    if (FindGlob(path.substr(0, end), EntryKind::kFolder) == Listed::kExcepted) return false;
  }
  return true;
}

bool FileFilter::MayBringIn(std::string_view path, EntryKind kind) const {
  // One that is not hidden must have been ignored.
  return Admits(path, kind, LastPart(path).starts_with('.') ? Listed::kNo : Listed::kYes);
}

}  // namespace caret
