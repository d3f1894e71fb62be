// The lines of one .gitignore or the like. Any number of threads may match at once.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "workspace/ignore/glob.h"

namespace caret {

enum class EntryKind : uint8_t { kFile, kFolder };

// What the last line that fits a path says: nothing fits, a plain line, or one with a !.
enum class Listed : uint8_t { kNo, kYes, kExcepted };

class PatternList {
 public:
  // Passes over comments and blank lines. Throws kBadInput for a bad pattern.
  void Add(std::string_view line, GlobSyntax syntax);

  // `path` starts in the list's folder. Only the path itself is tried, not the folders above it.
  Listed Find(std::string_view path, EntryKind kind) const;

  bool empty() const { return lines_.empty(); }
  // Whether any line has no !.
  bool lists_any() const { return lists_any_; }

 private:
  struct Line {
    PathGlob glob;
    bool excepts;
    bool folders_only;
  };

  std::vector<Line> lines_;
  // Most lines fix how a path ends, so a path is tried only against those that end as it does.
  std::unordered_map<uint64_t, std::vector<uint32_t>> by_ending_;
  std::vector<uint32_t> open_ended_;
  bool lists_any_ = false;
};

}  // namespace caret
