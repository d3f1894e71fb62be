// workspace/ignore/: which of the user's files Caret looks at.
//
// Invariant: a walk visits the files that ripgrep would search, less the private ones, and no
// flag, glob or path brings a private one back. Held by WalkProperty.* and Privacy.*.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "workspace/ignore/file_filter.h"

namespace caret {

// Valid only during the call that receives it.
struct WalkedFile {
  std::string_view path;   // Its start, as the request spells it, and then `below`.
  std::string_view below;  // Empty if the file is the start itself.
  size_t start = 0;        // Index in `starts`; those of `met` count on from there.
  int thread = 0;          // Below WalkThreads(). No two calls that overlap share one.
  int folder = -1;         // With `name`, for openat().
  const char* name = nullptr;

  // For reading. It never blocks, nor follows a link. Sets errno on failure.
  Descriptor Open() const;
};

struct WalkProblem {
  enum class Kind : unsigned char {
    kUnreadable,  // A start or a folder. ripgrep exits with 2.
    kPrivate,     // A start that is private, and so was left out.
    kBadRule,     // A line of an ignore file that was passed over. ripgrep only warns.
  };
  Kind kind;
  std::string message;  // For people. It holds the path as it is, control characters included.
};

struct WalkRequest {
  std::filesystem::path root;  // The workspace's, with no links in it.
  // Files and folders, from `root` or absolute; "" is the root. As for ripgrep, a start is taken
  // though it be hidden, ignored, refused by the filter or a link.
  std::vector<std::string> starts;
  // More of them, each taken only if a walk of the folder that holds it would take it.
  std::vector<std::string> met;
  FileFilter filter;
  int threads = 0;  // 0 for one for each CPU, up to 12. With 1, all runs on the caller's thread.
  std::stop_token stop;
};

int WalkThreads(const WalkRequest& request);

// Calls `visit` for each regular file, in no order and on several threads at once, the caller's
// among them. Links are not followed. If `visit` throws, the walk ends and throws that.
std::vector<WalkProblem> WalkFiles(const WalkRequest& request,
                                   const std::function<void(const WalkedFile&)>& visit);

// The paths of those files, sorted.
std::vector<std::string> ListFiles(const WalkRequest& request,
                                   std::vector<WalkProblem>* problems = nullptr);

}  // namespace caret
