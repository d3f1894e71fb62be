// ripgrep's -g, -t, -T, --hidden and --no-ignore, with its precedence: a glob decides first, then
// ignore files, then types, and only a name that none of them asked for is skipped as hidden.
//
// Paths are from the workspace's root, or absolute. Any number of threads may ask at once.
// Nothing here knows of private files: the walk and the tree leave those out beforehand.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workspace/ignore/pattern_list.h"

namespace caret {

struct FilterOptions {
  std::string folder;  // The user's, from the root, where globs are anchored. Empty for the root.
  std::vector<std::string> globs;           // -g. The last that fits decides.
  std::vector<std::string> caseless_globs;  // --iglob. They count as later than `globs`.
  std::vector<std::string> types;           // -t
  std::vector<std::string> unwanted_types;  // -T. They count as later than `types`.
  bool hidden = false;
  bool no_ignore = false;
};

class FileFilter {
 public:
  // ripgrep with no flags.
  FileFilter() = default;
  // Throws kBadInput for a bad glob or an unknown type.
  explicit FileFilter(const FilterOptions& options);

  // For a walk, which has come to `path` and knows what the ignore files say of it.
  bool Admits(std::string_view path, EntryKind kind, Listed ignored) const;

  // For a file that ripgrep searches by default, such as one in a snapshot: whether a walk from
  // `start` still comes to it. `start` is empty for the root. False if the file is not beneath it;
  // true if it is `start` itself, since a file that is named is always searched.
  bool AdmitsListed(std::string_view path, std::string_view start = {}) const;

  // For a hidden or ignored entry: false if it certainly stays out. Otherwise pass it to the walk
  // in WalkRequest::met, which decides.
  bool MayBringIn(std::string_view path, EntryKind kind) const;

  // Whether MayBringIn() can be true.
  bool widens() const { return hidden_ || no_ignore_ || globs_.lists_any() || types_.lists_any(); }

 private:
  Listed FindGlob(std::string_view path, EntryKind kind) const;
  Listed FindType(std::string_view path) const;

  std::string folder_;  // Empty, or with a slash at its end.
  PatternList globs_;
  PatternList types_;
  bool hidden_ = false;
  bool no_ignore_ = false;
};

}  // namespace caret
