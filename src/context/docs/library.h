// The outside documentation that a user has added, for all their workspaces.
//
// In its folder, sets/NAME.json names a folder of pages/ and gives each page's origin, and index/
// is one index of all pages. A set is replaced by renaming its record, so a refresh that fails or
// is killed leaves the old one whole.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "base/progress.h"
#include "context/piece.h"

namespace caret {

struct DocsSet {
  std::string name;
  std::string source;  // An address, or an absolute path.
  uint64_t pages = 0;
  uint64_t bytes = 0;
  int64_t unix_seconds = 0;  // When it was read.
  std::string problem;       // For people: why its record cannot be used.
};

struct DocsHit {
  std::string set;
  std::string origin;  // The page's address, or its path.
  SharedText page;
  LineRange lines;
  double score = 0;
};

struct DocsAddition {
  std::string source;  // An address, a folder or a file.
  std::string name;    // Empty for that of the set with this source, or else one made from it.
  int max_pages = 0;   // 0 for 500 of a site, or 20,000 of a folder.
};

// Any number of processes may use one folder. Errors name what the user can do.
class DocsLibrary {
 public:
  // Touches nothing yet.
  explicit DocsLibrary(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // Replaces any set of the same name.
  DocsSet Add(const DocsAddition& addition, Progress& progress, const std::stop_token& stop) const;
  void Remove(const std::string& name) const;
  // By name.
  std::vector<DocsSet> List() const;

  // By words, best first, in the set `name` or in all if that is empty. Throws kNotFound if there
  // is no such set, or none.
  std::vector<DocsHit> Search(const std::string& query, const std::string& name, int limit,
                              Progress& progress, const std::stop_token& stop) const;

 private:
  std::filesystem::path folder_;
};

// The user's own, under the state folder.
DocsLibrary UserDocs();

}  // namespace caret
