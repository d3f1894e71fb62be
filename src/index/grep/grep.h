// index/grep/: finds the lines that ripgrep would, less those of private files.
//
// Invariant: an index changes how soon the answer comes, never what it is.
// Held by GrepProperty.AnIndexNeverChangesTheAnswer, and against ripgrep by
// tests/e2e/test_grep*.py.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "index/grep/match/pike_vm.h"
#include "index/index.h"
#include "workspace/ignore/walk.h"

namespace caret {

// A file with a longer line is reported as unreadable.
inline constexpr size_t kMaxGrepLineBytes = size_t{1} << 30;

struct GrepOptions {
  bool whole_lines = false;
  bool invert = false;
  bool binary_as_text = false;
  bool number_lines = true;  // Else GrepLine::number is 0, which saves counting.
  uint32_t lines_before = 0;
  uint32_t lines_after = 0;
  uint64_t max_lines_per_file = UINT64_MAX;
};

struct GrepRequest {
  std::filesystem::path root;  // The workspace's, with no links in it.
  // Files and folders, from `root` or absolute. With none, the root. Nothing here keeps them inside
  // the workspace: check a model's paths with Workspace::Resolve().
  std::vector<std::string> paths;
  FilterOptions filter;
  RegexQuery query;
  GrepOptions options;
  int threads = 0;  // As for a walk.
  int output = -1;  // The descriptor that the lines go to. If it is a file, that is not searched.
  std::stop_token stop;
};

// As one of `paths`.
inline constexpr std::string_view kStandardInputPath = "/dev/stdin";

struct GrepFile {
  std::string_view path;   // From the root, or absolute.
  size_t start = 0;        // Which of the request's paths led to it.
  std::string_view below;  // The rest of `path`. Empty if the file itself was named.
  bool is_stream = false;
};

class LineMatcher;

struct GrepLine {
  std::string_view text;  // Without its "\n", but with any "\r". It may not be UTF-8.
  uint64_t number = 0;
  uint64_t byte_offset = 0;  // In the text: UTF-16 is decoded, and a byte-order mark dropped.
  bool has_newline = false;
  bool is_selected = false;  // Else it is context.
  bool follows_gap = false;  // Lines lie between it and the last that was given.
  bool in_binary = false;    // The file was named, and a NUL has been seen in it.
  LineMatcher* matcher = nullptr;

  // Found on each call, and valid until the next.
  std::span<const MatchSpan> Spans() const;
};

struct GrepFileEnd {
  uint64_t selected_lines = 0;
  uint64_t searched_bytes = 0;
  // Of a NUL. A file that was not named is searched only up to the 64 KiB block that holds it.
  std::optional<uint64_t> binary_offset;
};

// Hears of the files of one thread, one file at a time. What it is given lasts for the call.
class GrepSink {
 public:
  virtual ~GrepSink() = default;

  // False skips the rest of the file.
  virtual bool Line(const GrepFile& file, const GrepLine& line) = 0;
  // The file is a pipe, such as a log, whose next lines may be long in coming.
  virtual void MayWait() {}
  // For each file that was opened, even if the search then fails. False ends the whole search.
  virtual bool End(const GrepFile& file, const GrepFileEnd& end) = 0;
};

struct GrepReport {
  uint64_t searched_files = 0;
  bool used_index = false;
  std::vector<WalkProblem> problems;
};

// Gives the index, or null. It is called at most once, and only if an index could help.
using IndexOpener = std::function<std::shared_ptr<Index>()>;

// Searches files in no order, on several threads. `sink_for` is called once for each thread, one
// call at a time, and its sink must outlive the search. Without an index, or if it fails, the
// folders are walked. Throws kBadInput for a bad pattern, glob or type, and kInterrupted.
GrepReport Grep(const GrepRequest& request, const IndexOpener& open_index,
                const std::function<GrepSink&()>& sink_for);

struct FoundLine {
  std::string path;
  uint64_t number = 0;
  std::string text;
  bool is_selected = true;

  auto operator<=>(const FoundLine&) const = default;
};

struct FoundLines {
  std::vector<FoundLine> lines;  // By path and number.
  bool is_cut_short = false;     // There are more. Which ones were kept is left to chance.
  GrepReport report;
};

// For callers that want a list. `index` may be null. Lines of binary files are left out.
FoundLines GrepLines(const GrepRequest& request, const std::shared_ptr<Index>& index,
                     size_t max_lines = SIZE_MAX);

}  // namespace caret
